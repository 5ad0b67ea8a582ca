// Package contracttest holds the tests that every executor.Executor must pass.
//
// They use real Ansible, shells and sshd, and expect the executor to run
// operations on this machine, as the current user.
package contracttest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"opera/executor"
	"opera/executor/sshtest"
)

// Run runs the whole suite against e.
func Run(t *testing.T, e executor.Executor) {
	for _, group := range []map[string]func(*testing.T, executor.Executor){playbookTests(), hostTests()} {
		for name, test := range group {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, e)
			})
		}
	}
}

// A Sample is an operation together with the contents of its files.
type Sample struct {
	executor.Operation
	contents map[string]string
}

// NewSample returns a local operation whose primary file has the given name and text.
func NewSample(kind executor.Kind, name, text string) *Sample {
	sample := &Sample{contents: map[string]string{}}
	sample.Operation = executor.Operation{Kind: kind, Primary: name, Host: executor.Host{Address: executor.LocalAddress}}
	sample.Add(name, text)
	return sample
}

// Tasks returns a playbook that runs the given lines as tasks on all hosts,
// without facts. The first is on line 4.
func Tasks(lines ...string) *Sample {
	return NewSample(executor.Playbook, "play.yaml", "- hosts: all\n  gather_facts: false\n  tasks:\n  "+strings.Join(lines, "\n  ")+"\n")
}

// Add adds a file, which the caller may adjust before adding another.
func (s *Sample) Add(path, text string) *executor.File {
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
	s.contents[digest] = text
	s.Files = append(s.Files, executor.File{Path: path, Digest: digest, Size: int64(len(text))})
	return &s.Files[len(s.Files)-1]
}

// Open implements executor.Contents.
func (s *Sample) Open(digest string) (io.ReadCloser, error) {
	text, found := s.contents[digest]
	if !found {
		return nil, fs.ErrNotExist
	}
	return io.NopCloser(strings.NewReader(text)), nil
}

// An Outcome is a Result with its log.
type Outcome struct {
	executor.Result
	Log []executor.Line
	t   testing.TB
}

// Run runs the sample under a new ID.
func (s *Sample) Run(t testing.TB, e executor.Executor) Outcome {
	return s.RunContext(t.Context(), t, e)
}

// RunContext is Run with a context of the caller's.
func (s *Sample) RunContext(ctx context.Context, t testing.TB, e executor.Executor) Outcome {
	op := s.Operation
	op.ID = fmt.Sprintf("%s/%d", t.Name(), time.Now().UnixNano())
	if op.Kind == executor.Playbook {
		op.Inputs = executor.Values{"ansible_ssh_use_tty": sshtest.HasTerminals()}
		maps.Copy(op.Inputs, s.Inputs)
	}
	outcome := Outcome{t: t}
	outcome.Result = e.Run(ctx, op, s, func(line executor.Line) { outcome.Log = append(outcome.Log, line) })
	return outcome
}

// Text returns the lines of the given kinds, or else of all.
func (o Outcome) Text(kinds ...executor.LineKind) string {
	var text strings.Builder
	for _, line := range o.Log {
		if len(kinds) == 0 || slices.Contains(kinds, line.Kind) {
			fmt.Fprintln(&text, line.Text)
		}
	}
	return text.String()
}

// Succeeded ends the test unless the operation succeeded.
func (o Outcome) Succeeded() Outcome {
	o.t.Helper()
	if o.Failure != nil {
		o.t.Fatalf("failed: %+v\n%s", *o.Failure, o.Text())
	}
	return o
}

// Failed ends the test unless the operation failed for that cause, with words in its message.
func (o Outcome) Failed(cause executor.Cause, words string) Outcome {
	o.t.Helper()
	if o.Failure == nil || o.Failure.Cause != cause || !strings.Contains(o.Failure.Message, words) {
		o.t.Fatalf("got %+v, want %s with %q\n%.5000s", o.Failure, cause, words, o.Text())
	}
	return o
}

// Returned fails the test unless the outputs are exactly these.
func (o Outcome) Returned(want executor.Values) Outcome {
	o.t.Helper()
	if !maps.EqualFunc(o.Outputs, want, reflect.DeepEqual) {
		o.t.Errorf("returned\n%#v, want\n%#v\n%.5000s", o.Outputs, want, o.Text())
	}
	return o
}

// Eventually ends the test unless the condition comes to hold.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

// Written reports whether a file exists and holds something.
func Written(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() > 0
}

// Alive reports whether the process whose id is in the file still runs.
func Alive(t testing.TB, pidFile string) bool {
	t.Helper()
	pid, err := os.ReadFile(pidFile)
	if err != nil {
		t.Fatal(err)
	}
	state, _ := exec.Command("ps", "-o", "stat=", "-p", string(bytes.TrimSpace(pid))).Output() // fails if it is gone
	return len(state) > 0 && !bytes.Contains(state, []byte("Z"))
}
