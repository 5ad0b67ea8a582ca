package topology

import (
	"opera/internal/value"
	"opera/parser"
)

// LateKeys are those of a policy that reads them from attributes, such as a module's
// outputs. The graph has the keys that its Options gave, and is built again for others.
type LateKeys struct {
	Policy string
	Keys   Expr
	// Used is nil where there were none, so that one instance stands for all.
	Used []any
}

// isLate tells whether keys can be worked out from attributes.
func isLate(e Expr) bool {
	return e.contains(func(part Expr) bool { return part.Ref != nil }) && !e.HasSecret() &&
		!e.contains(func(part Expr) bool { return part.Func == unknownFunc || value.Any(part.Value, value.Evaluates) })
}

// lateKeys returns the keys to go by for now, which may be nil.
func (b *builder) lateKeys(list *keyList, s *scope, policy *parser.Policy, e Expr) Expr {
	late := LateKeys{Policy: s.prefix + policy.Name, Keys: e, Used: b.options.Keys[s.prefix+policy.Name]}
	for _, target := range policy.Targets() {
		for _, name := range []string{s.prefix + target.Name, s.formerName(target)} {
			if late.Used == nil && name != "" && b.options.DeployedKeys != nil {
				late.Used = b.options.DeployedKeys(name)
			}
		}
	}
	if b.graph.LateKeys, list.from = append(b.graph.LateKeys, late), e; late.Used == nil {
		return Expr{}
	}
	return Expr{Value: late.Used}
}

// addKeySources has keyed nodes wait for those that give their keys, and go before them.
func (w *waits) addKeySources() {
	for _, n := range w.nodes {
		if n.keys != nil && n.emitted != nil {
			for ref := range n.keys.from.Refs() {
				w.add(n, w.byID[ref.Entity.Node])
			}
		}
	}
}
