package executor

import (
	"cmp"
	"io/fs"
	"strings"
	"time"
)

// An Operation is one playbook or script with all that it needs.
type Operation struct {
	// ID names this attempt. It is made of run, step and attempt.
	ID string `json:"id"`
	// Continues says that an earlier run began this attempt, and never recorded
	// its end. A Remote executor then attaches to it, instead of running it twice.
	Continues bool `json:"-"`
	// Title names the node and the operation, for a worker's log.
	Title string `json:"title,omitempty"`

	Kind Kind `json:"kind"`
	Mode Mode `json:"mode,omitempty"`
	// Primary is the Path of the playbook or script among Files.
	Primary string `json:"primary"`
	// Files fill the operation's own working folder. Paths are distinct, and a
	// folder comes before what it holds.
	Files []File `json:"files,omitempty"`
	// Vouched holds the Path of each file whose tasks are known to change nothing in Diff mode.
	Vouched []string `json:"vouched,omitempty"`
	// Remove lists the paths that a Delivery first takes off the host, in order.
	// One that ends in a slash is a folder, and goes only if it is empty.
	Remove []string `json:"remove,omitempty"`
	// Unedited holds, for some files of Remove, how their SHA-256 must begin for them to go.
	Unedited map[string]string `json:"unedited,omitempty"`
	// Inputs are a playbook's extra variables or a script's environment.
	Inputs Values `json:"inputs,omitempty"`
	// Outputs names the variables to read back from a script. A playbook
	// returns whatever it gave to set_stats.
	Outputs []string `json:"outputs,omitempty"`
	// MayDestroy names all that an operation which Plans may destroy, unless that is its purpose.
	MayDestroy []string `json:"may_destroy,omitempty"`
	// Machines holds the addresses of the hosts that may be among what it makes.
	Machines []string `json:"machines,omitempty"`
	// HideFormer has one that Plans show none of the values that it changes or removes, as they may hold a secret.
	HideFormer bool `json:"hide_former,omitempty"`
	// Folder is the node's own.
	Folder Folder `json:"folder,omitzero"`
	// Project is a playbook's.
	Project Project `json:"project,omitzero"`

	Host Host `json:"host"`
	// Machine, if set, is the only one whose workers may run it.
	Machine string `json:"-"`
	// KnownHosts holds the deployment's host keys, as known_hosts lines.
	KnownHosts []string `json:"known_hosts,omitempty"`
	// Timeout of zero means no limit.
	Timeout time.Duration `json:"timeout,omitempty"`
}

// Kind says what runs an operation's primary file.
type Kind string

// The kinds of Operation.
const (
	Playbook Kind = "playbook"
	Shell    Kind = "shell"
	Python   Kind = "python"
	// Delivery has no primary file: it only copies the Files that have a
	// DeployPath to that path on the host.
	Delivery Kind = "delivery"
)

// Mode says whether a playbook may change anything. Other kinds only Apply.
type Mode string

// The modes of an Operation.
const (
	Apply       Mode = ""
	Check       Mode = "check"
	SyntaxCheck Mode = "syntax-check"
	// Diff is Check with FileDiffs. It overrules check_mode: false, but for a command
	// that says that it changes nothing, and in the files that are Vouched for.
	Diff Mode = "diff"
)

// A File is placed in the operation's working folder.
type File struct {
	// Path is relative to the working folder, with slashes. A playbook's files may
	// lie above that folder.
	Path string `json:"path"`
	// Digest is the SHA-256 of the content, in hex. A folder's content is empty.
	Digest string `json:"digest"`
	Size   int64  `json:"size"`
	Folder bool   `json:"folder,omitempty"`
	// Mode holds the permissions, or zero for the usual ones.
	Mode fs.FileMode `json:"mode,omitempty"`
	// DeployPath is where a Delivery puts the file on the host.
	DeployPath string `json:"deploy_path,omitempty"`
}

// Permissions are those that a copy gets. Its owner can always read it, and fill a folder.
func (f File) Permissions() fs.FileMode {
	if f.Folder {
		return cmp.Or(f.Mode.Perm(), 0o755) | 0o700
	}
	return cmp.Or(f.Mode.Perm(), 0o644) | 0o400
}

// Above splits Path into the number of folders that it climbs, and the rest.
func (f File) Above() (levels int, rest string) {
	for rest = f.Path; strings.HasPrefix(rest, "../"); rest = rest[len("../"):] {
		levels++
	}
	return levels, rest
}

// LocalAddress is the one address that is reached without SSH.
const LocalAddress = "localhost"

// A Host is where an operation acts. Empty SSH fields fall back on the
// OPERA_SSH_* variables and the SSH configuration of the machine that runs it.
type Host struct {
	Address string `json:"address"`
	// Name is the host's in an inventory, if it is from one.
	Name     string `json:"name,omitempty"`
	User     string `json:"user,omitempty"`
	Port     int    `json:"port,omitempty"`
	KeyFile  string `json:"key_file,omitempty"`
	JumpHost string `json:"jump_host,omitempty"`
	// Queue names the workers that can reach the host.
	Queue string `json:"queue,omitempty"`
}
