package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/serviceerror"
	sdk "go.temporal.io/sdk/temporal"

	"opera/executor"
)

// longestAbsence is how long a job waits for an answer from its coordinator.
const longestAbsence = 30 * time.Second

var (
	errNoCoordinator = errors.New("the coordinator does not answer")
	errCutOff        = errors.New("the worker cannot reach Temporal")
)

// A job is one operation on a worker, from the ticket to the result.
type job struct {
	*Worker
	id     string
	token  []byte
	seal   seal
	claim  string
	ticket ticket
}

func (j *job) run() {
	// An interrupted operation has a result too, so the activity outlasts the operation.
	activity, endActivity := context.WithCancel(context.Background())
	defer endActivity()
	operation, interrupt := context.WithCancelCause(j.lifetime)
	defer interrupt(nil)
	defer context.AfterFunc(j.lifetime, func() { time.AfterFunc(callTimeout, endActivity) })()
	go func() {
		defer endActivity()
		defer interrupt(nil)
		j.heartbeat(activity, interrupt)
	}()
	if err := j.handIn(activity, j.perform(operation)); err != nil {
		j.options.Report(fmt.Sprintf("the result of %s could not be handed in: %v", j.id, err))
	}
}

// heartbeat goes on for as long as Temporal may still want the result. The
// grace counts from when a heartbeat was sent, so it ends here before it does
// for the coordinator, which counts from when one arrived.
func (j *job) heartbeat(ctx context.Context, interrupt context.CancelCauseFunc) {
	cutOff := time.AfterFunc(j.ticket.grace(), func() { interrupt(errCutOff) })
	defer cutOff.Stop()
	for heard := time.Now(); time.Since(heard) < LongestOutage && pause(ctx, beat); {
		sent := time.Now()
		call, cancel := context.WithTimeout(ctx, 2*beat)
		err := j.server.RecordActivityHeartbeat(call, j.token)
		cancel()
		switch {
		case is[*serviceerror.NotFound](err):
			return
		case sdk.IsCanceledError(err):
			interrupt(nil)
			heard = sent
		case err == nil:
			heard = sent
			cutOff.Reset(j.ticket.grace() - time.Since(sent))
		}
	}
}

func (j *job) perform(ctx context.Context) (o outcome) {
	defer func() {
		if fault := recover(); fault != nil {
			o.Result.Failure = &executor.Failure{Cause: executor.Failed, Message: fmt.Sprint("internal error on the worker: ", fault)}
		}
	}()
	op, files, err := j.fetch(ctx)
	if errors.Is(err, errNoCoordinator) || err != nil && ctx.Err() != nil {
		j.options.Report(fmt.Sprintf("gave %s back without beginning it: %v", j.id, err))
		return outcome{Returned: true}
	} else if err != nil {
		return outcome{Result: executor.Refused(fmt.Errorf("the worker %s cannot begin: %w", j.name, err))}
	}
	defer j.cache.release(files)

	title, started := fmt.Sprintf("%s on %s (%s)", cmp.Or(op.Title, op.Primary), op.Host.Address, j.id), time.Now()
	j.options.Report("running " + title)
	log := startOutbox(ctx, func(ctx context.Context, batch logBatch) error {
		_, err := j.ask(ctx, request{Log: &batch})
		return err
	})
	o.Result = j.options.Executor.Run(ctx, op, files, log.add)
	end := "finished"
	if failure := o.Result.Failure; failure != nil {
		if end = string(failure.Cause); failure.Cause == executor.Interrupted {
			failure.Message += j.whyStopped(ctx)
		}
	}
	j.options.Report(fmt.Sprintf("%s after %.1fs: %s", end, time.Since(started).Seconds(), title))
	o.Log = log.finish(ctx)
	return o
}

// whyStopped adds a reason that the coordinator does not know.
func (j *job) whyStopped(operation context.Context) string {
	switch {
	case errors.Is(context.Cause(operation), errCutOff):
		return fmt.Sprintf(", since the worker %s could not reach Temporal for %s (see --temporal-grace)", j.name, j.ticket.grace())
	case j.lifetime.Err() != nil:
		return fmt.Sprintf(", since the worker %s was told to stop", j.name)
	}
	return ""
}

// ask puts a request to the coordinator, and waits a while for one that is away.
func (j *job) ask(ctx context.Context, r request) (answer reply, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, longestAbsence, errNoCoordinator)
	defer cancel()
	r.Claim, r.Worker = j.claim, j.name
	sealedRequest := j.seal.close(requestLabel, r)
	for {
		var sealedReply []byte
		value, err := j.server.QueryWorkflow(ctx, j.id, "", queryName, sealedRequest)
		if err == nil && value.Get(&sealedReply) == nil && j.seal.open(replyLabel(sealedRequest), sealedReply, &answer) == nil {
			break
		}
		if !pause(ctx, retryPause) {
			return answer, context.Cause(ctx)
		}
	}
	if answer.Refusal != "" {
		return answer, errors.New(answer.Refusal)
	}
	return answer, nil
}

// handIn completes the activity, through any outage.
func (j *job) handIn(ctx context.Context, o outcome) error {
	pieces, err := o.pieces()
	if err != nil {
		return err
	}
	for _, p := range pieces {
		sealed := j.seal.close(pieceLabel, p)
		err := insist(ctx, func(ctx context.Context) error {
			if p.Index < len(pieces)-1 {
				return j.server.SignalWorkflow(ctx, j.id, "", signalName, sealed)
			}
			return j.server.CompleteActivity(ctx, j.token, sealed, nil)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
