package query

import (
	"context"
	"slices"

	"opera/state"
	"opera/workflow/report"
	"opera/workflow/source"
)

// Outlook is Status with the nodes that an unfinished run has yet to create, or
// has already deleted. Those have no State.
func (q *Queries) Outlook(ctx context.Context, node string) (*Service, error) {
	summary, err := q.Summary(ctx)
	if err != nil {
		return nil, err
	}
	status, err := q.Status(ctx, node)
	if slices.Contains([]state.Status{"", state.Deployed, state.Undeployed}, state.Status(summary.Status)) {
		return status, err
	}
	switch {
	case node != "" && err != nil:
		status, err = q.describeRevision(ctx, summary.Attempted, node)
	case node == "" && err == nil:
		// A revision that can no longer be read must not hide what is deployed.
		if wanted, err := q.describeRevision(ctx, summary.Attempted, ""); err == nil {
			status.Nodes = union(wanted.Nodes, status.Nodes)
		}
	}
	return status, report.Wrap(err)
}

// describeRevision reads a revision from its stored copy, as a rollback to it would.
func (q *Queries) describeRevision(ctx context.Context, number int, node string) (*Service, error) {
	records, err := q.load(ctx)
	if err != nil {
		return nil, err
	}
	goal, err := source.Load(records, source.Order{Revision: number}, q.options)
	if err != nil {
		goal.Close()
		return nil, err
	}
	defer goal.Close()
	return describe(records, goal.Wanted, node, nil, source.Programs{})
}

// union returns the nodes of first, and then those that only second has.
func union(first, second []Node) []Node {
	listed := map[string]bool{}
	for _, node := range first {
		listed[node.ID] = true
	}
	return append(first, slices.DeleteFunc(second, func(node Node) bool { return listed[node.ID] })...)
}
