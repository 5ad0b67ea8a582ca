package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"go.temporal.io/api/serviceerror"
	sdk "go.temporal.io/sdk/temporal"

	"opera/executor"
)

// longestAbsence is how long an assignment waits for an answer from its coordinator.
const longestAbsence = 30 * time.Second

var (
	errNoCoordinator = errors.New("the coordinator does not answer")
	errCutOff        = errors.New("the worker cannot reach Temporal")
)

// An assignment is one operation on a worker, from the ticket to the result.
type assignment struct {
	*Worker
	id     string
	token  []byte
	seal   seal
	claim  string
	ticket ticket
	loan   *loan
}

func (a *assignment) run() {
	// An interrupted operation has a result too, so the activity outlasts the operation.
	activity, endActivity := context.WithCancel(context.Background())
	defer endActivity()
	operation, interrupt := context.WithCancelCause(a.lifetime)
	defer interrupt(nil)
	defer context.AfterFunc(a.lifetime, func() { time.AfterFunc(callTimeout, endActivity) })()
	go func() {
		defer endActivity()
		defer interrupt(nil)
		a.heartbeat(activity, interrupt)
	}()
	if err := a.handIn(activity, a.perform(operation)); err != nil {
		a.options.Report(fmt.Sprintf("the result of %s could not be handed in: %v", a.id, err))
	} else if a.loan != nil {
		os.Remove(a.loan.parcel)
	}
}

// heartbeat goes on for as long as Temporal may still want the result. The
// grace counts from when a heartbeat was sent, so it ends here before it does
// for the coordinator, which counts from when one arrived.
func (a *assignment) heartbeat(ctx context.Context, interrupt context.CancelCauseFunc) {
	cutOff := time.AfterFunc(a.ticket.Grace, func() { interrupt(errCutOff) })
	defer cutOff.Stop()
	for pause(ctx, beat) {
		sent := time.Now()
		call, cancel := context.WithTimeout(ctx, 2*beat)
		err := a.server.RecordActivityHeartbeat(call, a.token)
		cancel()
		switch {
		case is[*serviceerror.NotFound](err):
			return
		case sdk.IsCanceledError(err):
			interrupt(nil)
		case err == nil:
			cutOff.Reset(a.ticket.Grace - time.Since(sent))
		}
	}
}

func (a *assignment) perform(ctx context.Context) (o outcome) {
	defer func() {
		if fault := recover(); fault != nil {
			o.Result.Failure = &executor.Failure{Cause: executor.Failed, Message: fmt.Sprint("internal error on the worker: ", fault)}
		}
	}()
	if a.ticket.Machine != "" && a.ticket.Machine != a.options.Machine {
		return outcome{Returned: true, Elsewhere: true}
	}
	op, files, err := a.fetch(ctx)
	if errors.Is(err, errNoCoordinator) || err != nil && ctx.Err() != nil {
		a.options.Report(fmt.Sprintf("gave %s back without beginning it: %v", a.id, err))
		return outcome{Returned: true}
	} else if err != nil {
		return outcome{Result: executor.Refused(fmt.Errorf("the worker %s cannot begin: %w", a.name, err))}
	}
	defer a.cache.release(files)
	if a.loan, err = a.borrow(&op); err != nil {
		return outcome{Result: executor.Refused(fmt.Errorf("the worker %s cannot begin: %w", a.name, err))}
	}

	title, started := fmt.Sprintf("%s on %s (%s)", cmp.Or(op.Title, op.Primary), op.Host.Address, a.id), time.Now()
	a.options.Report("running " + title)
	log := startOutbox(ctx, func(ctx context.Context, batch logBatch) error {
		_, err := a.ask(ctx, request{Log: &batch})
		return err
	})
	if op.Host.Address == executor.LocalAddress {
		log.add(executor.Line{Kind: executor.MachineLine, Text: a.options.Machine})
	}
	op.Host.Queue = "" // it has arrived
	o.Result = a.options.Executor.Run(ctx, op, files, log.add)
	if a.loan != nil {
		o.Result.LoseFolder(a.loan.giveBack(&o))
	}
	end := "finished"
	if failure := o.Result.Failure; failure != nil {
		if end = string(failure.Cause); failure.Cause == executor.Interrupted {
			failure.Message += a.whyStopped(ctx)
		}
	}
	a.options.Report(fmt.Sprintf("%s after %.1fs: %s", end, time.Since(started).Seconds(), title))
	o.Log = log.finish(ctx)
	return o
}

// whyStopped adds a reason that the coordinator does not know.
func (a *assignment) whyStopped(operation context.Context) string {
	switch {
	case errors.Is(context.Cause(operation), errCutOff):
		return fmt.Sprintf(", since the worker %s could not reach Temporal for %s (see --temporal-grace)", a.name, a.ticket.Grace)
	case a.lifetime.Err() != nil:
		return fmt.Sprintf(", since the worker %s was told to stop", a.name)
	}
	return ""
}

// ask puts a request to the coordinator, and waits a while for one that is away.
func (a *assignment) ask(ctx context.Context, r request) (answer reply, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, longestAbsence, errNoCoordinator)
	defer cancel()
	r.Claim, r.Worker = a.claim, a.name
	sealedRequest := a.seal.close(requestLabel, r)
	for {
		var sealedReply []byte
		value, err := a.server.QueryWorkflow(ctx, a.id, "", queryName, sealedRequest)
		if err == nil && value.Get(&sealedReply) == nil && a.seal.open(replyLabel(sealedRequest), sealedReply, &answer) == nil {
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
func (a *assignment) handIn(ctx context.Context, o outcome) error {
	pieces, err := o.pieces()
	if err != nil {
		return err
	}
	for _, p := range pieces {
		sealed := a.seal.close(pieceLabel, p)
		err := insist(ctx, func(ctx context.Context) error {
			if p.Index < len(pieces)-1 {
				return a.server.SignalWorkflow(ctx, a.id, "", signalName, sealed)
			}
			return a.server.CompleteActivity(ctx, a.token, sealed, nil)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
