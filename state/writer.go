package state

import (
	"bytes"
	"context"
	"errors"
	"os"
	"sync"

	bolt "go.etcd.io/bbolt"

	"opera/internal/disk"
)

const (
	// reserveSize is the room that a run sets aside before it acts. It is given
	// up when the disk fills, so that the results in hand can still be saved.
	reserveSize = 1 << 20
	reserveName = "reserve"
)

var errClosed = errors.New("the state's lock has been released")

// A Writer changes the state while it holds the lock. It is safe for
// concurrent use.
type Writer struct {
	store *Store
	logs  *logFolder

	// mu guards the rest, and admits one transaction at a time.
	mu    sync.Mutex
	lock  *disk.Hold
	codec disk.Codec
	// refusal is why nothing may be written.
	refusal error
	// stored is set when the database exists.
	stored bool
	// incoming holds the digests of content that waits for the next Commit, and
	// wanted those that were put since the last revision was committed.
	incoming map[string]bool
	wanted   map[string]bool
	// sweep is set when there may be content that no revision lists.
	sweep bool
}

// Lock takes the deployment's lock, or fails with a *LockedError unless wait
// is set. It fills in the holder's PID, Host and Since where they are zero.
//
// A state of format 1 is migrated, what a dead run left Running becomes
// Interrupted, and a plain state is encrypted if there is a key. A damaged or
// newer state can be locked, but only Reset and Close then work.
func (s *Store) Lock(ctx context.Context, holder Holder, wait bool) (*Writer, error) {
	if err := s.key.Check(); err != nil {
		return nil, err
	}
	if err := s.createFolder(); err != nil {
		return nil, s.explainWrite(err)
	}
	lock, err := s.acquire(ctx, holder, wait)
	if err != nil {
		return nil, s.explainWrite(err)
	}
	w := &Writer{store: s, lock: lock, logs: &logFolder{dir: s.path(logsName)}}
	if err := w.prepare(); errors.Is(err, ErrDamaged) || errors.Is(err, ErrNewer) {
		w.refusal = err
	} else if err != nil {
		return nil, errors.Join(s.explainWrite(err), w.Close())
	}
	return w, nil
}

// prepare makes the state ready for a run, whatever the last one left.
func (w *Writer) prepare() (err error) {
	if err := w.clearTemp(); err != nil {
		return err
	}
	if w.codec, err = w.store.dataKey.Codec(); err != nil {
		return err
	}
	w.store.database.Recheck()
	if err := w.migrate(); err != nil {
		return err
	}
	var left snapshot
	var encrypted bool
	err = w.store.View(func(r *Reader) error {
		if w.stored = r.tables != nil; !w.stored {
			return nil
		}
		encrypted = r.tables.header.Encrypted
		left, err = r.leftRunning()
		return err
	})
	if err != nil {
		return err
	}
	if len(left.runs)+len(left.entities) > 0 {
		if err := w.update(left.writeTo); err != nil {
			return err
		}
	}
	if w.store.key.Given() && !encrypted {
		if err := w.encrypt(); err != nil {
			return err
		}
	}
	return w.settleFolders()
}

// clearTemp drops all temporary files and sets the reserve aside.
func (w *Writer) clearTemp() error {
	w.incoming, w.wanted = map[string]bool{}, map[string]bool{}
	if err := os.RemoveAll(w.store.path(tempName)); err != nil {
		return err
	}
	if err := os.Mkdir(w.store.path(tempName), disk.DirMode); err != nil || w.store.staging.NoSync {
		return err
	}
	return os.WriteFile(w.store.path(tempName, reserveName), make([]byte, reserveSize), disk.FileMode)
}

// leftRunning verifies every record, and returns those that were Running as
// Interrupted.
func (r *Reader) leftRunning() (left snapshot, err error) {
	for _, name := range allTables {
		if err := r.tables.verify(name); err != nil {
			return left, err
		}
	}
	if left.runs, err = interruptAll[Run](r, runTable); err != nil {
		return left, err
	}
	left.entities, err = interruptAll[Entity](r, entityTable)
	return left, err
}

func interruptAll[T any, P interface {
	*T
	interrupt() bool
}](r *Reader, name table) (records []*T, err error) {
	running := []byte(`"outcome":"` + Running + `"`)
	err = r.tables.each(name, func(_ string, data []byte) error {
		if !bytes.Contains(data, running) {
			return nil
		}
		record, err := decodeRecord[T](r, name, data)
		if err == nil && P(record).interrupt() {
			records = append(records, record)
		}
		return err
	})
	return records, err
}

// Commit stores a change in one durable transaction, after the content that
// was put. An Entity with a nil Spec keeps the one it has.
//
// When it fails on a full disk it frees the reserve, so a run that then stops
// can commit once more to save its results.
func (w *Writer) Commit(change Change) error {
	return w.exclusively(func() error {
		if err := w.publishContent(); err != nil {
			return err
		}
		if err := w.update(func(t *tables) error { return t.apply(change) }); err != nil {
			return err
		}
		if change.Revision != nil {
			clear(w.wanted)
		}
		return nil
	})
}

// update changes the records in one durable transaction.
func (w *Writer) update(edit func(*tables) error) error {
	err := w.store.database.Update(w.editing(w.store.openTables, edit))
	if errors.Is(err, disk.ErrNoDatabase) && !w.stored {
		return w.replaceDatabase(edit)
	}
	return err
}

// replaceDatabase puts a new database in the place of the old one, if there is one.
func (w *Writer) replaceDatabase(fill func(*tables) error) error {
	err := w.store.database.Replace(w.editing(w.store.createTables, fill))
	w.stored = w.stored || err == nil
	return err
}

func (w *Writer) editing(open func(*bolt.Tx, disk.Codec) (*tables, error), edit func(*tables) error) func(*bolt.Tx) error {
	return func(tx *bolt.Tx) error {
		t, err := open(tx, w.codec)
		if err != nil {
			return err
		}
		return t.edit(edit)
	}
}

// exclusively runs one write, unless the state is refused.
func (w *Writer) exclusively(write func() error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.refusal != nil {
		return w.refusal
	}
	err := write()
	if isDiskFull(err) {
		os.Remove(w.store.path(tempName, reserveName))
	}
	return w.store.explainWrite(err)
}

// currentCodec returns the codec for files that are written outside mu.
func (w *Writer) currentCodec() (disk.Codec, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.codec, w.refusal
}

// Close drops content that was never committed and releases the lock. A
// second call does nothing.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.lock == nil {
		return nil
	}
	err := os.RemoveAll(w.store.path(tempName))
	w.lock.Release()
	w.lock, w.refusal = nil, errClosed
	return err
}
