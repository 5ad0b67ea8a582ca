package queue

import (
	"os"

	"opera/daemon/api"
	"opera/daemon/records"
	"opera/internal/diag"
)

const (
	runs records.Table[api.Run] = "runs"
	// results are apart, since they can be large and lists do without them. They
	// are sealed, since they may quote an inputs file.
	results records.Table[[]byte] = "results"

	// keptRuns is how many of a deployment's ended runs are kept, and as many
	// skips again, so that those push out no run that did something.
	keptRuns = 100
)

func key(deployment, id string) string { return deployment + "/" + id }

// Get returns a run with its result.
func (q *Queue) Get(deployment, id string) (run api.Run, err error) {
	err = q.file.View(func(tx *records.Tx) error {
		var found bool
		if run, found = runs.Get(tx, key(deployment, id)); !found {
			return diag.Errorf(diag.NotFound, "%s has no run %.40q; the newest %d are kept", deployment, id, keptRuns)
		}
		if sealed, ended := results.Get(tx, key(deployment, id)); ended {
			return q.file.Unseal("the run's result", sealed, &run.Result)
		}
		return nil
	})
	return run, err
}

// After returns a deployment's runs that came after the one with this ID,
// oldest first and without results. With no ID it returns all.
func (q *Queue) After(deployment, id string) (later []api.Run, err error) {
	err = q.file.View(func(tx *records.Tx) error {
		for _, run := range runs.After(tx, key(deployment, ""), key(deployment, id)) {
			later = append(later, run)
		}
		return nil
	})
	return later, err
}

func (q *Queue) record(run api.Run) error {
	result, err := q.file.Seal(run.Result)
	if err != nil {
		return err
	}
	at := key(run.Deployment, run.ID)
	run.Result = api.Result{}
	var pruned []string
	err = q.file.Update(func(tx *records.Tx) error {
		runs.Put(tx, at, run)
		if run.Status.Ended() {
			results.Put(tx, at, result)
			pruned = prune(tx, run)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, id := range pruned {
		os.Remove(q.eventsPath(run.Deployment, id)) // A run that never started has none.
	}
	return nil
}

// prune makes room for a run that has ended, and returns the IDs that went.
func prune(tx *records.Tx, newest api.Run) []string {
	var alike []string
	for _, run := range runs.All(tx, key(newest.Deployment, "")) {
		if run.ID != newest.ID && run.Status.Ended() && (run.Status == api.Skipped) == (newest.Status == api.Skipped) {
			alike = append(alike, run.ID)
		}
	}
	pruned := alike[:max(0, len(alike)+1-keptRuns)]
	for _, id := range pruned {
		runs.Delete(tx, key(newest.Deployment, id))
		results.Delete(tx, key(newest.Deployment, id))
	}
	return pruned
}
