package plan

import (
	"opera/state"
	"opera/topology"
	"opera/workflow/world"
)

// writes knows which attributes the steps planned so far may write. Each map
// gives the node whose steps do.
type writes struct {
	operations map[operationID]string
	outputs    map[topology.Ref]string
	// first holds the entities for which an operation runs for the first time,
	// and so may write any attribute.
	first map[string]string
	// busy holds the nodes that run any operation of their own.
	busy Set
}

type operationID struct{ entity, name string }

func newWrites() writes {
	return writes{operations: map[operationID]string{}, outputs: map[topology.Ref]string{}, first: map[string]string{}, busy: Set{}}
}

func (w writes) add(call *world.Call, firstTime bool) {
	entity := call.Entity().ID
	w.operations[operationID{entity, call.Name}] = call.Node
	for _, mapping := range call.Outputs {
		w.outputs[mapping.To] = call.Node
	}
	if firstTime {
		w.first[entity] = call.Node
	}
	if call.Relationship == nil {
		w.busy[call.Node] = true
	}
}

// awaited returns the node whose planned steps may change an attribute, or "".
func (p *planner) awaited(ref topology.Ref, result *state.Result) string {
	if node := p.writes.outputs[ref]; node != "" {
		return node
	}
	if result == nil {
		return p.writes.first[ref.Entity]
	}
	// A result also goes with its node, whatever wrote it.
	if n := p.byID[ref.Entity]; n != nil && n.Action == Replace {
		return n.Node
	}
	return p.writes.operations[operationID{result.Entity, result.Operation}]
}

// awaitedAsNew is awaited for the time before any steps are planned, when it is
// known only which nodes will be made anew.
func (p *planner) awaitedAsNew(ref topology.Ref, result *state.Result) string {
	n := p.byID[ref.Entity]
	if n != nil && (p.going[n.Node] && result != nil || !n.isMade() && len(n.spec.Operations) > 0) {
		return n.Node
	}
	return ""
}
