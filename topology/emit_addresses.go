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
		if n.Compute && len(n.Operations) == 0 && !slices.ContainsFunc(addressNames, n.hasValue) {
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
	b.eachOperation(func(guest *node, key string, operation *Operation) {
		if host := b.byID[operation.Host]; wanted[operation.Host] && isLifecycle(key) && !host.incomplete {
			b.errorf(host.position(), "%q can never get an address, but %s of %q must run on it", host.template.Name, key, guest.template.Name).
				Hint("set its attribute public_address (localhost for this machine), or give it a create that returns one")
		}
	})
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
