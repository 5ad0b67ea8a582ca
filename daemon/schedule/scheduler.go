package schedule

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"

	"opera/daemon/api"
	"opera/daemon/queue"
	"opera/internal/diag"
)

// PollInterval bounds how long it takes to notice a new schedule, a changed
// clock, or that the machine was asleep.
const PollInterval = 500 * time.Millisecond

// A Scheduler takes the turns of a Book's schedules.
type Scheduler struct {
	book     *Book
	submit   func(queue.Submission) (api.Run, error)
	log      *zap.Logger
	webhooks sync.WaitGroup

	// awake is when it was made.
	awake time.Time
	// known is the book as it was at version.
	known   []entry
	version int
}

// NewScheduler returns a scheduler that hands turns to submit.
func NewScheduler(book *Book, submit func(queue.Submission) (api.Run, error), log *zap.Logger) *Scheduler {
	return &Scheduler{book: book, submit: submit, log: log, awake: time.Now()}
}

// TakeTurns queues the turns that are due, until ctx ends. It is to be called every PollInterval.
func (s *Scheduler) TakeTurns(ctx context.Context, now time.Time) {
	version, err := s.book.version()
	if version != s.version {
		if s.known, err = s.book.entries(""); err == nil {
			s.version = version
		}
	}
	if err != nil {
		s.log.Error("schedules cannot be read", zap.Error(err))
	}
	for _, e := range s.known {
		if e.isDue(now) && ctx.Err() == nil {
			if err := s.takeTurn(e, now); err != nil {
				s.log.Error("a schedule's turn could not be queued", zap.String("schedule", Key(e.Schedule)), zap.Error(err))
			}
		}
	}
}

// takeTurn claims the turn before it queues the run, so that none runs twice.
func (s *Scheduler) takeTurn(known entry, now time.Time) error {
	var due *entry
	e, err := s.book.change(known.Deployment, known.ID, func(e *entry) {
		if e.isDue(now) {
			due = new(*e)
			if e.Paused = e.HasLapsed(now); !e.Paused {
				e.advance(now)
			}
		}
	})
	if err != nil || due == nil {
		return err
	}
	notAfter, missed := due.judge(now, s.awake)
	if e.Paused {
		missed = diag.Errorf(api.NotTaken, "%s", e.Lapse())
	}
	missed = cmp.Or(missed, s.book.unsealInputs(&e))
	_, err = s.submit(queue.Submission{
		Deployment: e.Deployment, Schedule: e.ID, By: fmt.Sprintf("schedule %s of %s", e.ID, e.By), Missed: missed,
		Order: queue.Order{
			Ask:       api.RunRequest{Request: e.Request(), RunOptions: api.RunOptions{OnlyIfIdle: true}},
			Untrusted: e.Untrusted, Asker: e.By, Scope: e.Scope, NotAfter: notAfter, NeverMadeUp: e.deletes(),
		},
	})
	return err
}

// Ended notes the end of a run on its schedule, if it has one.
func (s *Scheduler) Ended(run api.Run) {
	if run.Schedule == "" {
		return
	}
	brief := run
	brief.Result = api.Result{}
	e, err := s.book.change(run.Deployment, run.Schedule, func(e *entry) {
		if e.Last = &brief; run.Status == api.Skipped {
			e.Skipped++
		}
	})
	log := s.log.With(zap.String("schedule", key(run.Deployment, run.Schedule)), zap.String("run", run.ID))
	if err != nil && diag.KindOf(err) != diag.NotFound {
		log.Error("a schedule's result could not be recorded", zap.Error(err))
	}
	hasLapsed := run.Status == api.Skipped && e.HasLapsed(time.Now())
	if e.SealedWebhook != nil && (hasLapsed || run.Status == api.Failed || run.Status == api.Interrupted || run.Status == api.Held) {
		s.webhooks.Go(func() {
			if err := s.callWebhook(e, run); err != nil {
				log.Warn("the webhook failed", zap.String("webhook", e.Webhook), zap.Error(err))
			}
		})
	}
}

// Wait returns once the webhooks have been called.
func (s *Scheduler) Wait() { s.webhooks.Wait() }
