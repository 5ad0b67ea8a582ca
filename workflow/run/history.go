package run

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"opera/internal/diag"
	"opera/state"
	"opera/workflow/report"
)

const (
	// maxPrintedBytes bounds the lines of logs among one run's stored events.
	maxPrintedBytes = 32 << 20
	// Events are written in batches, since a write for each would slow a large run.
	eventDelay = 20 * time.Millisecond
	eventBatch = 64 << 10
)

// A recorder passes a run's events to its caller and, from begin on, keeps the
// run and its events in the history. It is safe for concurrent use.
type recorder struct {
	by      string
	booking report.Booking
	notify  func(report.Event)

	mutex sync.Mutex
	run   *state.Run
	// file is nil before begin, and after close or an error.
	file *state.LogFile
	// early holds the events that came before begin.
	early   []report.Event
	unsaved bytes.Buffer
	timer   *time.Timer
	printed int
}

// begin makes the record of a run that is about to act, for the next commit. The
// report must have its Run, Command, Revision and Started.
func (r *recorder) begin(writer *state.Writer, sofar *report.Report) *state.Run {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	booking := r.booking
	r.run = &state.Run{
		Number: sofar.Run, Booking: booking.ID, Schedule: booking.Schedule, Command: string(sofar.Command), By: r.by,
		Revision: sofar.Revision, Queued: booking.Queued, Started: sofar.Started, Outcome: state.Running,
	}
	sofar.Outcome = string(state.Running)
	// A run does not depend on its events: its records say what happened.
	r.file, _ = writer.CreateEvents(r.run.ID())
	for _, event := range r.early {
		r.store(event)
	}
	r.early = nil
	return r.run
}

// event gives an event its time and passes it on. Its secrets must be masked.
func (r *recorder) event(event report.Event) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if event.Time = time.Now(); r.run == nil {
		r.early = append(r.early, event)
	}
	if r.store(event); r.notify != nil {
		r.notify(event)
	}
}

// maskAgain hides a secret that was learnt after events had shown it.
func (r *recorder) maskAgain(mask func(string) string) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.flush(); r.file == nil {
		return nil
	}
	return r.file.Rewrite(func(old string) string {
		var masked strings.Builder
		for line := range strings.Lines(old) {
			var event report.Event
			if json.Unmarshal([]byte(line), &event) == nil && mask(event.Text) != event.Text {
				event.Text = mask(event.Text)
				line = string(report.JSON(event)) + "\n"
			}
			masked.WriteString(line)
		}
		return masked.String()
	})
}

// end completes the report, and returns the run's record for the last commit, or
// nil if it never began. failure may be nil, and is given the report.
func (r *recorder) end(sofar *report.Report, failure *report.Error) *state.Run {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if sofar.Ended = time.Now(); r.run == nil {
		return nil
	}
	r.flush()
	r.run.Outcome, r.run.Ended, r.run.Revision = state.Done, sofar.Ended, sofar.Revision
	if failure != nil {
		r.run.Outcome, sofar.Summary, failure.Report = state.Failed, report.Sentence(failure.Message), sofar
		if failure.Kind == diag.Interrupted {
			r.run.Outcome = state.Interrupted
		}
	}
	sofar.Outcome = string(r.run.Outcome)
	r.run.Report, r.run.Error = report.Stored(sofar, failure)
	return r.run
}

// close writes the last events. It must come before the lock is released.
func (r *recorder) close() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.flush()
	r.closeFile()
}

func (r *recorder) store(event report.Event) {
	if r.file == nil || event.Kind == report.Printed && r.printed > maxPrintedBytes {
		return
	}
	before := r.unsaved.Len()
	_ = json.NewEncoder(&r.unsaved).Encode(&event) // One that cannot be encoded is left out.
	if event.Kind == report.Printed {
		if r.printed += r.unsaved.Len() - before; r.printed > maxPrintedBytes {
			r.store(report.Event{Time: event.Time, Kind: report.Noted, Text: fmt.Sprintf("Output past the limit of %d MiB is only in the logs.", maxPrintedBytes>>20)})
		}
	}
	if r.unsaved.Len() >= eventBatch {
		r.flush()
	} else if r.timer == nil {
		r.timer = time.AfterFunc(eventDelay, func() {
			r.mutex.Lock()
			defer r.mutex.Unlock()
			r.timer = nil
			r.flush()
		})
	}
}

// flush gives up for good at the first error, so that nothing follows half a line.
func (r *recorder) flush() {
	if r.file == nil {
		return
	}
	if _, err := r.unsaved.WriteTo(r.file); err != nil {
		r.closeFile()
	}
}

func (r *recorder) closeFile() {
	if r.file != nil {
		r.file.Close()
		r.file = nil
	}
}
