package workflow

import (
	"context"
	"slices"

	"opera/state"
)

// Outlook is Status with the nodes that an unfinished run has yet to create, or
// has already deleted. Those have no State.
func (d *Deployment) Outlook(ctx context.Context, node string) (*Service, error) {
	summary, err := d.Summary(ctx)
	if err != nil {
		return nil, err
	}
	status, err := d.Status(ctx, node)
	if slices.Contains([]state.Status{"", state.Deployed, state.Undeployed}, state.Status(summary.Status)) {
		return status, err
	}
	switch {
	case node != "" && err != nil:
		status, err = d.describeRevision(ctx, summary.Attempted, node)
	case node == "" && err == nil:
		// A revision that can no longer be read must not hide what is deployed.
		if wanted, err := d.describeRevision(ctx, summary.Attempted, ""); err == nil {
			status.Nodes = union(wanted.Nodes, status.Nodes)
		}
	}
	return status, asError(err)
}

// describeRevision reads a revision from its stored copy, as a rollback to it would.
func (d *Deployment) describeRevision(ctx context.Context, number int, node string) (*Service, error) {
	s, err := d.lookAtSecrets(ctx)
	if err != nil {
		return nil, err
	}
	defer s.close()
	s.request = flatRequest{Command: Rollback, Revision: number}
	if err := s.loadGoal(); err != nil {
		return nil, s.masked(err)
	}
	return s.describeService(s.wanted, node, nil, programs{})
}

// union returns the nodes of first, and then those that only second has.
func union(first, second []Node) []Node {
	listed := map[string]bool{}
	for _, node := range first {
		listed[node.ID] = true
	}
	return append(first, slices.DeleteFunc(second, func(node Node) bool { return listed[node.ID] })...)
}
