package audit

import (
	"testing"
	"time"

	"opera/daemon/api"
	"opera/daemon/internal/must"
	"opera/daemon/records"
)

func TestAFloodOfRefusalsPushesNothingOutAndOldEntriesGo(t *testing.T) {
	trail := Open(records.Open(t.TempDir(), ""))
	add := func(by string, action api.Action) {
		if err := trail.Add(api.AuditEntry{By: by, Action: action}); err != nil {
			t.Fatal(err)
		}
	}
	count := func(by string) int { return len(must.Get(trail.List(t.Context(), api.AuditQuery{By: by}, -1))) }
	add("schedule 1 of ci, approved by ann", api.Changed)
	const flood = 2*maxRefusals + 1 // It may span two minutes.
	for range flood {
		add("(unknown)", api.Refused)
	}
	add("ci", api.Refused)
	if count("(unknown)") == flood || count("ci") != 2 || count("ann") != 1 {
		t.Errorf("%d unknown, %d of ci, %d of ann", count("(unknown)"), count("ci"), count("ann"))
	}
	for _, step := range [][2]int{{365, 2}, {367, 0}} {
		if err := trail.Sweep(time.Now().AddDate(0, 0, step[0])); err != nil || count("ci") != step[1] {
			t.Errorf("after %d days: %d, %v", step[0], count("ci"), err)
		}
	}
}
