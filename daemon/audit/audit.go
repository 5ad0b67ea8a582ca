// Package audit keeps a trail of who changed, approved, was refused, or read a secret.
// No entry holds a secret, and none is removed for a year, not even with its deployment.
package audit

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"opera/daemon/api"
	"opera/daemon/records"
	"opera/internal/diag"
)

const (
	keepEntries = 366 * 24 * time.Hour
	// maxRefusals bounds those of one caller in a minute, since anyone can cause them.
	maxRefusals = 120
	maxWhat     = 1000
)

// entries has the newest first.
const entries records.Table[api.AuditEntry] = "audit"

// A Trail is that of one data folder. It is safe for concurrent use.
type Trail struct {
	file *records.File

	mutex    sync.Mutex
	minute   time.Time
	refusals map[string]int
}

// Open returns the trail kept in file.
func Open(file *records.File) *Trail { return &Trail{file: file} }

// Add stores an entry, under the present time.
func (t *Trail) Add(entry api.AuditEntry) error {
	entry.Time, entry.What = time.Now().UTC(), fmt.Sprintf("%.*s", maxWhat, entry.What)
	if entry.Action == api.Refused {
		switch count := t.countRefusal(entry); {
		case count > maxRefusals:
			return nil
		case count == maxRefusals:
			entry.What += " (further refusals of this minute are only in the daemon's log)"
		}
	}
	return t.file.Update(func(tx *records.Tx) error {
		entry.ID = fmt.Sprintf("%016x", math.MaxInt64-entry.Time.UnixNano())
		for _, taken := entries.Get(tx, entry.ID); taken; _, taken = entries.Get(tx, entry.ID) {
			entry.ID += "0" // The clock has not moved on.
		}
		entries.Put(tx, entry.ID, entry)
		return nil
	})
}

func (t *Trail) countRefusal(entry api.AuditEntry) int {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if minute := entry.Time.Truncate(time.Minute); !minute.Equal(t.minute) {
		t.minute, t.refusals = minute, map[string]int{}
	}
	t.refusals[entry.By]++
	return t.refusals[entry.By]
}

// AddRun stores a run that has ended, if it acted, waits for approval, or was refused to someone.
func (t *Trail) AddRun(run api.Run) error {
	entry := api.AuditEntry{By: run.By, Deployment: run.Deployment, Run: run.ID, What: fmt.Sprintf("%s %s: %s", run.Command, run.Status, run.Summary)}
	switch {
	case run.Command == "drift":
		return nil
	case run.Number != 0:
		entry.Action, entry.What = api.Changed, fmt.Sprintf("%s %s (run %d): %s", run.Command, run.Status, run.Number, run.Summary)
	case run.Status == api.Held:
		entry.Action = api.Asked
	case run.Status == api.Failed && run.Schedule == "":
		entry.Action = api.Refused
	default:
		return nil
	}
	return t.Add(entry)
}

// List returns the newest entries that a query chooses, or with a negative limit all, newest first.
func (t *Trail) List(_ context.Context, query api.AuditQuery, limit int) ([]api.AuditEntry, error) {
	return t.Page(query, nil, "", limit)
}

// Page is List for those within a scope that come after an ID.
func (t *Trail) Page(query api.AuditQuery, scope api.Scope, after string, limit int) (list []api.AuditEntry, err error) {
	since, ok := api.ParseMoment(query.Since, func(ago time.Duration) time.Time { return time.Now().Add(-ago) })
	if !ok && query.Since != "" {
		return nil, diag.Errorf(diag.Invalid, "%.40q is no time to list from; write it like 24h, 7d or 2030-01-31", query.Since)
	}
	err = t.file.View(func(tx *records.Tx) error {
		for _, entry := range entries.After(tx, "", after) {
			if len(list) == limit || entry.Time.Before(since) {
				break
			}
			if (scope.IsAll() || entry.Deployment != "" && scope.Has(entry.Deployment)) && chooses(query, entry) {
				list = append(list, entry)
			}
		}
		return nil
	})
	return list, err
}

// chooses finds a token also in "schedule 1a2b of ci, approved by ann".
func chooses(query api.AuditQuery, entry api.AuditEntry) bool {
	names := strings.Fields(strings.ReplaceAll(entry.By, ",", " "))
	return (query.Deployment == "" || query.Deployment == entry.Deployment) && (query.By == "" || query.By == entry.By || slices.Contains(names, query.By))
}

// Sweep drops the entries that are too old.
func (t *Trail) Sweep(now time.Time) error {
	return t.file.Update(func(tx *records.Tx) error {
		var old []string
		for id := range entries.After(tx, "", fmt.Sprintf("%016x", math.MaxInt64-now.Add(-keepEntries).UnixNano())) {
			old = append(old, id)
		}
		for _, id := range old {
			entries.Delete(tx, id)
		}
		return nil
	})
}
