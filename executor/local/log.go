package local

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"opera/executor"
)

const (
	maxLogBytes = 64 << 20
	maxLogLines = 500_000
)

var (
	errLogFailed  = errors.New("stopped by a fault in opera's log; please report it")
	errLogTooLong = errors.New("stopped because it printed more than the limit of 64 MiB or 500,000 lines; send its output to a file")
)

// A boundedLog passes lines on one at a time, and stops a runaway operation.
type boundedLog struct {
	watch func(executor.Line)
	stop  context.CancelCauseFunc

	mu           sync.Mutex
	bytes, lines int
}

func (l *boundedLog) add(line executor.Line) {
	l.mu.Lock()
	defer l.mu.Unlock()
	// Lines come from goroutines of their own, where a panic would end a daemon.
	defer func() {
		if fault := recover(); fault != nil {
			l.stop(fmt.Errorf("%w: %v", errLogFailed, fault))
		}
	}()
	l.bytes += len(line.Text)
	l.lines++
	if l.bytes > maxLogBytes || l.lines > maxLogLines {
		l.stop(errLogTooLong)
	} else if l.watch != nil {
		l.watch(line)
	}
}
