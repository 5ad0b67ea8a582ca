package query

import (
	"context"
	"slices"

	"opera/internal/addr"
	"opera/state"
	"opera/workflow/record"
	"opera/workflow/report"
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
func (q *Queries) Logs(ctx context.Context, node string, run int) ([]Log, error) {
	entries, err := q.store.Logs(max(run, 0))
	if err != nil {
		return nil, report.Wrap(err)
	}
	names, nodes := &record.Names{}, map[string]addr.Instance{}
	for _, entry := range entries {
		var logged addr.Instance
		if logged.UnmarshalText([]byte(entry.Node)) == nil {
			names.Add(logged)
		}
		nodes[entry.Node] = logged
	}
	if node != "" {
		only, _ := names.Resolve(node) // Status, below, says what is wrong with the name
		entries = slices.DeleteFunc(entries, func(entry state.LogEntry) bool { return !only[nodes[entry.Node]] })
	}
	if len(entries) == 0 {
		// There may be no such node, or no deployment; or nothing has run on it.
		_, err := q.Status(ctx, node)
		return []Log{}, err
	}
	var logs []Log
	for _, entry := range entries {
		if run == 0 && entry.Run != entries[len(entries)-1].Run {
			continue
		}
		text, err := q.store.ReadLog(entry)
		if err != nil {
			return nil, report.Wrap(err)
		}
		logged := nodes[entry.Node]
		logs = append(logs, Log{Run: entry.Run, Node: names.ID(logged), Name: names.Name(logged), Operation: entry.Operation, Text: string(text)})
	}
	return logs, nil
}
