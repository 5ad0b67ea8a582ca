package workflow

import (
	"errors"
	"fmt"
	"slices"

	"opera/internal/addr"
	"opera/internal/diag"
	"opera/internal/value"
	"opera/topology"
	"opera/workflow/plan"
	"opera/workflow/report"
	"opera/workflow/source"
)

// A Keys policy may read its keys from a node's results. The goal is first read with
// the keys that are deployed, and again once the right ones are known: from the
// record, from the node's own plan, or else after a plan that holds only that node.

// makePlan plans with the right keys. underWay says that the goal has been stored.
func (c *change) makePlan(underWay bool) (*plan.Plan, error) {
	c.awaitedKeys = ""
	p, err := c.planWithLosses(c.options)
	if err != nil || c.goal.Graph.LateKeys == nil {
		return p, err
	}
	keys, awaited, differ := map[string][]any{}, plan.Set{}, false
	for _, late := range c.goal.Graph.LateKeys {
		if keys[late.Policy], err = c.keysOf(late, p, awaited); err != nil {
			return nil, err
		}
		differ = differ || (keys[late.Policy] == nil) != (late.Used == nil) || fmt.Sprintf("%q", texts(keys[late.Policy])) != fmt.Sprintf("%q", texts(late.Used))
	}
	if len(awaited) > 0 {
		return c.planKeySources(p, awaited)
	}
	if !differ {
		return p, nil
	}
	if err := c.readWithKeys(keys, underWay); err != nil {
		return nil, err
	}
	return c.planWithLosses(c.options)
}

func texts(keys []any) (all []string) {
	for _, key := range keys {
		all = append(all, fmt.Sprint(key))
	}
	return all
}

var errNotYet = errors.New("not known yet")

// keysOf returns a policy's keys as they will be, or adds to awaited the nodes that must run first.
func (c *change) keysOf(late topology.LateKeys, p *plan.Plan, awaited plan.Set) ([]any, error) {
	view, running := c.Records.Toward(p.Wanted), plan.Set{}
	for ref := range late.Keys.Refs() {
		if node := ref.Entity.Node; p.Scope != nil && !p.Scope[node] {
			return late.Used, nil // nor are the nodes that wait for it
		} else if slices.ContainsFunc(p.Changes, func(change *plan.Change) bool {
			return change.Node == node && change.Action != plan.Record && change.Retired.Node.IsZero()
		}) {
			running[node] = true
		}
	}
	evaluated, err := late.Keys.Eval(func(attribute addr.Attribute) (any, error) {
		if !running[attribute.Entity.Node] {
			return view.Lookup(attribute)
		}
		for _, asked := range slices.Backward(c.consulted) {
			if asked.Node == attribute.Entity.Node && asked.Plan != nil && asked.Plan.Outputs[attribute.Name] != nil {
				return asked.Plan.Outputs[attribute.Name], nil
			}
		}
		return nil, errNotYet
	})
	keys, isList := evaluated.([]any)
	switch {
	case (err != nil || evaluated == nil) && len(running) > 0:
		for node := range running {
			awaited[node] = true
		}
		return nil, nil
	case err != nil:
		return nil, diag.Errorf(diag.Invalid, "the keys of %q cannot be worked out: %v", late.Policy, err)
	case !isList:
		return nil, diag.Errorf(diag.Invalid, "the keys of %q must be a list, and are %s", late.Policy, value.Kind(evaluated)).
			Advise("Check the name of the output or attribute that they are read from.")
	case slices.ContainsFunc(keys, c.Records.Secrets.Knows):
		return nil, diag.Errorf(diag.Invalid, "the keys of %q cannot be sensitive, since they are shown in the names of the instances", late.Policy)
	}
	return append([]any{}, keys...), nil
}

// planKeySources returns the part of a plan that gives the keys.
func (c *change) planKeySources(whole *plan.Plan, sources plan.Set) (*plan.Plan, error) {
	names := report.List(c.Names.Of(plan.Sorted(sources)))
	if c.options.Up != nil {
		return nil, diag.Errorf(diag.Refused, "the workflow \"deploy\" needs to know all instances, and their keys are not known until %s has run", names).
			Advise("Do without that workflow, or write the keys out.")
	}
	options := c.options
	options.Target = sources
	p, err := c.planWithLosses(options)
	if err != nil {
		return nil, err
	}
	p.StopAfter(sources)
	p.Scope, p.Unchanged = whole.Scope, 0
	c.awaitedKeys = fmt.Sprintf("the rest is planned once %s has run, since that gives the keys of instances", names)
	return p, nil
}

// readWithKeys reads the goal again.
func (c *change) readWithKeys(keys map[string][]any, underWay bool) error {
	order, name, path, moves, namesBefore := c.aimedAt, c.goal.Name, c.goal.Path, c.moves, c.namesBefore
	if underWay {
		order = source.Order{Revision: c.goal.Revision.Number}
	}
	order.Keys, c.Names = keys, c.Records.Names()
	if err := c.aim(order); err != nil {
		return err
	}
	if c.goal.Name, c.goal.Path = name, path; moves != nil {
		c.moves, c.namesBefore = moves, namesBefore
	}
	for _, spec := range c.goal.Wanted.Nodes {
		// The user named the one instance that stood for all.
		if node := spec.ID.Node; node.Key != "" && c.options.Target[node.Template.At(0)] {
			c.options.Target[node] = true
		}
	}
	if underWay {
		return c.Aim(c.goal, c.Records.Deployment.Unfinished)
	}
	return nil
}
