package main

import (
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

// echoWindow is the time within which a second signal is the first again:
// timeout(1) signals both its child and the whole process group.
const echoWindow = 50 * time.Millisecond

// A signalWatch keeps signals from ending the process in the middle of a run.
type signalWatch struct {
	interrupted atomic.Bool
}

// newSignalWatch lets the process outlive its terminal and its readers from now on.
func newSignalWatch() *signalWatch {
	// Caught rather than ignored, since playbooks would inherit the latter.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE)
	return &signalWatch{}
}

// onInterrupt calls first at the first Ctrl-C or SIGTERM and second at the next,
// until stop is called.
func (w *signalWatch) onInterrupt(first, second func()) (stop func()) {
	received := make(chan os.Signal, 2)
	signal.Notify(received, os.Interrupt, syscall.SIGTERM)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		var last time.Time
		steps := []func(){first, second}
		for range received {
			if len(steps) == 0 || time.Since(last) < echoWindow {
				continue
			}
			last = time.Now()
			w.interrupted.Store(true)
			steps[0]()
			steps = steps[1:]
		}
	}()
	return func() {
		signal.Stop(received)
		close(received)
		<-stopped
	}
}
