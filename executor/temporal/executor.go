package temporal

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"opera/executor"
	"opera/internal/disk"
)

// An Executor implements executor.Executor. One can serve many deployments.
type Executor struct {
	connection Connection
	server     client.Client
	grace      time.Duration
	// desk is the task queue of the workflows that this process starts. It is
	// its own, so that a worker's query reaches the process that has the files.
	desk string

	lifetime context.Context
	end      context.CancelFunc

	desksMu sync.Mutex
	desks   map[string]worker.Worker

	// handovers holds a *handover for the ID of each workflow that is being followed.
	handovers sync.Map
	// lastServed holds, for each queue, the time.Time at which a worker was last seen at work.
	lastServed sync.Map
}

// Connect returns an Executor that sends operations to workers. Each may go on
// for grace while its worker is out of touch, and is then interrupted.
func Connect(connection Connection, grace time.Duration) (*Executor, error) {
	server, err := connection.dial()
	if err != nil {
		return nil, err
	}
	e := &Executor{connection: connection, server: server, grace: grace, desk: connection.Key.alias("desk", rand.Text()), desks: map[string]worker.Worker{}}
	e.lifetime, e.end = context.WithCancel(context.Background())
	if err := e.attend(e.desk); err != nil {
		e.Close()
		return nil, fmt.Errorf("cannot use Temporal at %s: %w", connection.Address, err)
	}
	return e, nil
}

// Close disconnects. Like the death of the process, it leaves operations running.
func (e *Executor) Close() {
	e.end()
	e.server.Close() // first, or the desks would wait to take leave of a server that is down
	e.desksMu.Lock()
	defer e.desksMu.Unlock()
	for name, desk := range e.desks {
		desk.Stop()
		delete(e.desks, name)
	}
}

// Place implements executor.Remote.
func (e *Executor) Place() string { return e.connection.String() }

// Reaches implements executor.Remote. A server may have several addresses, so those are not compared.
func (e *Executor) Reaches(place string) bool {
	return strings.HasSuffix(place, e.connection.realm())
}

// attend runs the workflows of a desk: this process's, or a dead coordinator's.
func (e *Executor) attend(name string) error {
	e.desksMu.Lock()
	defer e.desksMu.Unlock()
	if e.desks[name] != nil || e.lifetime.Err() != nil {
		return nil
	}
	desk := worker.New(e.server, name, worker.Options{
		LocalActivityWorkerOnly:          true,
		MaxConcurrentWorkflowTaskPollers: 4,
		// The next coordinator waits this long for each workflow that it attaches to.
		StickyScheduleToStartTimeout: beat,
		// Answering a query may wait for the disk.
		DeadlockDetectionTimeout: time.Minute,
	})
	desk.RegisterWorkflowWithOptions(e.operationWorkflow, workflow.RegisterOptions{Name: workflowName})
	if err := desk.Start(); err != nil {
		return err
	}
	e.desks[name] = desk
	return nil
}

// Run implements executor.Executor.
func (e *Executor) Run(ctx context.Context, op executor.Operation, contents executor.Contents, watch func(executor.Line)) executor.Result {
	op.Host.Queue = cmp.Or(op.Host.Queue, DefaultQueue)
	// One without an ID, such as a syntax check, must not find another's result.
	attempt := cmp.Or(op.ID, rand.Text())
	// An operation that was returned without having begun gets a new workflow.
	// A later coordinator walks through the same rounds, and so finds the last.
	started, warned := time.Now(), false
	if op.Folder.Path != "" {
		var err error
		if op.Folder.Packed, err = pack(disk.Folder(op.Folder.Path)); err != nil {
			return executor.Refused(fmt.Errorf("the node's folder cannot be sent to a worker: %w", err))
		}
	}
	for round := 0; ; round++ {
		id := e.connection.Key.alias("operation", fmt.Sprint(attempt, " ", round))
		o := e.runRound(ctx, id, op, contents, watch)
		if o.Folder != nil && op.Folder.Path != "" {
			o.Result.LoseFolder(disk.Folder(op.Folder.Path).Unpack(o.Folder.Packed))
		}
		if !o.Returned {
			return o.Result
		}
		if !o.Elsewhere || op.Continues {
			continue
		}
		waited := time.Since(started)
		if waited >= longestWait {
			return executor.Refused(fmt.Errorf("after %s there is still %s", longestWait, noWorkerOn(op.Machine)))
		}
		if waited >= 2*beat && !warned {
			warned = true
			watch(executor.Line{Kind: executor.WarningLine, Text: "waiting, since there is " + noWorkerOn(op.Machine)})
		}
		pause(ctx, min(waited/20, beat))
	}
}

func noWorkerOn(machine string) string {
	return fmt.Sprintf("no worker free on the machine %q, where this deployment's operations with no host have run and may have left files; "+
		"start one there, or add --relocate to go on with another machine", machine)
}

func (e *Executor) runRound(ctx context.Context, id string, op executor.Operation, contents executor.Contents, watch func(executor.Line)) outcome {
	h := &handover{op: op, contents: contents, watch: watch, inherited: op.Continues}
	e.handovers.Store(id, h)
	defer e.handovers.Delete(id)
	defer h.close()
	f := &follower{Executor: e, id: id, seal: e.connection.Key.sealFor(id), handover: h}
	o := f.follow(ctx)
	h.show(o.Log)
	return o
}

// answer serves a query of the workflow with that ID.
func (e *Executor) answer(id string, sealedRequest []byte) ([]byte, error) {
	seal := e.connection.Key.sealFor(id)
	var r request
	followed, _ := e.handovers.Load(id)
	h, ok := followed.(*handover)
	if !ok || seal.open(requestLabel, sealedRequest, &r) != nil || !h.admit(r) {
		return nil, failure(refused)
	}
	e.noteServed(h.op.Host.Queue)
	return seal.close(replyLabel(sealedRequest), h.serve(r)), nil
}

func (e *Executor) noteServed(queue string) { e.lastServed.Store(queue, time.Now()) }

// isServed tells a queue whose workers are busy from one that has none.
// Temporal's own list of pollers cannot: it keeps the dead, and drops the busy.
func (e *Executor) isServed(queue string) bool {
	last, ok := e.lastServed.Load(queue)
	return ok && time.Since(last.(time.Time)) < 2*beat
}
