package queue

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"opera/daemon/api"
	"opera/internal/diag"
	"opera/state"
	"opera/workflow"
)

const (
	// eventPoll is how often a run's events are looked at. Another process may be writing them.
	eventPoll = 40 * time.Millisecond
	// outsidePoll is how often the end of a run on the command line is looked for.
	outsidePoll = 250 * time.Millisecond
)

// Get returns a run with its result, from the queue or from its deployment's history.
func (q *Queue) Get(deployment, id string) (api.Run, error) {
	q.mutex.Lock()
	held := q.held(deployment, id)
	q.mutex.Unlock()
	return q.lookUp(deployment, id, held)
}

// held returns a run that only the queue knows the whole of, or nil. The caller holds the mutex.
func (q *Queue) held(deployment, id string) *api.Run {
	if e := q.find(deployment, id); e != nil {
		return new(e.now())
	}
	if run, found := q.unrecorded[deployment]; found && run.ID == id {
		return &run
	}
	return nil
}

func (q *Queue) lookUp(deployment, id string, held *api.Run) (api.Run, error) {
	recorded, err := q.recorded(deployment, id)
	switch {
	case held != nil && recorded != nil:
		held.Number = recorded.Number
		return *held, nil
	case held != nil:
		return *held, nil
	case err != nil:
		return api.Run{}, err
	case recorded == nil:
		return api.Run{}, diag.Errorf(diag.NotFound, "%s has no run %.40q", deployment, id).With(diag.SeeHistory)
	}
	return api.NewRun(deployment, *recorded), nil
}

func (q *Queue) recorded(deployment, id string) (*workflow.RunRecord, error) {
	d, err := q.states(deployment)
	if err != nil {
		return nil, err
	}
	return d.FindRun(id)
}

// List returns the runs whose IDs are wanted, oldest first and without results:
// those in the queue, and those in the deployment's history.
func (q *Queue) List(ctx context.Context, deployment string, wanted func(id string) bool) ([]api.Run, error) {
	d, err := q.states(deployment)
	if err != nil {
		return nil, err
	}
	// The queue is read first, since a run leaves it only once it is in the history.
	byID := map[string]api.Run{}
	q.mutex.Lock()
	for _, e := range q.pending(deployment) {
		byID[e.run.ID] = e.now()
	}
	if run, found := q.unrecorded[deployment]; found {
		byID[run.ID] = run
	}
	q.mutex.Unlock()
	recorded, err := d.Runs(ctx, wanted)
	for _, record := range recorded {
		run, isHeld := byID[record.ID]
		if run.Number = record.Number; !isHeld {
			run = api.NewRun(deployment, record)
		}
		byID[record.ID] = run
	}
	var list []api.Run
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		if run := byID[id]; wanted(id) {
			run.Result = api.Result{}
			list = append(list, run)
		}
	}
	return list, err
}

// A Follower reads a run's events as they come.
type Follower struct {
	events *state.EventReader
	// left is nil for a run that is not in the queue.
	left     <-chan struct{}
	hasEnded func() (bool, error)
}

// Follow returns a Follower of a run's events, numbered from 1, that come after the given number.
func (q *Queue) Follow(deployment, id string, after int) (*Follower, error) {
	d, err := q.states(deployment)
	if err != nil {
		return nil, err
	}
	f := &Follower{events: d.Events(id, after)}
	q.mutex.Lock()
	if e := q.find(deployment, id); e != nil {
		f.left = e.left
	}
	q.mutex.Unlock()
	var looked time.Time
	f.hasEnded = func() (bool, error) {
		select {
		case <-f.left:
			return true, nil
		default:
		}
		if f.left != nil || time.Since(looked) < outsidePoll {
			return false, nil
		}
		looked = time.Now()
		run, err := q.Get(deployment, id)
		return run.Status.Ended(), err
	}
	return f, nil
}

// Emit passes events on. It returns when the run has ended, or with the error of ctx or emit.
func (f *Follower) Emit(ctx context.Context, emit func(int, json.RawMessage) error) error {
	for {
		// A daemon stops as its last run ends, and that end must still be told.
		stopped := ctx.Err()
		ended, err := f.hasEnded()
		if err != nil {
			return err
		}
		if err := f.events.CatchUp(emit); err != nil || ended {
			return err
		}
		if stopped != nil {
			return stopped
		}
		select {
		case <-f.left:
		case <-ctx.Done():
		case <-time.After(eventPoll):
		}
	}
}

// Close ends the reading.
func (f *Follower) Close() { f.events.Close() }
