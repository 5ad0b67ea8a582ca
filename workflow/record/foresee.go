package record

import (
	"slices"

	"opera/executor"
	"opera/internal/addr"
	"opera/state"
)

// A Foresight tells which values are known before a plan's operations have run.
type Foresight struct {
	records *Records
	wanted  *Wanted
	// remade holds the nodes whose results go with them.
	remade Set
	// pending holds the operations that have yet to run, in order, by the entities that they may write.
	pending map[addr.Entity][]*Call
	order   map[addr.Operation]int
	// told holds what opera's own playbooks have returned in check mode.
	told map[addr.Operation]map[string]any
}

// Foresee begins with no operation pending.
func (r *Records) Foresee(wanted *Wanted, remade Set) *Foresight {
	return &Foresight{r, wanted, remade, map[addr.Entity][]*Call{}, map[addr.Operation]int{}, map[addr.Operation]map[string]any{}}
}

// Add notes the next operation of the way up.
func (f *Foresight) Add(call *Call) {
	f.order[call.Address()], f.pending[call.Spec.ID] = len(f.order), append(f.pending[call.Spec.ID], call)
	for _, mapping := range call.Outputs {
		f.pending[mapping.To.Entity] = append(f.pending[mapping.To.Entity], call)
	}
}

// Tell takes what an operation returned in check mode. A user's playbook may have
// made that up from skipped tasks, so only opera's own are believed.
func (f *Foresight) Tell(call *Call, outputs map[string]any) {
	if call.IsBuiltin() {
		f.told[call.Address()] = outputs
	}
}

// Remakes reports whether a node is to be made anew. A nil Foresight knows of none.
func (f *Foresight) Remakes(node addr.Instance) bool { return f != nil && f.remade[node] }

// Creates reports whether a node's create has yet to make it.
func (f *Foresight) Creates(node addr.Instance) bool {
	_, isPending := f.order[addr.Operation{Entity: node.Entity(), Name: Create}]
	return isPending && (f.remade[node] || f.records.Node(node) == nil || !f.records.Node(node).Whole)
}

// View returns the values that an operation will see. Where one has yet to be
// returned, it sets awaited to the node that will do so.
func (f *Foresight) View(call *Call, awaited *addr.Instance) *View {
	view := f.records.ViewOf(call.Spec, f.wanted)
	held := view.override
	view.override = func(attribute addr.Attribute) (any, bool) {
		if held != nil {
			if answer, answered := held(attribute); answered {
				return answer, true
			}
		}
		for _, writer := range slices.Backward(f.pending[attribute.Entity]) {
			if writer.Node() == call.Node() && f.order[writer.Address()] >= f.order[call.Address()] {
				continue
			}
			if told, isTold := f.told[writer.Address()][attribute.Name]; isTold && writer.Node() == call.Node() && writer.Spec.ID == attribute.Entity {
				return told, true
			}
			if mayWrite(writer, attribute, view.Result(attribute)) {
				*awaited = writer.Node()
				return nil, true
			}
		}
		if f.remade[attribute.Entity.Node] && view.Result(attribute) != nil {
			written, _ := view.written(attribute).Eval(view.Lookup) // a failure shows when the operation runs
			return written, true
		}
		return nil, false
	}
	return view
}

func mayWrite(call *Call, attribute addr.Attribute, last *state.Result) bool {
	for _, mapping := range call.Outputs {
		if mapping.To == attribute {
			return true
		}
	}
	if last != nil && last.By == call.Address() {
		return true
	}
	_, isProperty := call.Spec.Properties[attribute.Name]
	return call.Kind == string(executor.Playbook) && call.Spec.ID == attribute.Entity && !isProperty &&
		call.Stage().Mentions("set_stats") && call.Stage().Mentions(attribute.Name)
}
