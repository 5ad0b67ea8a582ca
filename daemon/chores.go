package daemon

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"

	"opera/daemon/schedule"
)

const sweepInterval = time.Hour

// startChores takes the schedules' turns and sweeps old records away, until stop is called.
func (d *Daemon) startChores(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var chores sync.WaitGroup
	if d.config.Personal == nil {
		chores.Go(func() { d.repeat(ctx, schedule.PollInterval, d.scheduler.TakeTurns) })
	}
	chores.Go(func() { d.repeat(ctx, sweepInterval, d.sweep) })
	return func() {
		cancel()
		chores.Wait()
	}
}

type chore func(ctx context.Context, now time.Time)

func (d *Daemon) repeat(ctx context.Context, rest time.Duration, do chore) {
	for {
		d.try(ctx, do)
		select {
		case <-ctx.Done():
			return
		case <-time.After(rest):
		}
	}
}

// try keeps a fault in a chore from ending the runs that are under way.
func (d *Daemon) try(ctx context.Context, do chore) {
	defer func() {
		if cause := recover(); cause != nil {
			d.config.Log.Error("a chore panicked", zap.Any("cause", cause), zap.Stack("stack"))
		}
	}()
	do(ctx, time.Now())
}

func (d *Daemon) sweep(ctx context.Context, now time.Time) {
	if err := errors.Join(d.parts.Queue.Sweep(now), d.parts.Fleet.Sweep(ctx, now), d.parts.Audit.Sweep(now)); err != nil {
		d.config.Log.Warn("old sources could not be swept away", zap.Error(err))
	}
}
