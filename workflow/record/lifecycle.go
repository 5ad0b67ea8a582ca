package record

import (
	"slices"

	"opera/internal/addr"
	"opera/state"
)

// The operations of the lifecycle.
const (
	// Deliver is opera's own: it copies the artifacts that have a deploy_path.
	Deliver             = "Artifacts.deliver"
	Create              = "Standard.create"
	Configure           = "Standard.configure"
	Start               = "Standard.start"
	Health              = "Health.check"
	Stop                = "Standard.stop"
	Delete              = "Standard.delete"
	PreConfigureSource  = "Configure.pre_configure_source"
	PreConfigureTarget  = "Configure.pre_configure_target"
	PostConfigureSource = "Configure.post_configure_source"
	PostConfigureTarget = "Configure.post_configure_target"
	AddTarget           = "Configure.add_target"
	AddSource           = "Configure.add_source"
	TargetChanged       = "Configure.target_changed"
	RemoveTarget        = "Configure.remove_target"
	RemoveSource        = "Configure.remove_source"
)

// The states of a node that opera itself gives meaning to.
const (
	Initial = "initial"
	Started = "started"
	Errored = "error"
)

// whose says which entities' operations a phase runs.
type whose int

const (
	own whose = iota
	// ownIfCompute and ownUnlessCompute place the delivery: a Compute's artifacts
	// go onto the machine itself, which exists only once it has started.
	ownIfCompute
	ownUnlessCompute
	outgoing
	incoming
)

// A phase is a place in a node's lifecycle.
type phase struct {
	whose      whose
	operations []string
	// during and after are the node's states.
	during, after string
	// running says that the node has started by then.
	running bool
}

// wayUp and wayDown are the order of the lifecycle. Nothing else knows it.
var (
	wayUp = []phase{
		{whose: ownUnlessCompute, operations: []string{Deliver}},
		{whose: own, operations: []string{Create}, during: "creating", after: "created"},
		{whose: outgoing, operations: []string{PreConfigureSource}},
		{whose: incoming, operations: []string{PreConfigureTarget}},
		{whose: own, operations: []string{Configure}, during: "configuring", after: "configured"},
		{whose: outgoing, operations: []string{PostConfigureSource}},
		{whose: incoming, operations: []string{PostConfigureTarget}},
		{whose: own, operations: []string{Start}, during: "starting", after: Started},
		{whose: ownIfCompute, operations: []string{Deliver}, running: true},
		{whose: own, operations: []string{Health}, running: true},
		{whose: outgoing, operations: []string{AddTarget, AddSource}, running: true},
	}
	wayDown = []phase{
		{whose: outgoing, operations: []string{RemoveTarget, RemoveSource}},
		{whose: own, operations: []string{Stop}, during: "stopping", after: "configured"},
		{whose: own, operations: []string{Delete}, during: "deleting", after: Initial},
	}
)

func phaseOf(way []phase, name string) (phase, bool) {
	if i := slices.IndexFunc(way, func(p phase) bool { return slices.Contains(p.operations, name) }); i >= 0 {
		return way[i], true
	}
	return phase{}, false
}

// Builds reports whether an operation is on the way up.
func Builds(name string) bool {
	_, found := phaseOf(wayUp, name)
	return found
}

// Undoes reports whether an operation is on the way down.
func Undoes(name string) bool {
	_, found := phaseOf(wayDown, name)
	return found
}

// Adds reports whether an operation is one that the remove operations undo.
func Adds(name string) bool {
	p, _ := phaseOf(wayUp, name)
	return p.whose == outgoing && p.running
}

// OnTarget reports whether an operation is in the lifecycle of a relationship's target.
func OnTarget(name string) bool {
	p, _ := phaseOf(wayUp, name)
	return p.whose == incoming
}

// statesOf returns a node's state during and after one of its operations.
func statesOf(name string) (during, after string) {
	p, found := phaseOf(wayUp, name)
	if !found {
		p, _ = phaseOf(wayDown, name)
	}
	return p.during, p.after
}

// Reached lists the operations that still hold for a node in a state other than
// started, and says whether it is owed a stop.
func Reached(state string) (done []string, up bool) {
	switch state {
	case "stopping":
		done, _ = Reached("starting")
		return done, true
	case "deleting":
		return Reached("created")
	}
	for _, p := range wayUp {
		if p.during == state {
			return done, p.after == Started
		}
		if p.whose == own && !p.running {
			if done = append(done, p.operations...); p.after == state {
				return done, false
			}
		}
	}
	return nil, false
}

