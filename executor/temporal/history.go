package temporal

import (
	"context"
	"errors"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
)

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
	history := f.history(ctx)
	for next := 0; next < count; {
		if !history.HasNext() {
			return nil, errIncomplete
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

// storedTicket returns the ticket with which the workflow was started.
func (f *follower) storedTicket(ctx context.Context) (t ticket, err error) {
	history := f.history(ctx)
	if !history.HasNext() {
		return t, errIncomplete
	}
	first, err := history.Next()
	if err != nil {
		return t, err
	}
	var sealed []byte
	if err := converter.GetDefaultDataConverter().FromPayloads(first.GetWorkflowExecutionStartedEventAttributes().GetInput(), &sealed); err != nil {
		return t, err
	}
	err = f.seal.open(ticketLabel, sealed, &t)
	return t, err
}

var errIncomplete = errors.New("a part of it is missing from the history")

func (f *follower) history(ctx context.Context) client.HistoryEventIterator {
	return f.server.GetWorkflowHistory(ctx, f.id, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
}
