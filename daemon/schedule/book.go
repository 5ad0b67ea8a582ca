// Package schedule keeps schedules and works out their turns. A Book stores
// them, and can be changed from any process. A Scheduler, in the daemon, hands
// each turn that is due to the queue, notes how it ended, and calls the webhook
// of one that failed.
package schedule

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"opera/daemon/api"
	"opera/daemon/records"
	"opera/internal/diag"
)

const maxPerDeployment = 100

const entries records.Table[entry] = "schedules"

// Key orders schedules, and is the cursor of their pages.
func Key(s api.Schedule) string { return key(s.Deployment, s.ID) }

func key(deployment, id string) string { return deployment + "/" + id }

// A Book is the schedules that one daemon runs. It is safe for concurrent use.
type Book struct{ shared, local *records.File }

// Open returns the schedules in shared, and those of api.Local in local. These
// lie with their deployment, so that a daemon started there finds them whatever
// its data folder. The two may be the same.
func Open(shared, local *records.File) *Book { return &Book{shared: shared, local: local} }

// Add stores a schedule. A repeat with the same idempotency key returns the first.
func (b *Book) Add(deployment string, request api.ScheduleRequest, by Author, idempotencyKey string) (api.Schedule, error) {
	now := time.Now()
	added, err := b.newEntry(deployment, request, now)
	if err != nil {
		return api.Schedule{}, err
	}
	added.giveTo(by)
	added.ID = fmt.Sprintf("%.4x", sha256.Sum256([]byte(by.Name+"\n"+cmp.Or(idempotencyKey, rand.Text()))))
	err = b.fileOf(deployment).Update(func(tx *records.Tx) error {
		count := 0
		for _, e := range entries.All(tx, key(deployment, "")) {
			if count++; e.ID != added.ID {
				continue
			}
			if !e.asksTheSame(added) {
				return diag.Errorf(diag.Invalid, "this Idempotency-Key was used for another schedule; use a new one")
			}
			added = e
			return nil
		}
		if count >= maxPerDeployment {
			return diag.Errorf(api.TooMany, "%s has reached the limit of %d schedules; remove some", deployment, maxPerDeployment)
		}
		entries.Put(tx, Key(added.Schedule), added)
		return nil
	})
	return added.show(now), err
}

// List returns a deployment's schedules, or with no name all, in order of Key.
func (b *Book) List(_ context.Context, deployment string) ([]api.Schedule, error) {
	return b.Page(deployment, nil, "", -1)
}

// Page is List for up to limit schedules within a scope whose Key follows after, or with a negative limit all.
func (b *Book) Page(deployment string, scope api.Scope, after string, limit int) (list []api.Schedule, err error) {
	all, err := b.entries(deployment)
	now := time.Now()
	for _, e := range all {
		if scope.Has(e.Deployment) && Key(e.Schedule) > after && len(list) != limit {
			list = append(list, e.show(now))
		}
	}
	return list, err
}

// Get returns one schedule.
func (b *Book) Get(deployment, id string) (api.Schedule, error) {
	e, err := b.entry(deployment, id)
	return e.show(time.Now()), err
}

func (b *Book) entry(deployment, id string) (e entry, err error) {
	err = b.fileOf(deployment).View(func(tx *records.Tx) error {
		var found bool
		if e, found = entries.Get(tx, key(deployment, id)); !found {
			return notFound(deployment, id)
		}
		return nil
	})
	return e, err
}

// SetPaused pauses or resumes a schedule. Turns that fell in a pause are not made up.
// Whoever resumes one that has lapsed becomes its author.
func (b *Book) SetPaused(deployment, id string, paused bool, by Author) (api.Schedule, error) {
	now := time.Now()
	changed, err := b.change(deployment, id, func(e *entry) {
		if e.HasLapsed(now) && !paused {
			e.Paused = true
			e.giveTo(by)
		}
		if e.Paused && !paused && !e.Due.After(now) {
			e.advance(now)
		}
		e.Paused = paused
	})
	return changed.show(now), err
}

// Disown has the schedules of a token that was revoked lapse. A new token of its name does not bring them back.
func (b *Book) Disown(token string) error {
	now := time.Now().UTC()
	all, err := b.entries("")
	for _, e := range all {
		if e.By == token && !e.HasLapsed(now) {
			if _, failure := b.change(e.Deployment, e.ID, func(e *entry) { e.Until = now }); diag.KindOf(failure) != diag.NotFound {
				err = cmp.Or(err, failure)
			}
		}
	}
	return err
}

// Remove deletes a schedule.
func (b *Book) Remove(_ context.Context, deployment, id string) error {
	return b.fileOf(deployment).Update(func(tx *records.Tx) error {
		if _, found := entries.Get(tx, key(deployment, id)); !found {
			return notFound(deployment, id)
		}
		entries.Delete(tx, key(deployment, id))
		return nil
	})
}

// Clear deletes all schedules of a deployment.
func (b *Book) Clear(deployment string) error {
	return b.fileOf(deployment).Update(func(tx *records.Tx) error {
		entries.Clear(tx, key(deployment, ""))
		return nil
	})
}

// Encrypt converts the webhooks and inputs in the data folder that were stored without an age key.
func (b *Book) Encrypt() error {
	return b.shared.Update(func(tx *records.Tx) error {
		return entries.Edit(tx, func(e *entry) error {
			return cmp.Or(b.shared.Reseal(&e.SealedWebhook), b.shared.Reseal(&e.SealedInputs))
		})
	})
}

func (b *Book) change(deployment, id string, edit func(*entry)) (e entry, err error) {
	err = b.fileOf(deployment).Update(func(tx *records.Tx) error {
		var found bool
		if e, found = entries.Get(tx, key(deployment, id)); !found {
			return notFound(deployment, id)
		}
		edit(&e)
		entries.Put(tx, key(deployment, id), e)
		return nil
	})
	return e, err
}

func notFound(deployment, id string) error {
	return diag.Errorf(diag.NotFound, "%s has no schedule %.40q; the list of schedules has their IDs", deployment, id)
}

func (b *Book) entries(deployment string) (all []entry, err error) {
	prefix := ""
	if deployment != "" {
		prefix = key(deployment, "")
	}
	for _, file := range b.files() {
		err = cmp.Or(err, file.View(func(tx *records.Tx) error {
			for _, e := range entries.All(tx, prefix) {
				if b.fileOf(e.Deployment) == file {
					all = append(all, e)
				}
			}
			return nil
		}))
	}
	slices.SortFunc(all, func(x, y entry) int { return cmp.Compare(Key(x.Schedule), Key(y.Schedule)) })
	return all, err
}

// version changes whenever a schedule may have.
func (b *Book) version() (sum int, err error) {
	for _, file := range b.files() {
		err = cmp.Or(err, file.View(func(tx *records.Tx) error {
			sum += tx.Version()
			return nil
		}))
	}
	return sum, err
}

func (b *Book) files() []*records.File { return slices.Compact([]*records.File{b.shared, b.local}) }

func (b *Book) fileOf(deployment string) *records.File {
	if deployment == api.Local {
		return b.local
	}
	return b.shared
}
