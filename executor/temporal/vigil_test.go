package temporal

import (
	"context"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"opera/executor"
	"opera/executor/contracttest"
)

// A cable leads to the server, and lets nothing through while it is locked.
type cable struct{ sync.RWMutex }

// overCable returns the site as it is reached over a new cable.
func (s site) overCable() (site, *cable) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(s.t, err)
	s.t.Cleanup(func() { listener.Close() })
	c := &cable{}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("tcp", server.Address); err == nil {
				go c.carry(near, far)
				go c.carry(far, near)
			}
		}
	}()
	s.Address = listener.Addr().String()
	return s, c
}

func (c *cable) carry(to, from net.Conn) {
	defer to.Close()
	_, _ = io.Copy(cableWriter{c, to}, from)
}

type cableWriter struct {
	*cable
	to io.Writer
}

func (w cableWriter) Write(p []byte) (int, error) {
	w.RLock()
	defer w.RUnlock()
	return w.to.Write(p)
}

// An endless operation runs until it is stopped, or let through its gate.
type endless struct {
	gate          chan struct{}
	runs, running atomic.Int32
}

func (e *endless) Run(ctx context.Context, _ executor.Operation, _ executor.Contents, _ func(executor.Line)) executor.Result {
	e.runs.Add(1)
	e.running.Add(1)
	defer e.running.Add(-1)
	if awaitGate(ctx, e.gate); ctx.Err() != nil {
		return executor.Result{Failure: &executor.Failure{Cause: executor.Interrupted, Message: "stopped"}}
	}
	return executor.Result{}
}

func (e *endless) awaitBeginning(t *testing.T) {
	contracttest.Eventually(t, "the operation has begun", func() bool { return e.runs.Load() > 0 })
}

func TestAWorkerThatIsCutOffHasStoppedBeforeItsOperationIsInterrupted(t *testing.T) {
	s, sample, op := newSite(t), newSample(), &endless{}
	remote, cable := s.overCable()
	remote.worker(WorkerOptions{Executor: op})
	s.grace = 12 * time.Second
	first := s.coordinator()
	startRun(t.Context(), first, sample)
	op.awaitBeginning(t)
	first.Close()

	// The next coordinator must go by the grace that the worker was given.
	s.grace, sample.Continues = time.Second, true
	cable.Lock()
	defer cable.Unlock()
	r := startRun(t.Context(), s.coordinator(), sample)
	failure := (<-r.result).Failure
	if op.running.Load() != 0 || failure == nil || failure.Cause != executor.Interrupted || failure.Untouched || failure.Unsettled {
		t.Errorf("got %+v with %d still running", failure, op.running.Load())
	}
	if warnings := r.text(executor.WarningLine); !strings.Contains(warnings, "is silent; it has 12s") {
		t.Errorf("the user was told %q", warnings)
	}
}

func TestAWorkerThatComesBackAfterItsGraceSaysWhyItStopped(t *testing.T) {
	s, op := newSite(t), &endless{}
	s.grace = 10 * time.Second
	s, cable := s.overCable()
	s.worker(WorkerOptions{Executor: op})
	r := startRun(t.Context(), s.coordinator(), newSample())
	op.awaitBeginning(t)
	cable.Lock()
	contracttest.Eventually(t, "the operation is stopped", func() bool { return op.running.Load() == 0 })
	cable.Unlock()
	if failure := (<-r.result).Failure; failure == nil || !strings.Contains(failure.Message, "could not reach Temporal for 10s") {
		t.Errorf("got %+v", failure)
	}
}

func TestAnOperationThatCannotBeStoppedIsUnsettled(t *testing.T) {
	s, sample, op := newSite(t), newSample(), &endless{gate: make(chan struct{})}
	s.worker(WorkerOptions{Executor: op})
	remote, cable := s.overCable()
	ctx, cancel := context.WithCancel(t.Context())
	r := startRun(ctx, remote.coordinator(), sample)
	op.awaitBeginning(t)
	cable.Lock()
	defer cable.Unlock()
	cancel()
	if failure := (<-r.result).Failure; failure == nil || !failure.Unsettled || failure.Untouched {
		t.Errorf("got %+v", failure)
	}

	close(op.gate)
	sample.Continues = true
	if result := s.coordinator().Run(t.Context(), sample.Operation, sample, nil); result.Failure != nil || op.runs.Load() != 1 {
		t.Errorf("got %+v after %d runs", result.Failure, op.runs.Load())
	}
}

func TestADrainStopsOnlyWhatHasNotBegun(t *testing.T) {
	s, op, drain := newSite(t), &endless{gate: make(chan struct{})}, make(chan struct{})
	s.worker(WorkerOptions{Executor: op})
	e, ctx, unserved := s.coordinator(), executor.WithDrain(t.Context(), drain), newSample()
	unserved.Host.Queue = "dmz"
	begun, waiting := startRun(ctx, e, newSample()), startRun(ctx, e, unserved)
	op.awaitBeginning(t)
	contracttest.Eventually(t, "the other waits", func() bool { return waiting.text(executor.WarningLine) != "" })
	close(drain)
	if failure := (<-waiting.result).Failure; failure == nil || failure.Cause != executor.Interrupted || !failure.Untouched {
		t.Errorf("the waiting one ended in %+v", failure)
	}
	close(op.gate)
	if failure := (<-begun.result).Failure; failure != nil {
		t.Errorf("the running one ended in %+v", failure)
	}
}
