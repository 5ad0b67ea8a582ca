package workflow

import (
	"context"
	"slices"

	"opera/state"
	"opera/workflow/world"
)

// A Log is all that one attempt at an operation printed.
type Log struct {
	Run       int    `json:"run"`
	Node      string `json:"node"`
	Name      string `json:"name"`
	Operation string `json:"operation"`
	Text      string `json:"text"`
}

// Logs returns the logs of one node, or of all. A run of zero means the newest
// that has any, and a negative one all runs.
func (d *Deployment) Logs(ctx context.Context, node string, run int) ([]Log, error) {
	entries, err := d.store.Logs(max(run, 0))
	if err != nil {
		return nil, asError(err)
	}
	logged := map[string]bool{}
	for _, entry := range entries {
		logged[entry.Node] = true
	}
	entries = slices.DeleteFunc(entries, func(entry state.LogEntry) bool { return node != "" && !isCalled(entry.Node, node) })
	if len(entries) == 0 {
		// There may be no such node, or no deployment; or nothing has run on it.
		_, err := d.Status(ctx, node)
		return []Log{}, err
	}
	var logs []Log
	for _, entry := range entries {
		if run == 0 && entry.Run != entries[len(entries)-1].Run {
			continue
		}
		text, err := d.store.ReadLog(entry)
		if err != nil {
			return nil, asError(err)
		}
		name := world.ShortName(entry.Node, func(id string) bool { return logged[id] })
		logs = append(logs, Log{Run: entry.Run, Node: entry.Node, Name: name, Operation: entry.Operation, Text: string(text)})
	}
	return logs, nil
}
