package temporal

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"opera/executor"
)

const (
	// logDelay gathers lines into batches, and spares a quick operation the request.
	logDelay = 200 * time.Millisecond
	// entryOverhead is more than an entry takes in a message, besides its text.
	entryOverhead = 32
	maxEntryText  = maxPayload / 4
)

// An outbox keeps an operation's log until the coordinator has it, so that a
// slow or dead coordinator never holds the operation up. The executor that
// runs the operation bounds the log.
type outbox struct {
	send    func(context.Context, logBatch) error
	stop    context.CancelFunc
	sending sync.WaitGroup

	mu      sync.Mutex
	waiting logBatch
}

func startOutbox(ctx context.Context, send func(context.Context, logBatch) error) *outbox {
	o := &outbox{send: send}
	ctx, o.stop = context.WithCancel(ctx)
	o.sending.Go(func() {
		for pause(ctx, logDelay) {
			o.sendFullBatches(ctx)
			if batch, _ := o.head(); len(batch.Entries) > 0 {
				o.deliver(ctx, batch)
			}
		}
	})
	return o
}

func (o *outbox) add(line executor.Line) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if line.Kind == executor.ResultsLine {
		// Any that do not fit come with the outcome, as all do.
		if results, err := json.Marshal(line.Results); err == nil && len(results) <= maxPayload-entryOverhead {
			o.waiting.Entries = append(o.waiting.Entries, logEntry{Results: results})
		}
		return
	}
	text := []byte(line.Text)
	for ; len(text) > maxEntryText; text = text[maxEntryText:] {
		o.waiting.Entries = append(o.waiting.Entries, logEntry{Kind: line.Kind, Text: text[:maxEntryText], Continues: true})
	}
	o.waiting.Entries = append(o.waiting.Entries, logEntry{Kind: line.Kind, Text: text})
}

// finish returns the end of the log, to go with the result. What is too much
// for one message is sent first, if there is a coordinator to take it.
func (o *outbox) finish(ctx context.Context) logBatch {
	o.stop()
	o.sending.Wait()
	o.sendFullBatches(ctx)
	return o.waiting
}

func (o *outbox) sendFullBatches(ctx context.Context) {
	for {
		if batch, full := o.head(); !full || !o.deliver(ctx, batch) {
			return
		}
	}
}

func (o *outbox) deliver(ctx context.Context, batch logBatch) bool {
	if o.send(ctx, batch) != nil {
		return false
	}
	o.drop(len(batch.Entries))
	return true
}

// head returns the oldest entries that fit a message, and whether more are waiting.
func (o *outbox) head() (batch logBatch, full bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	count := fitting(o.waiting.Entries)
	return logBatch{First: o.waiting.First, Entries: o.waiting.Entries[:count]}, count < len(o.waiting.Entries)
}

func (o *outbox) drop(count int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.waiting = logBatch{First: o.waiting.First + count, Entries: o.waiting.Entries[count:]}
}

// fitting counts how many of the entries fit one message.
func fitting(entries []logEntry) (count int) {
	room := maxPayload
	for _, entry := range entries {
		if room -= entry.size(); room < 0 {
			break
		}
		count++
	}
	return count
}
