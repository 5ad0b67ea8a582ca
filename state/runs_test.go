package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"filippo.io/age"

	"opera/internal/disk"
)

func historyOf(t *testing.T, s *Store) (listed []string) {
	t.Helper()
	runs, err := s.History(func(string) bool { return true })
	if err != nil {
		t.Fatal(err)
	}
	for _, run := range runs {
		listed = append(listed, fmt.Sprint(run.Number, " ", run.Outcome))
	}
	return listed
}

func TestARunIsAddedWithoutTheLockAndMayReplaceACommittedOne(t *testing.T) {
	s, at := Open(t.TempDir(), Options{NoSync: true}), time.Now()
	w, err := s.Lock(t.Context(), Holder{}, false)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	id := func(second int) string { return RunID(at.Add(time.Duration(second) * time.Second)) }
	err = errors.Join(
		w.Commit(Change{Run: &Run{Number: 1, Started: at, Outcome: Interrupted, By: `,"report":`, Report: []byte("{}")}}),
		w.Commit(Change{Run: &Run{Number: 2, Booking: id(2), Outcome: Interrupted}}),
		w.Commit(Change{Run: &Run{Number: 3, Booking: id(4), Outcome: Running}}),
		s.AddRun(&Run{Number: 1, Booking: id(-1), Outcome: Failed}, id(0), nil),
		s.AddRun(&Run{Number: 2, Booking: id(2), Outcome: Cancelled}, "", nil),
		s.AddRun(&Run{Booking: id(3), Outcome: Failed}, "", nil))
	if got := historyOf(t, s); err != nil || !slices.Equal(got, []string{"1 failed", "2 cancelled", "0 failed", "3 running"}) {
		t.Fatal(got, err)
	}
	for i := range keptAddedRuns + 5 {
		err = errors.Join(err, s.AddRun(&Run{Booking: id(10 + i), Outcome: Skipped}, "", disk.Bytes([]byte("{}\n"))))
	}
	events, _ := disk.ReadDir(s.path(runsName, eventsName))
	if got := historyOf(t, s); err != nil || len(got) != 4+keptAddedRuns || len(events) != keptAddedRuns {
		t.Fatalf("%d runs, %d files of events, %v", len(got), len(events), err)
	}
}

func TestEventsAreReadAsTheyGrowAndAcrossARewrite(t *testing.T) {
	identity, _ := age.GenerateX25519Identity()
	for _, key := range []string{"", identity.String()} {
		s := Open(t.TempDir(), Options{AgeKey: key, NoSync: true})
		w, err := s.Lock(t.Context(), Holder{}, false)
		if err != nil {
			t.Fatal(err)
		}
		defer w.Close()
		reader, got := s.ReadEvents("a", 1), ""
		defer reader.Close()
		catchUp := func() error {
			return reader.CatchUp(func(number int, event json.RawMessage) error {
				got += fmt.Sprintf("%d:%s ", number, event)
				return nil
			})
		}
		early := catchUp()
		file, err := w.CreateEvents("a")
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		write := func(text string) error { return disk.Bytes([]byte(text))(file) }
		err = errors.Join(early, write("one\ntwo\nth"), catchUp(), write("ree\n"), catchUp(), write("four\n"),
			file.Rewrite(func(old string) string { return strings.ReplaceAll(old, "o", "**") }), write("five\n"), catchUp())
		if err != nil || got != "2:two 3:three 4:f**ur 5:five " {
			t.Errorf("got %q, %v", got, err)
		}
	}
}
