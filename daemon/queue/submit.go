package queue

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"opera/daemon/api"
	"opera/daemon/records"
	"opera/internal/diag"
	"opera/state"
)

// A Submission asks for a run.
type Submission struct {
	Deployment, By string
	// Schedule is the ID of the schedule whose turn this is. Such a run is
	// recorded as skipped where another would be refused.
	Schedule string
	// Missed, unless nil, says why the turn is only to be recorded as skipped.
	Missed error
	// IdempotencyKey makes a repeat by the same caller return the first run.
	IdempotencyKey string
	Order          Order
}

// A receipt remembers which run an idempotency key was answered with.
type receipt struct {
	Run  string    `json:"run"`
	Time time.Time `json:"time"`
	// Digest is keyed with the idempotency key, which is not stored, so that it
	// cannot be used to guess at secret inputs. A receipt of format 1 has none.
	Digest []byte `json:"digest"`
}

const (
	receipts     records.Table[receipt] = "receipts"
	keepReceipts                        = 24 * time.Hour
)

// Submit queues a run, and returns once that is on disk.
func (q *Queue) Submit(s Submission) (api.Run, error) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if earlier, err := q.repeated(s); err != nil || earlier.ID != "" {
		return earlier, err
	}
	if !q.open {
		return api.Run{}, diag.Errorf(api.Unavailable, "the daemon is shutting down; try again once it is back")
	}
	// A redeploy that has yet to fetch the source will find this push too.
	if i := slices.IndexFunc(q.waiting, func(e *entry) bool { return e.hook && e.run.Deployment == s.Deployment }); i >= 0 && s.isPush() {
		return q.waiting[i].run, nil
	}
	queued := q.nextTime()
	e := newEntry(api.Run{
		ID: state.RunID(queued), Deployment: s.Deployment, Command: s.Order.Ask.Request.Command(), By: s.By, Schedule: s.Schedule,
		Status: api.Queued, Queued: queued,
	})
	e.hook = s.isPush()
	if err := cmp.Or(s.Missed, q.refusal(s)); err != nil {
		if s.Schedule == "" || s.Order.Approval != "" {
			return api.Run{}, err
		}
		skipped := q.finish(e, nil, diag.Errorf(api.NotTaken, "%v", err))
		q.retire(e, skipped)
		return skipped.Run, nil
	}
	if err := q.store(e.run, s); err != nil {
		return api.Run{}, errors.Join(err, q.dropOrder(e.run))
	}
	q.waiting = append(q.waiting, e)
	q.dispatch()
	accepted := e.run
	if q.running[s.Deployment] != e {
		accepted.Summary = "Waiting for earlier runs on the server."
	}
	return accepted, nil
}

// Sweep forgets old idempotency keys.
func (q *Queue) Sweep(now time.Time) error {
	return q.file.Update(func(tx *records.Tx) error {
		receipts.DeleteFunc(tx, "", func(r receipt) bool { return now.Sub(r.Time) > keepReceipts })
		return nil
	})
}

func (q *Queue) refusal(s Submission) error {
	pending := q.pending(s.Deployment)
	switch {
	case len(pending) > 0 && s.Order.Ask.OnlyIfIdle:
		return busy(pending[0].run)
	case len(pending) >= maxWaitingPerDeployment:
		return diag.Errorf(api.TooMany, "%s has reached the limit of %d queued runs; wait, or cancel some", s.Deployment, maxWaitingPerDeployment)
	case len(q.waiting) >= maxWaiting:
		return diag.Errorf(api.TooMany, "the daemon has reached the limit of %d queued runs; wait, or cancel some", maxWaiting)
	}
	return nil
}

func busy(with api.Run) error {
	return diag.Errorf(diag.Locked, "%s is busy with %s by %s since %s", with.Deployment, with.Command, with.By, with.Queued.Format(time.RFC3339)).With(diag.Wait)
}

// nextTime returns a time that is later than all it has returned, so that IDs keep their order.
func (q *Queue) nextTime() time.Time {
	if now := time.Now().UTC(); now.After(q.lastQueued) {
		q.lastQueued = now
	} else {
		q.lastQueued = q.lastQueued.Add(time.Nanosecond)
	}
	return q.lastQueued
}

// store writes the order first, so that no queued run is without one.
func (q *Queue) store(run api.Run, s Submission) error {
	if err := q.writeOrder(run, s.Order); err != nil {
		return err
	}
	return q.file.Update(func(tx *records.Tx) error {
		unended.Put(tx, key(run.Deployment, run.ID), run)
		if s.IdempotencyKey != "" {
			receipts.Put(tx, s.receiptKey(), receipt{Run: run.ID, Time: run.Queued, Digest: s.digest()})
		}
		return nil
	})
}

// repeated returns the run that a submission was answered with before, if any.
func (q *Queue) repeated(s Submission) (api.Run, error) {
	if s.IdempotencyKey == "" {
		return api.Run{}, nil
	}
	var earlier receipt
	err := q.file.View(func(tx *records.Tx) error {
		earlier, _ = receipts.Get(tx, s.receiptKey())
		return nil
	})
	if err != nil || earlier.Run == "" {
		return api.Run{}, err
	}
	if earlier.Digest != nil && !hmac.Equal(earlier.Digest, s.digest()) {
		return api.Run{}, diag.Errorf(diag.Invalid, "this Idempotency-Key was used for another request; use a new one")
	}
	return q.lookUp(s.Deployment, earlier.Run, q.held(s.Deployment, earlier.Run))
}

func (s Submission) isPush() bool { return s.Order.Hook && s.Order.Approval == "" }

func (s Submission) receiptKey() string {
	return key(s.Deployment, fmt.Sprintf("%x", sha256.Sum256([]byte(s.By+"\n"+s.IdempotencyKey))))
}

func (s Submission) digest() []byte {
	mac := hmac.New(sha256.New, []byte(s.IdempotencyKey))
	_ = json.NewEncoder(mac).Encode(s.Order) // It was decoded from JSON.
	return mac.Sum(nil)
}
