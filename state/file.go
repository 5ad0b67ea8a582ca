package state

import "io/fs"

// A File is a file or folder of the source whose content is in the store. A
// folder's content is empty.
type File struct {
	Location string `json:"location"`
	Digest   string `json:"digest"`
	Size     int64  `json:"size"`
	Folder   bool   `json:"folder,omitempty"`
	// Mode holds the permissions. It is zero in format 1, which lists no folders
	// and knows only Executable.
	Mode       fs.FileMode `json:"mode,omitempty"`
	Executable bool        `json:"executable,omitempty"`
	// Reaches is set for a playbook. It holds the paths, from the playbook's folder,
	// of the roles and files that it names outside the usual folders beside it.
	Reaches []string `json:"reaches,omitempty"`
}

// Permissions returns as much of Mode as is known, which may be zero.
func (f File) Permissions() fs.FileMode {
	if f.Executable {
		return 0o755
	}
	return f.Mode
}
