// Package executor runs one operation and returns its results.
//
// An operation is plain, serialisable data: files named by content, inputs, a
// host and a time limit. The package knows nothing of TOSCA, of the order of
// operations or of the state, so an operation can run in this process or on a
// worker that shares no disk with it. The implementations are sub-packages.
package executor

import (
	"context"
	"io"
)

// An Executor runs operations. It is safe for concurrent use.
type Executor interface {
	// Run blocks until the operation has ended; a daemon that it left running
	// lives on. Cancelling ctx kills its processes and yields an
	// Interrupted failure. watch is called from one goroutine at a time, and
	// never after Run returns.
	Run(ctx context.Context, op Operation, contents Contents, watch func(Line)) Result
}

// Contents opens the bytes of a File by its digest.
type Contents interface {
	Open(digest string) (io.ReadCloser, error)
}

// A Line is one line of an operation's log, without its line end.
type Line struct {
	Kind LineKind `json:"kind"`
	Text string   `json:"text"`
	// Results is set in a ResultsLine.
	Results Values `json:"results,omitempty"`
}

// LineKind says what a Line holds.
type LineKind string

// The kinds of Line.
const (
	// TaskLine holds the name of a task that has just begun.
	TaskLine LineKind = "task"
	// OutputLine holds a task's outcome or what a script printed.
	OutputLine LineKind = "output"
	// NoteLine says how the operation is run, or what it is waiting for.
	NoteLine LineKind = "note"
	// WarningLine is shown to the user even without --verbose.
	WarningLine LineKind = "warning"
	// MachineLine names the machine of the worker that begins an operation on LocalAddress.
	MachineLine LineKind = "machine"
	// SecretLine holds something that Ansible has decrypted. It is never shown, and comes before any line that may show it.
	SecretLine LineKind = "secret"
	// ResultsLine has no text. It brings Outputs as soon as they are set, so that
	// they can be stored before a crash. Large ones come only with the Result.
	ResultsLine LineKind = "results"
)
