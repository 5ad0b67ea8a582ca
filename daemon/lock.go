package daemon

import (
	"context"
	"errors"

	"opera/internal/diag"
	"opera/internal/disk"
)

// lockFolder admits one daemon at a time. The kernel lets go when it dies.
func lockFolder(ctx context.Context, dir, url string) (*disk.Hold, error) {
	hold, err := disk.Lock(dir).Acquire(ctx, disk.Holder{Command: "the daemon at " + url}, false)
	if held, ok := errors.AsType[*disk.HeldError](err); ok {
		return nil, diag.Errorf(diag.Locked, "%s is in use by %s; use that one, or give this one another --data", dir, held.Holder)
	}
	return hold, err
}
