package state

import (
	"context"
	"errors"
	"fmt"

	"opera/internal/diag"
	"opera/internal/disk"
)

// A Holder says who holds the lock.
type Holder = disk.Holder

// A LockedError says that another run holds the lock.
type LockedError struct {
	Holder Holder
}

func (e *LockedError) Error() string {
	return fmt.Sprintf("the deployment is locked: %s", e.Holder)
}

// Unwrap gives the error its kind and its remedies.
func (e *LockedError) Unwrap() error {
	return diag.Errorf(diag.Locked, "%s", e.Error()).With(diag.Wait, diag.SeeStatus)
}

// Holder returns who holds the lock, or nil if nobody does.
func (s *Store) Holder() (*Holder, error) { return disk.Lock(s.path()).Holder() }

func (s *Store) acquire(ctx context.Context, holder Holder, wait bool) (*disk.Hold, error) {
	hold, err := disk.Lock(s.path()).Acquire(ctx, holder, wait)
	if held, ok := errors.AsType[*disk.HeldError](err); ok {
		return nil, &LockedError{held.Holder}
	}
	return hold, err
}
