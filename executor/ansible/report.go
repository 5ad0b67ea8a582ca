package ansible

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/apenella/go-ansible/v2/pkg/execute/result"

	"opera/executor"
	"opera/executor/internal/process"
)

const (
	// maxEventBytes is more than the callback ever sends in one line.
	maxEventBytes = 2 * executor.MaxOutputBytes
	maxErrorLines = 40
	// These bound the results that are passed on early: each, and all together.
	maxEarlyResult  = 64 << 10
	maxEarlyResults = 256 << 10
	// hostsFailed is the exit status of ansible-playbook when a task failed.
	hostsFailed = 2
	// notePrefix starts what modules.py says about a task's path.
	notePrefix = "[opera] "
)

// An eventStream is the pipe on which the callback reports.
type eventStream struct{ io.ReadCloser }

// An event is one line of the eventStream. One of its fields is set.
type event struct {
	Task      *executor.Task     `json:"task"`
	Line      *executor.Line     `json:"line"`
	Changed   *executor.Task     `json:"changed"`
	Unchecked *executor.Task     `json:"unchecked"`
	Diff      *executor.FileDiff `json:"diff"`
	Failure   *executor.Failure  `json:"failure"`
	Outputs   executor.Values    `json:"outputs"`
	// Overflow says that set_stats was given more than MaxOutputBytes.
	Overflow bool `json:"overflow"`
	// Unmatched holds the hosts of each play, if none matched any.
	Unmatched []string `json:"unmatched"`
}

// A report gathers the Result of an invocation. It is go-ansible's ResultsOutputer.
type report struct {
	// relative takes the working folder, which is gone afterwards, out of a text.
	relative *strings.Replacer
	watch    func(executor.Line)
	// matchRemedy is for a playbook in which no play matches a host.
	matchRemedy string

	// From the events.
	gathered  executor.Result
	current   *executor.Task
	overflow  bool
	unmatched []string
	// early counts the bytes of results that have been passed on.
	early     int
	diffBytes int

	// From what Ansible prints.
	errorLines []string
	tail       process.Tail
}

func newReport(folder string, watch func(executor.Line)) *report {
	return &report{relative: strings.NewReplacer(folder+"/", ""), watch: watch, matchRemedy: `write "hosts: all"`}
}

// Print reads one of the invocation's two pipes to its end.
func (r *report) Print(_ context.Context, pipe io.Reader, _ io.Writer, _ ...result.OptionsFunc) error {
	if _, ok := pipe.(eventStream); ok {
		r.readEvents(pipe)
		return nil
	}
	for line := range process.Lines(pipe) {
		r.addPrinted(r.relative.Replace(line))
	}
	return nil
}

func (r *report) readEvents(pipe io.Reader) {
	scanner := bufio.NewScanner(pipe)
	scanner.Buffer(nil, maxEventBytes)
	for scanner.Scan() {
		var e event
		if json.Unmarshal(scanner.Bytes(), &e) == nil { // a kill may cut the last one short
			r.add(e)
			r.passOn(e.Outputs, len(scanner.Bytes()))
		}
	}
	if scanner.Err() != nil {
		r.overflow = true
		_, _ = io.Copy(io.Discard, pipe) // or Ansible would block
	}
}

func (r *report) add(e event) {
	switch {
	case e.Task != nil:
		r.current = e.Task
		r.watch(executor.Line{Kind: executor.TaskLine, Text: strings.Join(strings.Fields(e.Task.Name), " ")})
	case e.Line != nil:
		for text := range process.Lines(strings.NewReader(r.relative.Replace(e.Line.Text))) {
			r.watch(executor.Line{Kind: e.Line.Kind, Text: text})
		}
	case e.Changed != nil:
		r.gathered.Changed = append(r.gathered.Changed, *e.Changed)
	case e.Unchecked != nil:
		r.gathered.Unchecked = append(r.gathered.Unchecked, *e.Unchecked)
	case e.Diff != nil:
		r.addDiff(*e.Diff)
	case e.Failure != nil:
		e.Failure.Message = r.relative.Replace(e.Failure.Message)
		if host := e.Failure.Task.Host; host != "" {
			e.Failure.Message = host + ": " + e.Failure.Message
		}
		r.gathered.Failure = e.Failure
	case e.Unmatched != nil:
		r.unmatched = e.Unmatched
	case e.Overflow:
		r.overflow = true
	case r.gathered.Outputs == nil:
		r.gathered.Outputs = e.Outputs
	default:
		maps.Copy(r.gathered.Outputs, e.Outputs)
	}
}

func (r *report) passOn(outputs executor.Values, size int) {
	if len(outputs) > 0 && size <= maxEarlyResult && r.early+size <= maxEarlyResults {
		r.early += size
		r.watch(executor.Line{Kind: executor.ResultsLine, Results: maps.Clone(outputs)})
	}
}

// addPrinted logs a line, and keeps the last error that Ansible itself reported.
func (r *report) addPrinted(line string) {
	if note, found := strings.CutPrefix(line, notePrefix); found {
		r.watch(executor.Line{Kind: executor.NoteLine, Text: note})
		return
	}
	if strings.TrimSpace(line) != "" {
		r.watch(executor.Line{Kind: executor.OutputLine, Text: line})
	}
	r.tail.Add(line)
	for _, prefix := range []string{"ERROR! ", "[ERROR]: ", "ERROR: "} {
		if text, found := strings.CutPrefix(line, prefix); found {
			r.errorLines = []string{text}
			return
		}
	}
	if len(r.errorLines) > 0 && len(r.errorLines) < maxErrorLines {
		r.errorLines = append(r.errorLines, line)
	}
}

func (r *report) result(status int) executor.Result {
	outcome := r.gathered
	switch failure := outcome.Failure; {
	case status == 0 && r.overflow:
		outcome.Failure = &executor.Failure{Cause: executor.Failed, Message: executor.ErrOutputsTooLarge.Error()}
	case status == 0 && r.unmatched != nil:
		outcome.Failure = &executor.Failure{Cause: executor.Failed, Untouched: true, Message: fmt.Sprintf(
			`the playbook did nothing: no host matches "%s"; %s`, strings.Join(slices.Compact(r.unmatched), `" or "`), r.matchRemedy)}
	case status == 0:
		outcome.Failure = nil // it was rescued
	case failure == nil || status == killed || len(r.errorLines) > 0 && status != hostsFailed && failure.Cause != executor.Unreachable:
		outcome.Failure = r.ownFailure(status)
	}
	return outcome
}

var errorPlace = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`The error appears to be in '(.+)': line (\d+)|Origin: (.+?):(\d+)`)
})

// ownFailure describes an end that no task is to blame for.
func (r *report) ownFailure(status int) *executor.Failure {
	failure := &executor.Failure{Cause: executor.Failed, Untouched: r.current == nil && len(r.errorLines) > 0}
	if r.current != nil {
		failure.Task = *r.current
	}
	switch {
	case status == killed:
		failure.Message = r.tail.After("Ansible was killed, perhaps for lack of memory")
	case len(r.errorLines) == 0:
		failure.Message = r.tail.After(fmt.Sprintf("ansible-playbook exited with status %d", status))
	default:
		text := strings.Join(r.errorLines, "\n")
		if match := errorPlace().FindStringSubmatch(text); match != nil {
			text, _, _ = strings.Cut(text, match[0])
			if file := match[1] + match[3]; !strings.HasPrefix(file, "/") {
				line, _ := strconv.Atoi(match[2] + match[4])
				failure.Task = executor.Task{File: file, Line: line}
			}
		}
		failure.Message = strings.Join(slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return line == "" }), "\n")
	}
	return failure
}
