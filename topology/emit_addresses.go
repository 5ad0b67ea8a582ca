package topology

import (
	"maps"
	"slices"

	"opera/internal/addr"
	"opera/internal/value"
)

// addressNames are the attributes that say where a Compute is.
var addressNames = []string{"public_address", "private_address"}

// checkAddresses refuses a Compute on which the lifecycle must run something, but
// which has no address and no operation that could return one.
func (b *builder) checkAddresses() {
	wanted := map[addr.Instance]bool{}
	for _, n := range b.graph.Nodes {
		if n.Compute && !n.mayReturnAddress() && !slices.ContainsFunc(addressNames, n.hasValue) {
			wanted[n.ID.Node] = true
		}
	}
	if len(wanted) == 0 {
		return
	}
	b.eachOperation(func(_ *node, _ string, operation *Operation) {
		for _, output := range operation.Outputs {
			if slices.Contains(addressNames, output.To.Name) {
				delete(wanted, output.To.Entity.Node)
			}
		}
	})
	refuse := func(id addr.Instance, what string, guest *node) {
		if host := b.byID[id]; wanted[id] && !host.incomplete {
			b.errorf(host.position(), "%q can never get an address, but %s of %q must run on it", host.template.Name, what, guest.template.Name).
				Hint("set its attribute public_address (localhost for this machine), or give it a create that returns one")
		}
	}
	b.eachOperation(func(guest *node, key string, operation *Operation) {
		if isLifecycle(key) {
			refuse(operation.Host, key, guest)
		}
	})
	for _, n := range b.graph.Nodes {
		if slices.ContainsFunc(n.Artifacts, func(a Artifact) bool { return a.DeployPath != "" && !a.External }) {
			host := n.Host
			if n.Compute {
				host = n.ID.Node
			}
			refuse(host, "the delivery of an artifact", b.byID[n.ID.Node])
		}
	}
}

// mayReturnAddress reports whether n has an operation that could run before those of its guests.
func (n *Node) mayReturnAddress() bool {
	for key := range n.Operations {
		if key != standard+".stop" && key != standard+".delete" {
			return true
		}
	}
	return false
}

func (e *Entity) hasValue(name string) bool {
	for _, values := range []map[string]Expr{e.Attributes, e.Properties} {
		if held, has := values[name]; has && (!isConstant(held) || !value.Equal(held.Value, "")) {
			return true
		}
	}
	return false
}

// eachOperation visits those of each node and its relationships, in a fixed order.
func (b *builder) eachOperation(visit func(n *node, key string, operation *Operation)) {
	for _, n := range b.graph.Nodes {
		b.onTime()
		entities := []*Entity{&n.Entity}
		for _, r := range n.Relationships {
			entities = append(entities, &r.Entity)
		}
		for _, entity := range entities {
			for _, key := range slices.Sorted(maps.Keys(entity.Operations)) {
				visit(b.byID[n.ID.Node], key, entity.Operations[key])
			}
		}
	}
}
