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

// MachinesByAddress is Machines, for a record that may be nil, by how each is reached.
func (e *Record) MachinesByAddress() map[string][]*Record {
	machines := map[string][]*Record{}
	if e == nil || e.Address.IsRelationship() {
		return machines
	}
	for _, node := range e.Machines() {
		machine := e.records.Node(node)
		if host, err := machine.AsApplied().Host(node); err == nil && host.Address != executor.LocalAddress {
			machines[host.Address] = append(machines[host.Address], machine)
		}
	}
	return machines
}

// OnRemade returns the nodes on the machines that a node's plan may make anew, and whether that is sure.
func (e *Record) OnRemade(plan *executor.Plan) map[*Record]bool {
	if len(plan.Remakes) == 0 {
		return nil
	}
	remade, guests := map[*Record]bool{}, map[*Record]bool{}
	for address, machines := range e.MachinesByAddress() {
		for _, machine := range machines {
			if isSure, may := plan.Remakes[address]; may {
				remade[machine] = isSure
			}
		}
	}
	for _, guest := range e.records.Nodes() {
		for host := guest; host != nil && guest.Exists; host = e.records.Node(host.Applied().Node.HostedOn) {
			if isSure, may := remade[host]; may && host != guest {
				guests[guest] = isSure
			}
		}
	}
	return guests
}

// MayRemake records that the attempt sets out on a plan, since its end may never be learnt.
// Of what ran on a machine that may be new, all that bears repeating is due again.
func (a *Attempt) MayRemake(plan *executor.Plan) {
	for guest := range a.Record.OnRemade(plan) {
		if guest.invalidateAllBut(Create); guest.Applied().Node.MayRepeat() {
			guest.Invalidate(Create)
		}
	}
}

// Remade records that the attempt has acted on a plan. Nothing is left on a machine that is sure to be new.
func (a *Attempt) Remade(plan *executor.Plan) {
	a.MayRemake(plan)
	for guest, isSure := range a.Record.OnRemade(plan) {
		if isSure {
			guest.Invalidate(Create)
			guest.Lowered()
		}
	}
	for address, machines := range a.Record.MachinesByAddress() {
		for _, machine := range machines {
			if plan.Remakes[address] {
				machine.forgetHostKey()
			}
		}
	}
}

// Found records that the attempt came upon a thing which was there already, so that no rollback takes that for its own.
func (a *Attempt) Found() { a.Creates, a.Record.edit().Imported = false, true }
