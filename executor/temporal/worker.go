package temporal

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"opera/executor"
)

// WorkerOptions configures a Worker.
type WorkerOptions struct {
	// Queue is DefaultQueue if empty.
	Queue string
	// Machine is the same for workers that have the same files. It is the host's name if empty.
	Machine string
	// Slots is how many operations run at once.
	Slots int
	// Executor runs them.
	Executor executor.Executor
	// CacheDir keeps the files that operations brought, up to CacheBytes.
	CacheDir   string
	CacheBytes int64
	// Report is told what the worker does, in words that hold no input or result.
	Report func(text string)
}

// A Worker runs the operations of one queue.
type Worker struct {
	options WorkerOptions
	name    string
	key     Key
	server  client.Client
	poller  worker.Worker
	cache   *cache
	// lifetime ends when running operations are to be stopped.
	lifetime context.Context
	failed   chan error
}

// StartWorker connects and begins to take operations. Cancelling ctx interrupts them.
func StartWorker(ctx context.Context, connection Connection, options WorkerOptions) (*Worker, error) {
	cache, err := openCache(options.CacheDir, options.CacheBytes)
	if err != nil {
		return nil, err
	}
	server, err := connection.dial()
	if err != nil {
		return nil, err
	}
	host, _ := os.Hostname() // without one, all such workers count as one machine
	options.Machine = cmp.Or(options.Machine, host, "unnamed")
	w := &Worker{
		options: options, name: fmt.Sprintf("%s (pid %d)", host, os.Getpid()), key: connection.Key,
		server: server, cache: cache, lifetime: ctx, failed: make(chan error, 1),
	}
	w.poller = worker.New(server, w.key.queue(cmp.Or(options.Queue, DefaultQueue)), worker.Options{
		DisableWorkflowWorker:              true,
		MaxConcurrentActivityExecutionSize: options.Slots,
		WorkerStopTimeout:                  lifespan,
		OnFatalError:                       func(err error) { w.failed <- err },
	})
	w.poller.RegisterActivityWithOptions(w.runActivity, activity.RegisterOptions{Name: activityName})
	if err := w.poller.Start(); err != nil {
		server.Close()
		return nil, fmt.Errorf("cannot use Temporal at %s: %w", connection.Address, err)
	}
	return w, nil
}

// Failed yields the error with which Temporal has turned the worker away for
// good. An outage is none.
func (w *Worker) Failed() <-chan error { return w.failed }

// Close takes no more operations, waits until those running have ended and
// their results are handed in, and disconnects.
func (w *Worker) Close() {
	w.poller.Stop()
	w.server.Close()
}

func (w *Worker) runActivity(ctx context.Context, sealedTicket []byte) ([]byte, error) {
	info := activity.GetInfo(ctx)
	id := info.WorkflowExecution.ID
	a := &assignment{Worker: w, id: id, token: info.TaskToken, seal: w.key.sealFor(id), claim: rand.Text()}
	if a.seal.open(ticketLabel, sealedTicket, &a.ticket) != nil {
		w.options.Report(fmt.Sprintf("refused the workflow %q, which was not sealed with this worker's key", id))
		return nil, failure(refused)
	}
	a.run()
	// The assignment has handed in its own result, with more patience than the SDK has.
	return nil, activity.ErrResultPending
}
