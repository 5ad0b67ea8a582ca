// Package deadline bounds the processor time of one goroutine's work. Time in
// which it waits does not count, so a busy machine refuses no more than an idle one.
package deadline

import (
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// checkEvery is how often the clock is read.
const checkEvery = 50 * time.Millisecond

// A Deadline belongs to the goroutine that started it.
type Deadline struct {
	// left is what remained of limit when the thread's clock showed checked.
	limit, left, checked time.Duration
	// due spares Passed a look at the clock.
	due   atomic.Bool
	timer *time.Timer
}

// Start allows the calling goroutine so much time. It must call Stop.
func Start(limit time.Duration) *Deadline {
	runtime.LockOSThread() // Only a thread has a clock of its own.
	d := &Deadline{checked: threadTime(), limit: limit, left: limit}
	d.timer = time.AfterFunc(min(limit, checkEvery), func() { d.due.Store(true) })
	return d
}

// Extend allows more time.
func (d *Deadline) Extend(more time.Duration) { d.limit, d.left = d.limit+more, d.left+more }

// Refund gives back time for progress that has been made, but never more than has been
// used. So long work may go on, while work that gets nowhere ends after the limit.
func (d *Deadline) Refund(earned time.Duration) {
	if d != nil && d.left > 0 {
		d.left += earned
	}
}

// Limit returns all the time that is allowed, for a message.
func (d *Deadline) Limit() time.Duration { return d.limit.Round(100 * time.Millisecond) }

// Passed tells whether the time is used up, and is cheap enough for any loop. A
// nil Deadline never passes.
func (d *Deadline) Passed() bool { return d != nil && d.due.Load() && d.usedUp() }

func (d *Deadline) usedUp() bool {
	now := threadTime()
	if d.left, d.checked = min(d.left-(now-d.checked), d.limit), now; d.left > 0 {
		d.due.Store(false)
		d.timer.Reset(min(d.left, checkEvery))
	}
	return d.left <= 0
}

// Stop ends the measuring.
func (d *Deadline) Stop() {
	d.timer.Stop()
	runtime.UnlockOSThread()
}

func threadTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // Only an unknown clock fails.
	return time.Duration(now.Nano())
}
