package queue

import (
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
	sealed, err := os.ReadFile(q.orderPath(run))
	if err == nil {
		err = q.file.Unseal("the queued request", sealed, &order)
	}
	return order, err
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
			q.counts[q.finish(newJob(run), nil, &workflow.Error{
				Kind: workflow.RunInterrupted, Message: "the daemon stopped in the middle of this run", Hint: interruptedHint(run.Command),
			})]++
		default:
			err = errors.Join(err, q.dropOrder(run))
		}
	}
	return err
}

func interruptedHint(command workflow.Command) string {
	switch command {
	case workflow.Deploy, workflow.Update, workflow.Redeploy:
		return "Finish it with `opera redeploy`."
	case workflow.Undeploy:
		return "Finish it with `opera undeploy --resume`."
	}
	return "See how far it came with `opera status`."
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
