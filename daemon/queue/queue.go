// Package queue takes runs in, keeps them across restarts, and carries them out:
// one at a time and in order on each deployment, and side by side up to a limit
// across deployments. A run that has ended is in its deployment's history, and
// no longer here. What a run does is handed in as a Work function.
package queue

import (
	"context"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"opera/daemon/api"
	"opera/daemon/records"
	"opera/internal/diag"
	"opera/workflow"
)

const (
	maxWaiting              = 10_000
	maxWaitingPerDeployment = 50
)

// An Order is all that is needed to carry a run out. It may hold secrets.
type Order struct {
	Ask api.RunRequest `json:"ask"`
	// Untrusted says that it comes from someone who may not bring templates.
	Untrusted bool `json:"untrusted,omitempty"`
	// Asker is the token behind it, and Scope the deployments which that may reach.
	Asker string    `json:"asker,omitempty"`
	Scope api.Scope `json:"scope,omitempty"`
	// Hook says that a push has asked for it.
	Hook bool `json:"hook,omitempty"`
	// Approval is the ID of the approval that it carries out.
	Approval string `json:"approval,omitempty"`
	// NotAfter, unless zero, is when a turn's window closes. With NeverMadeUp, a later daemon skips it.
	NotAfter    time.Time `json:"not_after,omitzero"`
	NeverMadeUp bool      `json:"never_made_up,omitempty"`
}

// Work carries out one run.
type Work func(context.Context, api.Run, Order, workflow.Controls) (*workflow.Report, error)

// States returns the state of the deployment with a name.
type States func(deployment string) (*workflow.Deployment, error)

// A Queue is the runs of one data folder. It is safe for concurrent use.
type Queue struct {
	file   *records.File
	limit  int
	work   Work
	states States
	log    *zap.Logger
	ended  func(api.Run)

	workers sync.WaitGroup

	// mutex is also held while a run is admitted or withdrawn on disk.
	mutex      sync.Mutex
	open       bool
	lastQueued time.Time
	waiting    []*entry
	running    map[string]*entry // by deployment
	counts     map[counted]int
	// unrecorded holds, by deployment, the last run that its history would not take.
	unrecorded map[string]api.Run
}

// New returns a queue that does up to limit runs at once, from Start on.
func New(file *records.File, limit int, work Work, states States, log *zap.Logger) *Queue {
	return &Queue{
		file: file, limit: limit, work: work, states: states, log: log,
		running: map[string]*entry{}, counts: map[counted]int{}, unrecorded: map[string]api.Run{},
	}
}

// Start takes up what an earlier process left. From then on, ended is told of
// each run that ends, and must not call the queue.
func (q *Queue) Start(ended func(api.Run)) error {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.ended = ended
	if err := os.MkdirAll(q.ordersDir(), 0o700); err != nil {
		return err
	}
	if err := q.recoverRuns(); err != nil {
		return err
	}
	q.open = true
	q.dispatch()
	return nil
}

// Close admits and starts no more runs. Those that wait stay on disk. The
// channel is closed once none is running.
func (q *Queue) Close() <-chan struct{} {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.open = false
	idle := make(chan struct{})
	go func() {
		q.workers.Wait()
		close(idle)
	}()
	return idle
}

// Interrupt makes the running runs start no more operations and, with force,
// stop those that are running.
func (q *Queue) Interrupt(force bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for _, e := range q.running {
		e.interrupt(force)
	}
}

// Cancel withdraws a run that waits, or interrupts one that is running. One
// that has ended stays as it is.
func (q *Queue) Cancel(deployment, id, by string, force bool) (api.Run, error) {
	q.mutex.Lock()
	if e := q.find(deployment, id); e != nil {
		e.cancelled.Store(true)
		e.interrupt(force)
		if i := slices.Index(q.waiting, e); i >= 0 {
			q.waiting = slices.Delete(q.waiting, i, i+1)
			q.retire(e, q.finish(e, nil, diag.Errorf(diag.Interrupted, "the run was cancelled by %s before it started", by)))
		}
	}
	q.mutex.Unlock()
	run, err := q.Get(deployment, id)
	if run.Outside {
		return run, diag.Errorf(diag.Refused, "this run was begun on the command line by %s, and only there can it be stopped", run.By)
	}
	return run, err
}

// Forget calls remove while a deployment has no runs to do, and then drops its receipts.
func (q *Queue) Forget(deployment string, remove func() error) error {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if pending := q.pending(deployment); len(pending) > 0 {
		return busy(pending[0].run)
	}
	if err := remove(); err != nil {
		return err
	}
	delete(q.unrecorded, deployment)
	return q.file.Update(func(tx *records.Tx) error {
		receipts.Clear(tx, key(deployment, ""))
		return nil
	})
}

type counted struct {
	deployment string
	status     api.RunStatus
}

// Counts returns how many runs within a scope are queued and running now and,
// for the other statuses, how many have ended so since Start.
func (q *Queue) Counts(scope api.Scope) map[api.RunStatus]int {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	all := maps.Clone(q.counts)
	for _, e := range q.waiting {
		all[counted{e.run.Deployment, api.Queued}]++
	}
	for deployment := range q.running {
		all[counted{deployment, api.Running}]++
	}
	counts := map[api.RunStatus]int{}
	for of, count := range all {
		if scope.Has(of.deployment) {
			counts[of.status] += count
		}
	}
	return counts
}

// dispatch starts the oldest runs that may start. The caller holds the mutex.
func (q *Queue) dispatch() {
	q.waiting = slices.DeleteFunc(q.waiting, func(e *entry) bool {
		if !q.open || len(q.running) >= q.limit || q.running[e.run.Deployment] != nil {
			return false
		}
		q.running[e.run.Deployment] = e
		q.workers.Go(func() { q.carryOut(e) })
		return true
	})
}

// pending returns a deployment's running and waiting entries, oldest first.
func (q *Queue) pending(deployment string) (entries []*entry) {
	if e := q.running[deployment]; e != nil {
		entries = append(entries, e)
	}
	for _, e := range q.waiting {
		if e.run.Deployment == deployment {
			entries = append(entries, e)
		}
	}
	return entries
}

func (q *Queue) find(deployment, id string) *entry {
	for _, e := range q.pending(deployment) {
		if e.run.ID == id {
			return e
		}
	}
	return nil
}
