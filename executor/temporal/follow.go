package temporal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"

	"opera/executor"
)

const (
	// longestSilence is how long a worker may miss its heartbeats while Temporal answers.
	longestSilence = 8 * beat
	// longestWait is how long an operation waits on a queue that no worker serves.
	longestWait = 10 * time.Minute
)

// A follower sees one workflow through, from its start to its outcome.
type follower struct {
	*Executor
	id       string
	seal     seal
	handover *handover

	// These are counted in beats rather than read off a clock, so that an outage
	// or a suspended laptop is not held against the worker.
	silence, wait, outage time.Duration
	lastHeartbeat         time.Time
}

func (f *follower) follow(ctx context.Context) outcome {
	if ctx.Err() != nil && f.handover.op.Continues == "" {
		return f.interrupted("stopped before it began")
	}
	awaiting, stop := context.WithCancel(f.lifetime)
	defer stop()
	ended := make(chan outcome, 1)
	go func() { ended <- f.await(awaiting) }()
	ticks := time.NewTicker(beat)
	defer ticks.Stop()
	for cancelled := ctx.Done(); ; {
		select {
		case o := <-ended:
			return o
		case <-cancelled:
			cancelled = nil
			f.handover.withdraw()
			go f.cancel(awaiting)
		case <-ticks.C:
			f.look()
		}
		switch {
		case ctx.Err() != nil && f.outage > beat:
			return f.interrupted("Temporal cannot be reached to stop it, so it may still be running on its worker")
		case f.wait >= longestWait && !f.handover.withdraw():
			_ = f.server.CancelWorkflow(awaiting, f.id, "") // only tidiness: it is handed to nobody now
			return outcome{Result: executor.Refused(fmt.Errorf("after %s there is still %s", longestWait, f.noWorker()))}
		}
	}
}

// await returns when the workflow has ended, through any outage.
func (f *follower) await(ctx context.Context) outcome {
	if err := insist(ctx, f.start); err != nil {
		return f.interrupted(fmt.Sprintf("Temporal did not take the operation: %v", err))
	}
	var o outcome
	err := insist(ctx, func(ctx context.Context) (err error) {
		o, err = f.collect(ctx)
		return err
	})
	switch {
	case err == nil:
		return o
	case sdk.IsCanceledError(err):
		return f.interrupted("stopped before it began")
	case is[*sdk.ActivityError](err):
		o = f.interrupted(f.handover.workerName() + " stopped answering, so how far it got is not known; it was not tried again")
		// An overloaded Temporal can lose a task on its way to a worker, which has then never seen the operation.
		o.Returned = o.Result.Failure.Untouched
		return o
	}
	return f.interrupted(fmt.Sprintf("its result was lost in Temporal: %v", err))
}

func (f *follower) interrupted(message string) outcome {
	untouched := !f.handover.withdraw() && f.handover.op.Continues == ""
	return outcome{Result: executor.Result{Failure: &executor.Failure{Cause: executor.Interrupted, Message: message, Untouched: untouched}}}
}

// start starts the workflow or, if it exists, takes over from the coordinator that did.
func (f *follower) start(ctx context.Context) error {
	_, err := f.server.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: f.id, TaskQueue: f.desk, WorkflowExecutionTimeout: lifespan, EnableEagerStart: true,
		WorkflowIDReusePolicy:                    enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
		WorkflowExecutionErrorWhenAlreadyStarted: true,
	}, workflowName, f.seal.close(ticketLabel, ticket{Queue: f.handover.op.Host.Queue}))
	if !is[*serviceerror.WorkflowExecutionAlreadyStarted](err) {
		return err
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

// look tells the user what the operation is waiting for, and notices a dead worker.
func (f *follower) look() {
	ctx, cancel := context.WithTimeout(f.lifetime, beat)
	defer cancel()
	workflow, err := f.server.DescribeWorkflow(ctx, f.id, "")
	if err != nil {
		f.silence = 0
		if f.outage += beat; f.outage == 2*beat {
			f.handover.say(executor.WarningLine, fmt.Sprintf("Temporal at %s does not answer; waiting for it, while the workers go on", f.connection.Address))
		}
		return
	}
	f.outage = 0
	for _, activity := range workflow.RawResponse.GetPendingActivities() {
		if activity.GetState() == enums.PENDING_ACTIVITY_STATE_SCHEDULED {
			f.lookAtQueue()
		} else {
			f.lookAtWorker(ctx, activity)
		}
	}
}

func (f *follower) lookAtQueue() {
	if f.isServed(f.handover.op.Host.Queue) {
		f.wait = 0
	} else if f.wait += beat; f.wait == beat {
		f.handover.say(executor.WarningLine, "waiting, since there is "+f.noWorker())
	}
}

func (f *follower) noWorker() string {
	return fmt.Sprintf("no worker free on the queue %[1]q; start one with `opera worker --temporal %[2]s --queue %[1]s`, in the same namespace and with the same OPERA_WORKER_KEY",
		f.handover.op.Host.Queue, f.connection.Address)
}

func (f *follower) lookAtWorker(ctx context.Context, activity *workflowpb.PendingActivityInfo) {
	f.wait = 0
	f.noteServed(f.handover.op.Host.Queue)
	if heartbeat := activity.GetLastHeartbeatTime().AsTime(); !heartbeat.Equal(f.lastHeartbeat) {
		f.lastHeartbeat, f.silence = heartbeat, 0
	} else if f.silence += beat; f.silence >= longestSilence {
		// Temporal takes either this or a late result, never both. The next look tries again.
		_ = f.server.CompleteActivityByID(ctx, f.connection.namespace(), f.id, "", activityName, nil, failure(silent))
	}
}

// collect waits for the workflow's outcome and puts it together.
func (f *follower) collect(ctx context.Context) (outcome, error) {
	var sealed []byte
	if err := f.server.GetWorkflow(ctx, f.id, "").Get(ctx, &sealed); err != nil {
		return outcome{}, err
	}
	var last piece
	if err := f.seal.open(pieceLabel, sealed, &last); err != nil {
		return outcome{}, err
	}
	packed, err := f.signalledPieces(ctx, last.Index)
	if err != nil {
		return outcome{}, err
	}
	return unpack(append(packed, last.Data...))
}

// signalledPieces joins the first count pieces, passing over repeats and strangers' signals.
func (f *follower) signalledPieces(ctx context.Context, count int) (packed []byte, err error) {
	history := f.server.GetWorkflowHistory(ctx, f.id, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	for next := 0; next < count; {
		if !history.HasNext() {
			return nil, errors.New("a part of it is missing from the history")
		}
		event, err := history.Next()
		if err != nil {
			return nil, err
		}
		for _, payload := range event.GetWorkflowExecutionSignaledEventAttributes().GetInput().GetPayloads() {
			var p piece
			if f.seal.open(pieceLabel, payload.GetData(), &p) == nil && p.Index == next {
				packed = append(packed, p.Data...)
				next++
			}
		}
	}
	return packed, nil
}
