package executor

import (
	"errors"
	"syscall"
)

// A Result is what came of an operation.
type Result struct {
	// Outputs holds what the operation returned, also when it then failed.
	Outputs Values `json:"outputs,omitempty"`
	// Failure is nil on success.
	Failure *Failure `json:"failure,omitempty"`
	// Changed lists the tasks that changed something or, in Check mode, would.
	Changed []Task `json:"changed,omitempty"`
	// Unchecked lists the tasks that Check mode could not judge.
	Unchecked []Task `json:"unchecked,omitempty"`
	// Diffs holds what Diff mode found, and Secrets all that was read from Ansible's vaults.
	Diffs   []FileDiff `json:"diffs,omitempty"`
	Secrets []string   `json:"secrets,omitempty"`
	// Plan is set by a kind that Plans.
	Plan *Plan `json:"plan,omitempty"`
	// HostKeys holds the known_hosts lines that were trusted on first use.
	HostKeys []string `json:"host_keys,omitempty"`
	// Read is nil where the executor could not tell.
	Read *Reads `json:"read,omitempty"`
}

// Reads says what an operation was seen to do with its Files.
type Reads struct {
	// Paths holds the Path of each file that it read and each folder that it
	// listed. The working folder is ".".
	Paths []string `json:"paths,omitempty"`
	// Made holds the Path of each folder that a Delivery did not find on the host.
	Made []string `json:"made,omitempty"`
}

// A Task is one task of a playbook.
type Task struct {
	Name string `json:"name,omitempty"`
	// File is a File's Path, or empty for a task defined elsewhere.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Host is the one that it ran on, if not the operation's own.
	Host string `json:"host,omitempty"`
}

// A FileDiff is one thing that a task would change.
type FileDiff struct {
	Task Task `json:"task"`
	// Host is empty for the operation's own, and Path if the task names no file.
	Host string `json:"host,omitempty"`
	Path string `json:"path,omitempty"`
	// Text holds the hunks of a unified diff, and Withheld says why some or all are left out.
	Text     string `json:"text,omitempty"`
	Withheld string `json:"withheld,omitempty"`
}

// A Failure says why an operation did not succeed.
type Failure struct {
	Cause   Cause  `json:"cause"`
	Message string `json:"message"`
	Task    Task   `json:"task,omitzero"`
	// Untouched is set only when it is certain that nothing was changed, as
	// when Ansible is missing or the host never answered.
	Untouched bool `json:"untouched,omitempty"`
	// Unsettled says that the operation may still be running on a worker, so
	// that the next attempt must continue this one.
	Unsettled bool `json:"unsettled,omitempty"`
}

// Cause classifies a Failure.
type Cause string

// The causes of a Failure.
const (
	Failed      Cause = "failed"
	Unreachable Cause = "unreachable"
	TimedOut    Cause = "timed-out"
	// Interrupted means stopped part-way, by the caller or a worker's death.
	Interrupted Cause = "interrupted"
)

// Refused is the Result of an operation that could not begin.
func Refused(err error) Result {
	message := err.Error()
	if errors.Is(err, syscall.ENOSPC) { // all that is written before an operation is temporary
		message += "; free some space, or set TMPDIR to a folder that has more"
	}
	return Result{Failure: &Failure{Cause: Failed, Message: message, Untouched: true}}
}

// MaxOutputBytes bounds the Outputs of one operation.
const MaxOutputBytes = 16 << 20

// ErrOutputsTooLarge says that an operation returned more than MaxOutputBytes.
var ErrOutputsTooLarge = errors.New("the results are larger than the limit of 16 MiB; write them to a file and return its path")
