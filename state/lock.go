package state

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// lockPoll is how often a waiting run tries again; a blocked flock cannot be cancelled.
const lockPoll = 25 * time.Millisecond

// A Holder says who holds the lock.
type Holder struct {
	Command string    `json:"command"`
	By      string    `json:"by,omitempty"`
	PID     int       `json:"pid"`
	Host    string    `json:"host"`
	Since   time.Time `json:"since"`
}

func (h Holder) String() string {
	if h.Command == "" {
		return "another run"
	}
	by := ""
	if h.By != "" {
		by = " by " + h.By
	}
	return fmt.Sprintf("%s%s (process %d on %s) since %s", h.Command, by, h.PID, h.Host, h.Since.Local().Format("2006-01-02 15:04:05 MST"))
}

// A LockedError says that another run holds the lock.
type LockedError struct {
	Holder Holder
}

func (e *LockedError) Error() string {
	return fmt.Sprintf("the deployment is locked: %s", e.Holder)
}

// A runLock is two kernel locks. Runs compete for the first. The winner then
// takes the second, on the file that names it; only that one is probed, so a
// probe can delay a run for an instant but never turn it away.
type runLock struct {
	exclusive, named *os.File
}

// Holder returns who holds the lock, or nil if nobody does.
func (s *Store) Holder() (*Holder, error) {
	file, err := os.Open(s.path(holderName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer unlockAndClose(file)
	if err := flock(file, syscall.LOCK_SH|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, err
	}
	// The lock is held even if the name is being rewritten by the next holder.
	var holder Holder
	_ = json.NewDecoder(file).Decode(&holder)
	return &holder, nil
}

func (s *Store) acquire(ctx context.Context, holder Holder, wait bool) (*runLock, error) {
	exclusive, err := os.OpenFile(s.path(lockName), os.O_RDWR|os.O_CREATE, fileMode)
	if err != nil {
		return nil, err
	}
	if err := s.compete(ctx, exclusive, wait); err != nil {
		exclusive.Close()
		return nil, err
	}
	named, err := s.announce(holder)
	if err != nil {
		unlockAndClose(exclusive)
		return nil, err
	}
	return &runLock{exclusive, named}, nil
}

func (s *Store) compete(ctx context.Context, file *os.File, wait bool) error {
	// A winner needs an instant to name itself.
	patience := time.Now().Add(time.Second)
	for {
		if err := flock(file, syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
		if !wait {
			switch holder, err := s.Holder(); {
			case err != nil:
				return err
			case holder != nil:
				return &LockedError{*holder}
			case time.Now().After(patience):
				return &LockedError{}
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(lockPoll):
		}
	}
}

func (s *Store) announce(holder Holder) (*os.File, error) {
	if holder.PID == 0 {
		holder.PID = os.Getpid()
	}
	if holder.Host == "" {
		holder.Host, _ = os.Hostname()
	}
	if holder.Since.IsZero() {
		holder.Since = time.Now()
	}
	// Overwritten, not truncated: ext4 flushes a truncated file when it is closed.
	file, err := os.OpenFile(s.path(holderName), os.O_RDWR|os.O_CREATE, fileMode)
	if err != nil {
		return nil, err
	}
	if err = json.NewEncoder(file).Encode(holder); err == nil {
		err = flock(file, syscall.LOCK_EX)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func (l *runLock) release() {
	unlockAndClose(l.named)
	unlockAndClose(l.exclusive)
}
