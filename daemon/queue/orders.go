package queue

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"opera/daemon/api"
	"opera/daemon/records"
	"opera/internal/diag"
	"opera/internal/disk"
	"opera/state"
	"opera/workflow"
)

// unended holds the runs that wait or are running.
const unended records.Table[api.Run] = "runs"

func key(deployment, id string) string { return deployment + "/" + id }

// Each run that has not ended has its Order in a file, named so that the folder
// lists them oldest first. bbolt would keep a deleted one in its free pages.

func (q *Queue) ordersDir() string { return filepath.Join(q.file.Dir(), "queue") }

func (q *Queue) orderPath(run api.Run) string {
	return filepath.Join(q.ordersDir(), run.ID+"."+run.Deployment)
}

func (q *Queue) writeOrder(run api.Run, order Order) error {
	return q.file.WriteSealed(q.orderPath(run), func(w io.Writer) error { return json.NewEncoder(w).Encode(order) })
}

func (q *Queue) readOrder(run api.Run) (order Order, err error) {
	sealed, err := os.ReadFile(q.orderPath(run))
	if err == nil {
		err = q.file.Unseal("the queued request", sealed, &order)
	}
	return order, err
}

// Encrypt converts the orders that were written without an age key. It must come before Start.
func (q *Queue) Encrypt() error { return q.file.EncryptFiles(q.ordersDir()) }

// release takes a run that is in its history out of the queue.
func (q *Queue) release(run api.Run) error {
	if !disk.Exists(q.orderPath(run)) {
		return nil // A skipped turn was never queued.
	}
	err := q.file.Update(func(tx *records.Tx) error {
		unended.Delete(tx, key(run.Deployment, run.ID))
		return nil
	})
	if err != nil {
		return err
	}
	return q.dropOrder(run)
}

func (q *Queue) dropOrder(run api.Run) error {
	if err := os.Remove(q.orderPath(run)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// recoverRuns queues again what waited, and ends what was running.
func (q *Queue) recoverRuns() error {
	left, err := q.leftOver()
	if err != nil {
		return err
	}
	for _, run := range left {
		q.lastQueued = state.TimeOfRunID(run.ID).UTC()
		switch run.Status {
		case api.Queued:
			e := newEntry(run)
			e.recovered, q.waiting = true, append(q.waiting, e)
		case api.Running:
			e := newEntry(run)
			q.retire(e, q.finishCutOff(e))
		default:
			err = errors.Join(err, q.dropOrder(run))
		}
	}
	return err
}

// finishCutOff ends a run that an earlier process left running, unless that had just ended it.
func (q *Queue) finishCutOff(e *entry) ending {
	if recorded, err := q.recorded(e.run.Deployment, e.run.ID); err == nil && recorded != nil && !recorded.Ended.IsZero() {
		return q.announce(api.NewRun(e.run.Deployment, *recorded), nil)
	}
	return q.finish(e, nil, cutOff(e.run.Command))
}

func cutOff(command workflow.Command) error {
	failure := diag.Errorf(diag.Interrupted, "the daemon stopped in the middle of this run")
	switch command {
	case workflow.Deploy, workflow.Update, workflow.Redeploy:
		return failure.With(workflow.RetryWith(&workflow.RedeployRequest{}))
	case workflow.Undeploy:
		return failure.With(workflow.RetryWith(&workflow.UndeployRequest{Resume: true}))
	}
	return failure.With(diag.SeeStatus)
}

// leftOver returns the runs that have an order. One that was never recorded has no status.
func (q *Queue) leftOver() (left []api.Run, err error) {
	entries, err := os.ReadDir(q.ordersDir())
	if err != nil {
		return nil, err
	}
	err = q.file.View(func(tx *records.Tx) error {
		for _, entry := range entries {
			id, deployment, _ := strings.Cut(entry.Name(), ".")
			run, _ := unended.Get(tx, key(deployment, id))
			run.ID, run.Deployment = id, deployment
			left = append(left, run)
		}
		return nil
	})
	return left, err
}
