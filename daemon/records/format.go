package records

import (
	"fmt"
	"path/filepath"

	"opera/internal/disk"
)

// Format is the version of the data folder that this opera writes.
const Format = 2

const (
	meta      Table[int] = "meta"
	formatKey string     = "format"
)

// A Migration is one step towards a format. The daemon's are listed in daemon/migrate.go.
type Migration struct {
	To int
	// Changes names what the step changes in the data folder beside the records, for the backup.
	Changes []string
	// Run must be repeatable: after a crash, all the steps to a format run again.
	Run func() error
}

// Migrate brings the data folder to Format, with a backup before each format. Only
// the daemon that holds the folder may call it. Commands that run beside a daemon
// do not, so their tables must read the same in every format.
func (f *File) Migrate(steps []Migration) error {
	format := Format
	err := f.View(func(tx *Tx) error {
		if stored, found := meta.Get(tx, formatKey); found {
			format = stored
		}
		return nil
	})
	for ; err == nil && format < Format; format++ {
		if err = f.migrateFrom(format, steps); err != nil {
			err = fmt.Errorf("cannot bring the data folder %s to format %d: %w", f.dir, format+1, err)
		}
	}
	return err
}

func (f *File) migrateFrom(format int, steps []Migration) error {
	changed := []string{f.database.Path}
	var runs []func() error
	for _, step := range steps {
		if step.To != format+1 {
			continue
		}
		runs = append(runs, step.Run)
		for _, name := range step.Changes {
			changed = append(changed, f.path(name))
		}
	}
	if err := f.backUp(format, changed); err != nil {
		return err
	}
	for _, run := range runs {
		if err := run(); err != nil {
			return err
		}
	}
	return f.Update(func(tx *Tx) error {
		meta.Put(tx, formatKey, format+1)
		return nil
	})
}

// backUp keeps an earlier attempt's backup, since the folder may be half migrated by now.
func (f *File) backUp(format int, paths []string) error {
	backup := filepath.Join(f.path(backupsName), fmt.Sprintf("format-%d.tar", format))
	if disk.Exists(backup) {
		return nil
	}
	// The transaction holds the database still.
	return f.View(func(*Tx) error { return f.WriteSealed(backup, disk.Archive(f.dir, paths...)) })
}

func (f *File) checkFormat(tx *Tx) error {
	format, found := meta.Get(tx, formatKey)
	if format > Format {
		return fmt.Errorf("%s has format %d, and this opera reads format %d; use a newer opera", f.database.Path, format, Format)
	}
	if !found && tx.bolt.Writable() {
		meta.Put(tx, formatKey, Format)
	}
	return nil
}
