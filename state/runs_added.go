package state

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"

	"opera/internal/disk"
)

// keptAddedRuns holds for each outcome, so that skipped turns push out no refusal.
const keptAddedRuns = 100

// An addedRun is a file named ID.OUTCOME, or ID.OUTCOME.REPLACES, so that a
// listing need open none.
type addedRun struct {
	name, id, outcome, replaces string
}

// AddRun puts into the history a run that has ended without a commit of its own,
// with its events if there are any. It needs no lock and no database, since the
// run may have been refused for want of those. It takes the place of a committed
// run that has its ID, or the ID replaces.
func (s *Store) AddRun(run *Run, replaces string, events disk.Fill) error {
	// Without the key of an encrypted state the run would be stored plain.
	if _, err := s.dataKey.Codec(); err != nil {
		return err
	}
	data, err := marshal(run)
	if err == nil {
		err = s.createFolder()
	}
	write := func(path string, fill disk.Fill) {
		if err == nil && fill != nil {
			err = s.stagingIn(runsName).WriteFile(path, s.key.Encrypted(fill))
		}
	}
	write(s.addedEventsPath(run.ID()), events)
	write(s.path(runsName, strings.TrimSuffix(run.ID()+"."+string(run.Outcome)+"."+replaces, ".")), disk.Bytes(data))
	if err != nil {
		return s.explainWrite(err)
	}
	return s.pruneAddedRuns(run.Outcome)
}

func (s *Store) addedEventsPath(id string) string { return s.path(runsName, eventsName, id) }

// addedRuns lists them oldest first.
func (s *Store) addedRuns() (added []addedRun, err error) {
	entries, err := disk.ReadDir(s.path(runsName))
	for _, entry := range entries {
		id, rest, _ := strings.Cut(entry.Name(), ".")
		if outcome, replaces, _ := strings.Cut(rest, "."); id != "" && outcome != "" {
			added = append(added, addedRun{entry.Name(), id, outcome, replaces})
		}
	}
	return added, err
}

func (s *Store) readAddedRun(file addedRun) (*Run, error) {
	data, err := os.ReadFile(s.path(runsName, file.name))
	if err == nil {
		data, err = s.key.Unseal("the history", data)
	}
	run := &Run{}
	return run, cmp.Or(err, json.Unmarshal(data, run))
}

func (s *Store) pruneAddedRuns(outcome Outcome) error {
	added, err := s.addedRuns()
	added = slices.DeleteFunc(added, func(file addedRun) bool { return file.outcome != string(outcome) })
	for _, file := range allButLast(added, keptAddedRuns) {
		err = errors.Join(err, os.RemoveAll(s.addedEventsPath(file.id)), os.RemoveAll(s.path(runsName, file.name)))
	}
	return err
}
