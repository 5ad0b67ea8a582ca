package disk

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"
)

func createBucket(name string) func(*bolt.Tx) error {
	return func(tx *bolt.Tx) error {
		_, err := tx.CreateBucket([]byte(name))
		return err
	}
}

func TestAnUpdateThatWaitsForAReplacedFileGoesToTheNewOne(t *testing.T) {
	dir := t.TempDir()
	open := func() *Database {
		return &Database{Path: filepath.Join(dir, "db"), Staging: Staging{Dir: dir}, Turnstile: dir, Damaged: fmt.Errorf}
	}
	d, updated := open(), make(chan error)
	if err := d.Update(createBucket("early")); !errors.Is(err, ErrNoDatabase) {
		t.Fatalf("got %v", err)
	}
	err := errors.Join(d.Replace(createBucket("old")), d.View(func(*bolt.Tx) error {
		go func() { updated <- open().Update(createBucket("late")) }()
		time.Sleep(50 * time.Millisecond) // for it to open the old file
		return d.Replace(createBucket("new"))
	}), <-updated, d.View(func(tx *bolt.Tx) error {
		if tx.Bucket([]byte("new")) == nil || tx.Bucket([]byte("late")) == nil {
			return errors.New("a bucket was lost")
		}
		return nil
	}))
	if err != nil {
		t.Fatal(err)
	}
}
