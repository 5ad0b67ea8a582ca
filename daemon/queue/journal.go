package queue

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"sync"

	"opera/daemon/records"
	"opera/workflow"
)

// maxPrintedBytes bounds the lines of logs among one run's events.
const maxPrintedBytes = 32 << 20

// A journal writes a run's events to a file, and wakes its readers.
// They read the file, so a slow one never holds the run up.
type journal struct {
	mutex   sync.Mutex
	file    *os.File
	writer  eventWriter
	printed int
	// changed is closed at the next change, and nil after the last.
	changed chan struct{}
}

func newJournal() *journal { return &journal{changed: make(chan struct{})} }

func (j *journal) create(path string, folder *records.File) (err error) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err == nil {
		j.writer, err = newEventWriter(j.file, folder)
	}
	return err
}

func (j *journal) append(event workflow.Event) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.file == nil || event.Kind == workflow.Printed && j.printed > maxPrintedBytes {
		return
	}
	if size := j.write(event); event.Kind == workflow.Printed {
		if j.printed += size; j.printed > maxPrintedBytes {
			j.write(workflow.Event{Time: event.Time, Kind: workflow.Noted,
				Text: fmt.Sprintf("Output past the limit of %d MiB is not shown live; the logs have it.", maxPrintedBytes>>20)})
		}
	}
	close(j.changed)
	j.changed = make(chan struct{})
}

// write gives up for good at the first error, so that nothing follows half a
// line. The run goes on, and its state says what happened.
func (j *journal) write(event workflow.Event) int {
	line, err := json.Marshal(event)
	if err == nil {
		err = j.writer.write(line)
	}
	if err != nil {
		j.file.Close()
		j.file = nil
	}
	return len(line)
}

func (j *journal) close() {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.file.Close()
	close(j.changed)
	j.file, j.changed = nil, nil
}

func (j *journal) nextChange() <-chan struct{} {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return j.changed
}

// Follow emits a run's events, numbered from 1, that come after the given
// number. It returns when the run has ended, or with the error of ctx or emit.
func (q *Queue) Follow(ctx context.Context, deployment, id string, after int, emit func(int, json.RawMessage) error) error {
	source := &journal{}
	q.mutex.Lock()
	if j := q.find(deployment, id); j != nil {
		source = j.journal
	}
	q.mutex.Unlock()
	reader := tail{path: q.eventsPath(deployment, id), folder: q.file, after: after}
	for {
		changed := source.nextChange()
		if err := reader.catchUp(emit); err != nil || changed == nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			// A daemon stops as its last run ends, and that end must still be told.
			if source.nextChange() != nil {
				return ctx.Err()
			}
		}
	}
}
