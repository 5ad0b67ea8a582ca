package state

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"

	"opera/internal/disk"
)

// The bounds on history.
const (
	keptRuns       = 200
	keptRevisions  = 20
	keptLoggedRuns = 20
	keptLogBytes   = 256 << 20
	keptPlans      = 20
)

func allButLast[T any](items []T, n int) []T { return items[:max(0, len(items)-n)] }

// Prune drops the oldest runs, revisions and logs, and the content and folders that no
// record lists. It spares the revisions that the Deployment or an Entity
// names, and the newest logs.
func (w *Writer) Prune() error {
	return w.exclusively(func() error {
		// Logs go first, as they make room on a full disk.
		if err := w.pruneLogs(); err != nil {
			return err
		}
		if err := errors.Join(w.sweepFolders(), w.pruneRecords()); err != nil || !w.sweep {
			return err
		}
		return w.sweepContent()
	})
}

func (w *Writer) pruneRecords() error {
	var runs, revisions []string
	err := w.store.View(func(r *Reader) (err error) {
		if runs, err = r.tables.oldestKeys(runTable, keptRuns); err != nil {
			return err
		}
		revisions, err = r.spareRevisions()
		return err
	})
	if err != nil || len(runs)+len(revisions) == 0 {
		return err
	}
	w.sweep = w.sweep || len(revisions) > 0
	return w.update(func(t *tables) (err error) {
		for _, key := range runs {
			err = errors.Join(err, t.remove(runTable, key))
		}
		for _, key := range revisions {
			err = errors.Join(err, t.remove(revisionTable, key))
		}
		return err
	})
}

// oldestKeys returns the keys of all but the last records of a table.
func (t *tables) oldestKeys(name table, keep int) (keys []string, err error) {
	if t == nil || t.header.Counts[name] <= keep {
		return nil, nil
	}
	err = t.each(name, func(key string, _ []byte) error {
		keys = append(keys, key)
		return nil
	})
	return allButLast(keys, keep), err
}

// spareRevisions returns the keys of the old revisions that nothing names.
func (r *Reader) spareRevisions() ([]string, error) {
	old, err := r.tables.oldestKeys(revisionTable, keptRevisions)
	if err != nil || len(old) == 0 {
		return nil, err
	}
	deployment, err := r.Deployment()
	if err != nil {
		return nil, err
	}
	entities, err := listRecords[Entity](r, entityTable)
	if err != nil {
		return nil, err
	}
	named := map[string]bool{}
	if deployment != nil {
		named[numberKey(deployment.Attempted)] = true
		named[numberKey(deployment.Applied)] = true
		named[numberKey(deployment.Previous)] = true
		named[numberKey(deployment.Sourced)] = true
	}
	for _, entity := range entities {
		for _, revision := range entity.revisions() {
			named[numberKey(revision)] = true
		}
	}
	return slices.DeleteFunc(old, func(key string) bool { return named[key] }), nil
}

func (w *Writer) sweepContent() error {
	var revisions []*Revision
	err := w.store.View(func(r *Reader) (err error) {
		revisions, err = r.Revisions()
		return err
	})
	if err != nil {
		return err
	}
	files, kept := w.store.content(w.codec, filesName), map[string]bool{}
	for digest := range contentSizes(revisions) {
		kept[files.Path(digest)] = true
	}
	for digest := range w.wanted {
		kept[files.Path(digest)] = true
	}
	err = disk.EachFile(files.Dir, func(path string, _ fs.FileInfo) error {
		if kept[path] {
			return nil
		}
		return os.Remove(path)
	})
	w.sweep = err != nil
	return err
}

func (w *Writer) pruneLogs() error {
	runs, err := w.store.loggedRuns()
	if err != nil || len(runs) < 2 {
		return err
	}
	slices.Reverse(runs)
	var total int64
	for age, run := range runs {
		dir := w.store.path(logsName, strconv.Itoa(run))
		err := disk.EachFile(dir, func(_ string, info fs.FileInfo) error {
			total += info.Size()
			return nil
		})
		if err == nil && age > 0 && (age >= keptLoggedRuns || total > keptLogBytes) {
			err = os.RemoveAll(dir)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
