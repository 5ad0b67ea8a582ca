package executor

import "fmt"

// FolderInput is the variable that holds the path of a Folder.
const FolderInput = "opera_node_folder"

// MaxFolderBytes bounds a packed Folder on its way to a worker or a host, and back.
const MaxFolderBytes = 16 << 20

// A Folder is the node's own, which outlasts its operations. Without a Path the
// operation gets a copy of Packed, and what it does to that is dropped.
type Folder struct {
	// ID is the same for as long as the node is, whatever it is called.
	ID string `json:"id,omitempty"`
	// Path is where it lies on this machine. Once Run has returned, that holds
	// what the operation left, wherever and however it ended.
	Path string `json:"-"`
	// Packed is its content as disk.Folder packs it.
	Packed []byte `json:"packed,omitempty"`
	// Named says that the operation's files or inputs name it. Only then does it go to a script's host.
	Named bool `json:"named,omitempty"`
}

// ErrFolderTooLarge says that a Folder is past MaxFolderBytes.
var ErrFolderTooLarge = fmt.Errorf("it is larger than the limit of %d MiB for a folder that travels; keep large files elsewhere", MaxFolderBytes>>20)

// LoseFolder fails the operation if there is an error in keeping its Folder.
func (r *Result) LoseFolder(err error) {
	if err == nil {
		return
	}
	message := "the node's folder cannot be kept: " + err.Error()
	if r.Failure == nil {
		r.Failure = &Failure{Cause: Failed, Message: message}
	} else {
		r.Failure.Message += "\n" + message
	}
}
