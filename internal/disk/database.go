package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"

	bolt "go.etcd.io/bbolt"
)

// ErrNoDatabase says that a Database's file does not exist.
var ErrNoDatabase = fmt.Errorf("the database is missing: %w", fs.ErrNotExist)

// A Database is a bbolt file that is held only for one transaction, so that
// processes can share it. A damaged one is refused and left as it is. It is
// safe for concurrent use.
type Database struct {
	Path    string
	Staging Staging
	// Turnstile is a folder whose lock keeps overlapping readers from starving a commit.
	Turnstile string
	Damaged   Damaged

	// waiting lets one goroutine wait in the kernel, where each takes a thread.
	waiting sync.Mutex
	// These are set once the pages have been found sound.
	walkedForReads, walkedForWrites atomic.Bool
}

// View runs a transaction that reads. It creates nothing.
func (d *Database) View(read func(*bolt.Tx) error) error { return d.transact(false, read) }

// Update runs one durable transaction.
func (d *Database) Update(change func(*bolt.Tx) error) error { return d.transact(true, change) }

// Recheck has the next transactions walk the pages again.
func (d *Database) Recheck() {
	d.walkedForReads.Store(false)
	d.walkedForWrites.Store(false)
}

// Replace builds a database aside and moves it into place, so that a crash never
// leaves a half-made one and no page of an old one remains. The caller's lock
// must keep other writers away.
func (d *Database) Replace(fill func(*bolt.Tx) error) error {
	return d.build(func(db *bolt.DB) error { return db.Update(fill) })
}

// Compact copies the records into a new file, without the free pages in which
// bbolt leaves earlier values. Other transactions wait, and then use the new file.
func (d *Database) Compact() error {
	return d.hold(true, func(old *bolt.DB) error {
		return d.build(func(db *bolt.DB) error {
			return d.Guard(func() error { return bolt.Compact(db, old, 0) })
		})
	})
}

// Guard runs code that walks bbolt's pages, which panics or faults on garbage.
func (d *Database) Guard(walk func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			err = d.Damaged("%s has a page that cannot be read", filepath.Base(d.Path))
		}
	}()
	return walk()
}

func (d *Database) build(fill func(*bolt.DB) error) error {
	file, err := d.Staging.create(Bytes(nil))
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	// Each time that bbolt doubles its mapping, it copies all that the transaction holds.
	db, err := openBolt(file, bolt.Options{NoSync: true, InitialMmapSize: 32 << 20})
	if err != nil {
		return err
	}
	if err := errors.Join(fill(db), db.Close()); err != nil {
		return err
	}
	return d.Staging.Install(file.Name(), d.Path)
}

func (d *Database) transact(writable bool, do func(*bolt.Tx) error) error {
	return d.hold(writable, func(db *bolt.DB) error {
		var tx *bolt.Tx
		err := d.Guard(func() (err error) {
			tx, err = db.Begin(writable)
			return err
		})
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }()
		if err := do(tx); err != nil || !writable {
			return err
		}
		return d.Guard(tx.Commit)
	})
}

// hold calls use with the database locked, checked and open.
func (d *Database) hold(writable bool, use func(*bolt.DB) error) error {
	file, err := d.lock(writable)
	if err != nil {
		return err
	}
	defer unlockAndClose(file)
	if err := d.checkPages(file, writable); err != nil {
		return err
	}
	var db *bolt.DB
	err = d.Guard(func() (err error) {
		db, err = openBolt(file, bolt.Options{ReadOnly: !writable, NoSync: d.Staging.NoSync})
		return err
	})
	if err != nil {
		return err
	}
	defer db.Close()
	return use(db)
}

func openBolt(file *os.File, options bolt.Options) (*bolt.DB, error) {
	options.OpenFile = func(string, int, os.FileMode) (*os.File, error) { return file, nil }
	options.NoGrowSync, options.NoStatistics = options.NoSync, true
	db, err := bolt.Open(file.Name(), FileMode, &options)
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", file.Name(), err)
	}
	return db, nil
}

// lock opens the file and waits for its lock, of the kind that bbolt takes. bbolt
// itself would poll every 50 ms, and would go on with a file that was replaced
// while it waited, so that its commit was lost.
func (d *Database) lock(writable bool) (*os.File, error) {
	flag, how := os.O_RDONLY, syscall.LOCK_SH
	if writable {
		flag, how = os.O_RDWR, syscall.LOCK_EX
	}
	d.waiting.Lock()
	defer d.waiting.Unlock()
	// The turnstile is for fairness only, so a disk that refuses it does no harm.
	if turnstile, err := os.Open(d.Turnstile); err == nil {
		defer unlockAndClose(turnstile)
		_ = flock(turnstile, syscall.LOCK_EX)
	}
	for {
		file, err := os.OpenFile(d.Path, flag, 0)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s: %w", d.Path, ErrNoDatabase)
		}
		if err != nil {
			return nil, err
		}
		lockErr := flock(file, how)
		locked, statErr := file.Stat()
		if err := errors.Join(lockErr, statErr); err != nil {
			file.Close()
			return nil, err
		}
		if current, err := os.Stat(d.Path); err == nil && os.SameFile(locked, current) {
			return file, nil
		}
		unlockAndClose(file)
	}
}