// calls lists the implemented operations of a way, in order.
func calls(way []phase, node *Spec, out, in []*Spec) (all []*Call) {
	for _, p := range way {
		var owners []*Spec
		switch {
		case p.whose == outgoing:
			owners = out
		case p.whose == incoming:
			owners = in
		case node != nil && (p.whose == own || node.Node.Compute == (p.whose == ownIfCompute)):
			owners = []*Spec{node}
		}
		for _, owner := range owners {
			for _, name := range p.operations {
				if call := owner.Call(name); call != nil {
					call.running = p.running
					all = append(all, call)
				}
			}
		}
	}
	return all
}

// Lifecycle lists the operations that deploy a node, in order.
func (w *Wanted) Lifecycle(node *Spec) []*Call {
	return calls(wayUp, node, node.Links, w.incoming[node.ID.Node])
}

// Incoming lists the relationships that lead to a node and have operations.
func (w *Wanted) Incoming(node addr.Instance) []*Spec { return w.incoming[node] }

// Teardown lists the operations that take a node down, in order.
func (s *Spec) Teardown() []*Call { return calls(wayDown, s, s.Links, nil) }

// Lowering lists the operations that undo a node's start, or a relationship's add operations.
func (s *Spec) Lowering() []*Call {
	if s.Node == nil {
		return calls(wayDown, nil, []*Spec{s}, nil)
	}
	return slices.DeleteFunc(calls(wayDown, s, nil, nil), func(call *Call) bool { return call.Name == Delete })
}

// Connection lists a relationship's operations on the way up: those of its
// target's lifecycle, and those of its source's.
func (s *Spec) Connection() (onTarget, onSource []*Call) {
	return calls(wayUp, nil, nil, []*Spec{s}), calls(wayUp, nil, []*Spec{s}, nil)
}

// restarter names the operation that undoes a stop.
func (s *Spec) restarter() string {
	if s.Operations[Start] == nil && s.Operations[Stop] != nil {
		return Configure
	}
	return Start
}

// A Redo is what it takes to run some of a node's operations again in place.
type Redo struct {
	// Reload says that the node takes its new configuration while it runs.
	Reload bool
	// Again holds the operations that count as not done.
	Again map[addr.Operation]bool
	// Stop says that the node is stopped first, and Detach holds the relationships
	// whose add operations are undone first.
	Stop   bool
	Detach map[addr.Entity]bool
}

// Redo applies the rule of change to a node's lifecycle: a changed operation runs
// again, and so do those that follow it. Only its own change repeats create.
// paused says that the node will have been stopped for another's sake.
func (r *Records) Redo(node *Spec, lifecycle []*Call, changed map[addr.Operation]bool, paused bool) Redo {
	redo := Redo{Again: map[addr.Operation]bool{}, Detach: map[addr.Entity]bool{}}
	record := r.Get(node.ID)
	// A node that has failed its health check is started again.
	restart := record.Operations[Health].Outcome == state.Failed
	for _, call := range lifecycle {
		address, isOwn := call.Address(), call.Spec == node
		restarts := isOwn && call.Name == node.restarter()
		// A start that is merely undone is finished, and needs no stop.
		isChanged := changed[address] || restarts && restart || isOwn && call.Name != Start && (paused && restarts || !r.IsDone(address))
		configurable := call.Name != Deliver && call.Name != Create && call.Name != Start
		if isChanged && !call.running {
			reloads := node.Node.Reload && record.Up && configurable && !restart && !paused
			redo.Stop, redo.Reload = redo.Stop || !reloads, redo.Reload || reloads
		}
		follows := redo.Stop && call.Name != Create || redo.Reload && (configurable && !call.running || call.Name == Health)
		if isChanged || follows || paused && (restarts || Adds(call.Name) || call.Name == Health) {
			redo.Again[address] = true
			redo.Detach[call.Spec.ID] = redo.Detach[call.Spec.ID] || Adds(call.Name)
		}
	}
	for _, call := range lifecycle {
		if Adds(call.Name) && redo.Detach[call.Spec.ID] {
			redo.Again[call.Address()] = true
		}
	}
	return redo
}
