package disk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// lockPoll is how often one who waits tries again; a blocked flock cannot be cancelled.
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

// A HeldError says that another has the lock.
type HeldError struct {
	Holder Holder
}

func (e *HeldError) Error() string { return "locked: " + e.Holder.String() }

// The files of a Lock.
const (
	LockName   = "lock"
	HolderName = "holder"
)

// A Lock admits one holder to the folder that it names, and ends with the process.
//
// It is two kernel locks. All compete for the first. The winner then takes the
// second, on the file that names it; only that one is probed, so a probe can
// delay a newcomer for an instant but never turn it away.
type Lock string

// A Hold is a Lock that was taken.
type Hold struct {
	exclusive, named *os.File
}

func (l Lock) path(name string) string { return filepath.Join(string(l), name) }

// Holder returns who holds the lock, or nil if nobody does.
func (l Lock) Holder() (*Holder, error) {
	file, err := os.Open(l.path(HolderName))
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

// Acquire takes the lock, or fails with a *HeldError unless wait is set. It fills
// in the holder's PID, Host and Since where they are zero.
func (l Lock) Acquire(ctx context.Context, holder Holder, wait bool) (*Hold, error) {
	exclusive, err := os.OpenFile(l.path(LockName), os.O_RDWR|os.O_CREATE, FileMode)
	if err != nil {
		return nil, err
	}
	if err := l.compete(ctx, exclusive, wait); err != nil {
		exclusive.Close()
		return nil, err
	}
	named, err := l.announce(holder)
	if err != nil {
		unlockAndClose(exclusive)
		return nil, err
	}
	return &Hold{exclusive, named}, nil
}

func (l Lock) compete(ctx context.Context, file *os.File, wait bool) error {
	// A winner needs an instant to name itself.
	patience := time.Now().Add(time.Second)
	for {
		if err := flock(file, syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
		if !wait {
			switch holder, err := l.Holder(); {
			case err != nil:
				return err
			case holder != nil:
				return &HeldError{*holder}
			case time.Now().After(patience):
				return &HeldError{}
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(lockPoll):
		}
	}
}

func (l Lock) announce(holder Holder) (*os.File, error) {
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
	file, err := os.OpenFile(l.path(HolderName), os.O_RDWR|os.O_CREATE, FileMode)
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

// Release gives the lock up. A nil Hold has none.
func (h *Hold) Release() {
	if h != nil {
		unlockAndClose(h.named)
		unlockAndClose(h.exclusive)
	}
}

// Exclusively waits for the lock on the file at path, and runs do under it.
func Exclusively(path string, do func() error) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, FileMode)
	if err != nil {
		return err
	}
	defer unlockAndClose(file)
	if err := flock(file, syscall.LOCK_EX); err != nil {
		return err
	}
	return do()
}

// flock takes or drops a kernel lock, which belongs to this open file alone.
func flock(file *os.File, how int) error {
	for {
		if err := syscall.Flock(int(file.Fd()), how); !errors.Is(err, syscall.EINTR) {
			return os.NewSyscallError("flock", err)
		}
	}
}

// unlockAndClose drops the lock first, since a child between fork and exec
// still shares the open file. Closing drops it in any case.
func unlockAndClose(file *os.File) {
	_ = flock(file, syscall.LOCK_UN)
	file.Close()
}
