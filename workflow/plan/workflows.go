package plan

import (
	"slices"

	"opera/internal/addr"
	"opera/topology"
	"opera/workflow/record"
)

// upByWorkflow lays out the way up as a deploy workflow has it. That is all the
// lifecycle of the nodes that it acts on, so what it leaves out counts as done.
func (p *planner) upByWorkflow(down descent) {
	s := p.newScript(p.Wanted, p.Up.Others, record.Deploying)
	begin := p.need(p.add(Task{Quiet: true}), OnSuccess, down.done)
	for _, n := range p.nodes {
		// Any step may read or write any node.
		if p.isNew(n) {
			p.Tasks[begin].Steps = append(p.Tasks[begin].Steps, mark(Adopt, n.spec.ID))
		}
	}
	last, omitted := s.program(p.Up, begin), Set{}
	s.leaveOutTaken(begin)
	for _, n := range p.nodes {
		lifecycle := p.Wanted.Lifecycle(n.spec)
		isUnmade := slices.ContainsFunc(lifecycle, func(call *record.Call) bool { return call.Spec == n.spec }) && (p.isNew(n) || !n.record.Exists)
		waits := n.Action != "" && !p.isNew(n) && slices.ContainsFunc(n.spec.Needs(), func(need addr.Instance) bool { return omitted[need] })
		if !s.touched[n.Node] && (isUnmade || waits) {
			p.Omitted, omitted[n.Node] = append(p.Omitted, n.Node), true
			if n.Action == Create || waits && p.leave(n.record) == nil {
				n.Action = ""
			}
			continue
		}
		var steps []Step
		for _, call := range lifecycle {
			if n.Action == "" && s.called[call.Address()] && !s.touched[call.Spec.ID.Node] && !p.records.IsDone(call.Address()) {
				n.Action = Complete // it is readied for a source that the workflow leaves out
			}
			if call.Name == record.Health {
				steps = append(steps, p.build(call))
			} else if call.Spec == n.spec || s.touched[call.Spec.ID.Node] && s.touched[call.Spec.ID.Target] || s.called[call.Address()] {
				steps = append(steps, run(Accept, call))
			}
		}
		for _, call := range n.notices {
			steps = append(steps, p.build(call))
		}
		steps = only(IfBegun, append(steps, mark(Finish, n.spec.ID)))
		if !s.touched[n.Node] && n.Action != "" {
			steps = p.climb(n)
		} else {
			steps = append(p.prepare(n), steps...)
		}
		last = p.need(p.add(Task{Node: n.Node, Order: n.spec.Order, Steps: steps, Quiet: s.touched[n.Node]}), OnSuccess, last)
	}
}

// leaveOutTaken drops the activities that an earlier run has finished, and that no change
// makes due again. A workflow that undoes anything keeps them all.
func (s *script) leaveOutTaken(first int) {
	for operation := range s.called {
		if record.Undoes(operation.Name) {
			return
		}
	}
	due := map[addr.Operation]bool{}
	for _, n := range s.planner.nodes {
		for _, call := range n.builds {
			due[call.Address()] = true
		}
	}
	for i := first; i < len(s.Tasks); i++ {
		s.Tasks[i].Steps = slices.DeleteFunc(s.Tasks[i].Steps, func(step Step) bool {
			operation := addr.Operation{Entity: step.Address, Name: step.Operation}
			return step.Activity != nil && !due[operation] && s.records.IsDone(operation) &&
				(step.Do == Build || step.Operation == record.Create || s.records.Get(step.Address).HasTaken(step.Name()))
		})
	}
}

// downByWorkflow lays out an undeploy workflow, and returns its end. The default way
// down follows, for what it has left. A node that it never deletes may have been
// left out on purpose, so that one is not deleted without a word.
func (p *planner) downByWorkflow() int {
	s := p.newScript(p.records.AsWanted(), p.Down.Others, record.TearingDown)
	first := len(p.Tasks)
	end := s.program(p.Down, none)
	s.clearWays(first, func(addr.Instance) bool { return true })
	for _, spec := range s.nodes.Nodes {
		if spec.Call(record.Delete) != nil && !s.deletes(spec.ID.Node) && p.records.Get(spec.ID).Exists {
			p.Spared = append(p.Spared, spec.ID.Node)
		}
	}
	return end
}

