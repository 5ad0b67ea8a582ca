package queue

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"opera/daemon/api"
	"opera/daemon/records"
	"opera/internal/diag"
	"opera/workflow"
)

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
	var stored map[string]json.RawMessage
	sealed, err := os.ReadFile(q.orderPath(run))
	if err == nil {
		err = q.file.Unseal("the queued request", sealed, &stored)
	}
	if err == nil && stored["ask"] == nil {
		stored = orderFromFormat1(stored)
	}
	data, _ := json.Marshal(stored) // It was decoded from JSON.
	return order, cmp.Or(err, json.Unmarshal(data, &order))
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
		number, _ := strconv.ParseInt(run.ID, idBase, 64)
		q.lastID = max(q.lastID, number)
		switch run.Status {
		case api.Queued:
			q.waiting = append(q.waiting, newJob(run))
		case api.Running:
			q.counts[q.finish(newJob(run), nil, cutOff(run.Command))]++
		default:
			err = errors.Join(err, q.dropOrder(run))
		}
	}
	return err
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
			run, _ := runs.Get(tx, key(deployment, id))
			run.ID, run.Deployment = id, deployment
			left = append(left, run)
		}
		return nil
	})
	return left, err
}
