package plan

import (
	"opera/internal/addr"
	"opera/state"
	"opera/workflow/record"
)

// writes knows which attributes the steps planned so far may write. Each map
// gives the node whose steps do.
type writes struct {
	operations map[addr.Operation]addr.Instance
	outputs    map[addr.Attribute]addr.Instance
	// first holds the entities for which an operation runs for the first time,
	// and so may write any attribute.
	first map[addr.Entity]addr.Instance
	// busy holds the nodes that run any operation of their own.
	busy Set
}

func newWrites() writes {
	return writes{map[addr.Operation]addr.Instance{}, map[addr.Attribute]addr.Instance{}, map[addr.Entity]addr.Instance{}, Set{}}
}

func (w writes) add(call *record.Call, firstTime bool) {
	node := call.Node()
	w.operations[call.Address()] = node
	for _, mapping := range call.Outputs {
		w.outputs[mapping.To] = node
	}
	if firstTime {
		w.first[call.Spec.ID] = node
	}
	if call.Spec.Node != nil {
		w.busy[node] = true
	}
}

// awaited is the record.Pending of the steps planned so far.
func (p *planner) awaited(attribute addr.Attribute, result *state.Result, isFixed bool) addr.Instance {
	if node, found := p.writes.outputs[attribute]; found {
		return node
	}
	// A result also goes with its node, whatever wrote it.
	if n := p.byID[attribute.Entity.Node]; result != nil && n != nil && (n.mayGo || p.goes(n.Node)) {
		return n.Node
	}
	if result != nil {
		return p.writes.operations[result.By]
	}
	if isFixed {
		return addr.Instance{}
	}
	return p.writes.first[attribute.Entity]
}

// awaitedAsNew is awaited for the time before any steps are planned, when it is
// known only which nodes will be made anew.
func (p *planner) awaitedAsNew(attribute addr.Attribute, result *state.Result, isFixed bool) addr.Instance {
	n := p.byID[attribute.Entity.Node]
	if n != nil && !isFixed && (p.goes(n.Node) && result != nil || (n.record == nil || !n.record.Up) && len(n.spec.Operations) > 0) {
		return n.Node
	}
	return addr.Instance{}
}