func (s *script) deletes(node addr.Instance) bool {
	return s.called[addr.Operation{Entity: node.Entity(), Name: record.Delete}]
}

// clearWays puts before each delete the steps that leave its node unused. The order
// among the nodes that the script itself stops or deletes is its author's. It
// returns what goes besides.
func (s *script) clearWays(first int, doomed func(addr.Instance) bool) (gone []*record.Record, stopped Set) {
	stopped = Set{}
	for i := first; i < len(s.Tasks); i++ {
		var steps []Step
		deleted := Set{}
		for _, step := range s.Tasks[i].Steps {
			deleted[step.Address.Node] = deleted[step.Address.Node] || step.Operation == record.Delete
		}
		for _, step := range s.Tasks[i].Steps {
			// A guest cannot be reached once its host has stopped.
			if host := step.Address.Node; deleted[host] && record.Undoes(step.Operation) {
				delete(deleted, host)
				c := s.newClearing(func(node addr.Instance) bool {
					stops := s.called[addr.Operation{Entity: node.Entity(), Name: record.Stop}]
					return s.deletes(node) || stops && s.nodes.Node(node).Node.HostedOn != host
				}, doomed)
				c.clearWay(host)
				steps, gone, stopped = append(steps, c.steps...), append(gone, c.gone...), Union(stopped, c.stopped)
			}
			steps = append(steps, step)
		}
		s.Tasks[i].Steps = steps
	}
	return gone, stopped
}

// An Invocation is what a user or an event has asked to be run on the deployed nodes.
type Invocation struct {
	// Programs run side by side.
	Programs []*Program
	// Sequence holds actions that run one list after another.
	Sequence [][]topology.Action
	// Workflows may be inlined.
	Workflows []topology.Workflow
	// Extra inputs go to every operation.
	Extra map[string]topology.Expr
	// NamesDelete says that the user has called a delete by its name. That is consent
	// to it, but not to that of the node's guests.
	NamesDelete bool
}

// Invoke plans an Invocation. Of the Options only Consent and Protected count.
func Invoke(records *record.Records, deployed *record.Wanted, names *record.Names, invocation Invocation, options Options) (*Plan, error) {
	p := newPlanner(records, names, options)
	p.Wanted = deployed
	s := p.newScript(deployed, invocation.Workflows, record.Invoked)
	s.extra = invocation.Extra
	for _, program := range invocation.Programs {
		s.program(program, none)
	}
	last := none
	for _, actions := range invocation.Sequence {
		last = s.actions(actions, place{}, s.task(place{}, addr.Instance{}, last))
	}
	gone, stopped := s.clearWays(0, func(addr.Instance) bool { return false })
	for i, guest := range gone {
		if !slices.Contains(gone[:i], guest) {
			reason := because("its host %s is deleted", guest.Applied().Node.HostedOn)
			p.Changes = append(p.Changes, &Change{Node: guest.Address.Node, Retired: guest.Retired, Action: Delete, Destroys: true, Reasons: []Reason{reason}})
		}
	}
	for _, spec := range deployed.Nodes {
		switch node := spec.ID.Node; {
		case slices.Contains(gone, records.Node(node)):
		case s.deletes(node):
			p.Changes = append(p.Changes, &Change{Node: node, Action: Delete, Destroys: true, Allowed: invocation.NamesDelete})
		case stopped[node]:
			p.Changes = append(p.Changes, &Change{Node: node, Action: Rerun, Reasons: []Reason{because("it is stopped, since a node that it uses is deleted")}})
		case s.touched[node]:
			p.Changes = append(p.Changes, &Change{Node: node, Action: Rerun})
		}
	}
	p.weigh()
	return p.result()
}
