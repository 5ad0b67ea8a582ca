// Package queue takes runs in, keeps them across restarts, and carries them out:
// one at a time and in order on each deployment, and side by side up to a limit
// across deployments. It keeps each run's record and events. What a run does is
// handed in as a Work function.
package queue

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"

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
}

// Work carries out one run.
type Work func(context.Context, api.Run, Order, workflow.Controls) (*workflow.Report, error)

// A Queue is the runs of one data folder. It is safe for concurrent use.
type Queue struct {
	file  *records.File
	limit int
	work  Work
	log   *zap.Logger
	ended func(api.Run)

	workers sync.WaitGroup

	// mutex is also held while a run is admitted or withdrawn on disk.
	mutex   sync.Mutex
	open    bool
	lastID  int64
	waiting []*job
	running map[string]*job // by deployment
	counts  map[api.RunStatus]int
}

// New returns a queue that does up to limit runs at once, from Start on.
func New(file *records.File, limit int, work Work, log *zap.Logger) *Queue {
	return &Queue{file: file, limit: limit, work: work, log: log, running: map[string]*job{}, counts: map[api.RunStatus]int{}}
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
	for _, j := range q.running {
		j.interrupt(force)
	}
}

// Cancel withdraws a run that waits, or interrupts one that is running. One
// that has ended stays as it is.
func (q *Queue) Cancel(deployment, id, by string, force bool) (api.Run, error) {
	q.mutex.Lock()
	if j := q.find(deployment, id); j != nil {
		j.cancelled.Store(true)
		j.interrupt(force)
		if i := slices.Index(q.waiting, j); i >= 0 {
			q.waiting = slices.Delete(q.waiting, i, i+1)
			q.counts[q.finish(j, nil, diag.Errorf(diag.Interrupted, "the run was cancelled by %s before it started", by))]++
			j.journal.close()
		}
	}
	q.mutex.Unlock()
	return q.Get(deployment, id)
}

// Forget calls remove while a deployment has no runs to do, and then drops its past ones.
func (q *Queue) Forget(deployment string, remove func() error) error {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if pending := q.pending(deployment); len(pending) > 0 {
		return busy(pending[0].run)
	}
	if err := remove(); err != nil {
		return err
	}
	if err := os.RemoveAll(q.eventsDir(deployment)); err != nil {
		return err
	}
	return q.file.Update(func(tx *records.Tx) error {
		runs.Clear(tx, key(deployment, ""))
		results.Clear(tx, key(deployment, ""))
		receipts.Clear(tx, key(deployment, ""))
		return nil
	})
}

// Count returns how many runs are queued or running now or, for another
// status, how many have ended so since Start.
func (q *Queue) Count(status api.RunStatus) int {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	switch status {
	case api.Queued:
		return len(q.waiting)
	case api.Running:
		return len(q.running)
	}
	return q.counts[status]
}

// dispatch starts the oldest runs that may start. The caller holds the mutex.
func (q *Queue) dispatch() {
	q.waiting = slices.DeleteFunc(q.waiting, func(j *job) bool {
		if !q.open || len(q.running) >= q.limit || q.running[j.run.Deployment] != nil {
			return false
		}
		q.running[j.run.Deployment] = j
		q.workers.Go(func() { q.carryOut(j) })
		return true
	})
}

// pending returns a deployment's running and waiting jobs, oldest first.
func (q *Queue) pending(deployment string) (jobs []*job) {
	if j := q.running[deployment]; j != nil {
		jobs = append(jobs, j)
	}
	for _, j := range q.waiting {
		if j.run.Deployment == deployment {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

func (q *Queue) find(deployment, id string) *job {
	for _, j := range q.pending(deployment) {
		if j.run.ID == id {
			return j
		}
	}
	return nil
}

func (q *Queue) eventsDir(deployment string) string {
	return filepath.Join(q.file.Dir(), "events", deployment)
}

func (q *Queue) eventsPath(deployment, id string) string {
	return filepath.Join(q.eventsDir(deployment), id+".jsonl")
}
