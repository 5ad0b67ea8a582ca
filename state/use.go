package state

// A Use is what an operation used of its staged files. The zero Use says that
// nothing was observed. A path is the one in the operation's folder, where the
// primary's is "", or for a delivery the one on the host. A folder's ends in a slash.
type Use struct {
	// Files holds a short digest and the mode of each file that the operation lists
	// or has read, and the mode of each folder that it has listed.
	Files map[string]string `json:"files,omitempty"`
	// Near holds, in order, the other paths whose coming or going counts.
	Near []string `json:"near,omitempty"`
	// Modeless says that the files were stored without modes and empty folders.
	Modeless bool `json:"modeless,omitempty"`
	// Left holds what a delivery that did not finish was to take off the host, as Files did.
	Left map[string]string `json:"left,omitempty"`
	// Host says where a delivery went.
	Host string `json:"host,omitempty"`
}

// IsZero reports whether nothing was observed.
func (u Use) IsZero() bool { return len(u.Files) == 0 }
