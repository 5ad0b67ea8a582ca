package temporal

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"

	"opera/executor"
)

const stoppedEarly = "stopped before it began"

// A follower sees one workflow through, from its start to its outcome.
type follower struct {
	*Executor
	id       string
	seal     seal
	handover *handover
	vigil
}

func (f *follower) follow(ctx context.Context) outcome {
	cancelled, drain := ctx.Done(), executor.Drain(ctx)
	if (isClosed(cancelled) || isClosed(drain)) && f.handover.withdraw() {
		return f.interrupted(stoppedEarly)
	}
	awaiting, stop := context.WithCancel(f.lifetime)
	defer stop()
	ended := make(chan outcome, 1)
	go func() { ended <- f.await(awaiting) }()
	ticks := time.NewTicker(beat)
	defer ticks.Stop()
	for stopping := false; ; {
		select {
		case o := <-ended:
			return o
		case <-cancelled:
			cancelled = nil
		case <-drain:
			drain = nil
		case <-ticks.C:
			f.look()
		}
		if !stopping && (isClosed(executor.Drain(ctx)) && f.handover.withdraw() || ctx.Err() != nil) {
			stopping = true
			f.handover.withdraw()
			go f.cancel(awaiting)
		}
		switch {
		case stopping && (f.outage >= longOutage || f.silence >= longSilence):
			return f.abandon()
		case f.wait >= longestWait && f.handover.withdraw():
			_ = f.server.CancelWorkflow(awaiting, f.id, "") // only tidiness: it is handed to nobody now
			return outcome{Result: executor.Refused(fmt.Errorf("after %s there is still %s", longestWait, f.noWorker()))}
		}
	}
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// await returns when the workflow has ended, through any outage.
func (f *follower) await(ctx context.Context) outcome {
	var o outcome
	err := insist(ctx, f.join)
	if err == nil {
		err = insist(ctx, func(ctx context.Context) (err error) {
			o, err = f.collect(ctx)
			return err
		})
	} else if !f.handover.op.Continues {
		return f.interrupted(fmt.Sprintf("Temporal did not take the operation: %v", err))
	}
	switch {
	case err == nil:
		return o
	case is[*serviceerror.NotFound](err):
		return f.outwait(ctx)
	case sdk.IsCanceledError(err):
		return f.interrupted(stoppedEarly)
	case is[*sdk.ActivityError](err):
		o = f.interrupted(f.handover.workerName() + " stopped answering, so how far it got is not known; it was not tried again")
		// An overloaded Temporal can lose a task on its way to a worker, which has then never seen the operation.
		o.Returned = o.Result.Failure.Untouched
		return o
	}
	return f.interrupted(fmt.Sprintf("its result was lost in Temporal: %v", err))
}

func (f *follower) interrupted(message string) outcome {
	failure := &executor.Failure{Cause: executor.Interrupted, Message: message, Untouched: f.handover.withdraw()}
	return outcome{Result: executor.Result{Failure: failure}}
}

// abandon gives up on an operation that cannot be told to stop.
func (f *follower) abandon() outcome {
	if f.handover.withdraw() {
		return f.interrupted(stoppedEarly)
	}
	o := f.interrupted(f.handover.workerName() + " cannot be reached, so it may still be running there; the next run will wait for it")
	o.Result.Failure.Unsettled = true
	return o
}

// outwait gives up on an operation of which Temporal knows nothing. A worker
// that has it stops it with its next heartbeat or, if cut off, after its grace.
func (f *follower) outwait(ctx context.Context) outcome {
	if !f.handover.withdraw() {
		f.warn("Temporal has no record of the operation; waiting %s, until any worker has stopped it", f.grace)
		pause(ctx, f.grace+timeToStop)
	}
	return f.interrupted("Temporal has no record of it, so how far it got is not known; it was not tried again")
}

// join starts the workflow or takes over from the coordinator that did. An attempt
// that Continues is never started: Temporal may have lost it after it ran.
func (f *follower) join(ctx context.Context) error {
	if !f.handover.op.Continues {
		terms := ticket{Queue: f.handover.op.Host.Queue, Machine: f.handover.op.Machine, Grace: f.grace}
		_, err := f.server.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
			ID: f.id, TaskQueue: f.desk, WorkflowExecutionTimeout: lifespan, EnableEagerStart: true,
			WorkflowIDReusePolicy:                    enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
			WorkflowExecutionErrorWhenAlreadyStarted: true,
		}, workflowName, f.seal.close(ticketLabel, terms))
		if !is[*serviceerror.WorkflowExecutionAlreadyStarted](err) {
			return err
		}
	}
	existing, err := f.server.DescribeWorkflow(ctx, f.id, "")
	if err != nil {
		return err
	}
	f.handover.say(executor.NoteLine, "attached to the operation that an earlier run began")
	if existing.Status != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return nil
	}
	return f.attend(existing.TaskQueueName)
}

// cancel asks the worker to stop, which it learns from its next heartbeat.
func (f *follower) cancel(ctx context.Context) {
	// It also fails while the workflow has yet to be started.
	for f.server.CancelWorkflow(ctx, f.id, "") != nil {
		if !pause(ctx, retryPause) {
			return
		}
	}
}
