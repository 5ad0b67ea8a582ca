package topology

import (
	"slices"

	"opera/internal/addr"
	"opera/internal/diag"
	"opera/parser"
)

// A Policy is one of the service's, for whoever knows what its type means.
type Policy struct {
	Name string
	// Types names its type and those that this is derived from.
	Types []string
	// Targets are the templates that it applies to. An abstract one stands as its parts.
	Targets    []addr.Template
	Properties map[string]Expr
	At         diag.Position
}

func (b *builder) emitPolicy(s *scope, policy *parser.Policy) {
	var values Entity
	b.emitValues(place{scope: s, template: &policy.Entity}, &values)
	emitted := Policy{Name: s.prefix + policy.Name, Properties: values.Properties, At: policy.Position}
	for kind := policy.Type; kind != nil; kind = kind.Parent {
		emitted.Types = append(emitted.Types, kind.Name)
	}
	for _, template := range policyTargets(s, policy) {
		for _, member := range s.families[template].members {
			for _, part := range member.parts() {
				emitted.Targets = append(emitted.Targets, addr.Template(part.name))
			}
		}
		emitted.Targets = append(emitted.Targets, addr.Template(s.families[template].name)) // it may have no instance now
	}
	slices.Sort(emitted.Targets)
	emitted.Targets = slices.Compact(emitted.Targets)
	b.graph.Policies = append(b.graph.Policies, emitted)
	if policy.Type.Named(rolloutPolicy) {
		b.checkRollout(place{scope: s, template: &policy.Entity}, emitted)
	}
}

const rolloutPolicy = "opera.policies.Rollout"

// checkRollout refuses a Rollout that a plan could not be made from.
func (b *builder) checkRollout(p place, rollout Policy) {
	for name := range p.kind().Properties.Names() {
		if e := b.property(p, name); !b.unavailable(e) && !isConstant(e) {
			b.errorf(p.propertySource(name).Position, "property %q of the rollout %q must be known before the run, so it cannot read an attribute", name, rollout.Name).
				Hint("write it out, or take it from an input")
		}
	}
	for _, target := range rollout.Targets {
		if other, taken := b.rollouts[string(target)]; taken {
			b.errorf(rollout.At, "%q is a target of two rollouts, %q and %q", target, other.Name, rollout.Name).
				Hint("list it in the targets of only one; a policy without targets applies to every node").See(other.At, "the other one")
		}
		put(&b.rollouts, string(target), &rollout)
	}
}

// policyTargets returns the templates that a policy names, or all if it names none.
func policyTargets(s *scope, policy *parser.Policy) []*parser.NodeTemplate {
	if len(policy.Nodes)+len(policy.Groups) == 0 {
		return slices.Collect(s.service.Nodes.Values())
	}
	return policy.Targets()
}
