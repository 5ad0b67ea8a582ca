package temporal

import (
	"time"

	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// The names that Temporal knows.
const (
	workflowName = "opera-operation"
	activityName = "run"
	queryName    = "request"
	signalName   = "piece"
)

// lifespan ends the workflows that no coordinator ever came back for. An
// operation's own time limit is kept by its worker.
const lifespan = 90 * 24 * time.Hour

// operationWorkflow has one worker of a queue run the operation, once.
func (e *Executor) operationWorkflow(ctx workflow.Context, sealedTicket []byte) (lastPiece []byte, err error) {
	id := workflow.GetInfo(ctx).WorkflowExecution.ID
	var t ticket
	if e.connection.Key.sealFor(id).open(ticketLabel, sealedTicket, &t) != nil {
		return nil, failure(refused)
	}
	// The handler reads and changes nothing of the workflow, so replay is not affected.
	err = workflow.SetQueryHandler(ctx, queryName, func(sealedRequest []byte) ([]byte, error) { return e.answer(id, sealedRequest) })
	if err != nil {
		return nil, failure(refused)
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		ActivityID:          activityName,
		TaskQueue:           e.connection.Key.queue(t.Queue),
		StartToCloseTimeout: lifespan,
		// Temporal would count its own downtime against the worker, and refuse its
		// result. So the coordinator is the one to notice a death: see vigil.go.
		HeartbeatTimeout:    lifespan,
		WaitForCancellation: true,
		RetryPolicy:         &sdk.RetryPolicy{MaximumAttempts: 1},
	})
	err = workflow.ExecuteActivity(ctx, activityName, sealedTicket).Get(ctx, &lastPiece)
	return lastPiece, err
}

// The kinds of failure.
const (
	refused = "refused"
	silent  = "silent"
)

// failure is the only error that Temporal gets to see. It has no message: what
// went wrong in an operation is part of its sealed outcome.
func failure(kind string) error {
	return sdk.NewNonRetryableApplicationError("", kind, nil)
}
