package temporal

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	workflowpb "go.temporal.io/api/workflow/v1"

	"opera/executor"
)

const (
	// longOutage and longSilence are when Temporal and a worker count as away.
	longOutage  = 2 * beat
	longSilence = 4 * beat
	// timeToStop is what a worker gets, after its grace, to end the operation.
	timeToStop = 2 * beat
	// longestWait is how long an operation waits on a queue that no worker serves.
	longestWait = 10 * time.Minute
)

// A vigil is what a follower has seen of its workflow, in one look each beat.
type vigil struct {
	// These are counted in beats rather than read off a clock, so that an outage
	// or a suspended laptop is not held against the worker.
	silence, wait, outage time.Duration
	lastSign              signOfLife
}

// A signOfLife changes whenever a worker is heard from.
type signOfLife struct {
	heartbeat int64
	claimed   bool
}

// look tells the user what the operation is waiting for, and notices a lost worker.
func (f *follower) look() {
	ctx, cancel := context.WithTimeout(f.lifetime, beat)
	defer cancel()
	workflow, err := f.server.DescribeWorkflow(ctx, f.id, "")
	if is[*serviceerror.NotFound](err) {
		f.outage, f.silence = 0, f.silence+beat
		return
	} else if err != nil {
		f.silence = 0
		if f.outage += beat; f.outage == longOutage {
			f.warn("Temporal at %s does not answer; waiting for it, while the workers go on for up to %s", f.connection.Address, f.grace)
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
	f.handover.noteQueued()
	if f.isServed(f.handover.op.Host.Queue) {
		f.wait = 0
	} else if f.wait += beat; f.wait == beat {
		f.warn("waiting, since there is %s", f.noWorker())
	}
}

func (f *follower) noWorker() string {
	return fmt.Sprintf("no worker free on the queue %[1]q; start one with `opera worker --temporal %[2]s --queue %[1]s` and the same namespace and OPERA_WORKER_KEY %[3]s",
		f.handover.op.Host.Queue, f.connection.Address, f.connection.realm())
}

func (f *follower) lookAtWorker(ctx context.Context, activity *workflowpb.PendingActivityInfo) {
	f.wait = 0
	f.noteServed(f.handover.op.Host.Queue)
	if sign := (signOfLife{activity.GetLastHeartbeatTime().AsTime().UnixNano(), f.handover.isClaimed()}); sign != f.lastSign {
		f.lastSign, f.silence = sign, 0
		return
	}
	if f.silence += beat; f.silence >= longSilence && f.isOver(ctx) {
		// Temporal takes either this or a late result, never both. The next look tries again.
		_ = f.server.CompleteActivityByID(ctx, f.connection.namespace(), f.id, "", activityName, nil, failure(silent))
	}
}

// isOver reports whether a silent worker cannot be running the operation: it
// never got it, or it has died, or it is cut off and has stopped it by now.
func (f *follower) isOver(ctx context.Context) bool {
	if f.handover.withdraw() {
		return true
	}
	// An earlier coordinator may have granted another grace than this one would.
	granted, err := f.storedTicket(ctx)
	if err != nil {
		return false
	}
	if f.silence == longSilence {
		f.warn("%s is silent; it has %s in all to come back, and then the operation is interrupted", f.handover.workerName(), granted.Grace)
	}
	return f.silence >= granted.Grace+timeToStop
}

func (f *follower) warn(format string, args ...any) {
	f.handover.say(executor.WarningLine, fmt.Sprintf(format, args...))
}
