package record

import (
	"slices"

	"opera/executor"
	"opera/internal/addr"
)

// Machines returns the Computes that go with a node which has parts of its own, as a
// module has: those that take their address or their key from it.
func (e *Record) Machines() (machines []addr.Instance) {
	node := e.Address.Node
	if call := e.Applied().Call(Delete); call == nil || !executor.Kind(call.Kind).Plans() {
		return nil
	}
	for _, other := range e.records.Nodes() {
		spec := other.Applied()
		if !other.Exists || !spec.Node.Compute {
			continue
		}
		isMine := other.Address.Node.Key != "" && slices.Contains(other.withLinks().Needs(), node)
		for _, name := range addresses {
			for ref := range other.AsApplied().written(addr.Attribute{Entity: other.Address, Name: name}).Refs() {
				isMine = isMine || ref.Entity.Node == node
			}
		}
		if isMine {
			machines = append(machines, other.Address.Node)
		}
	}
	return machines
}

// Found records that the attempt came upon a thing which was there already, so that no rollback takes that for its own.
func (a *Attempt) Found() { a.Creates, a.Record.edit().Imported = false, true }
