package parser

import (
	"cmp"

	"opera/parser/yamldoc"
)

const linkedAnyway = "the relationship is made all the same; name another node, or correct the requirement's definition"

// takesAnyTarget reports whether a named target need not fit, as in xOpera. A built-in
// type on something other than the host that it asks for would act on this machine.
func (r serviceReader) takesAnyTarget(source *NodeTemplate, a *RequirementAssignment) bool {
	for t := source.Type; t != nil; t = t.Parent {
		if t.unit.location == libraryLocation {
			return false
		}
	}
	return r.lenient() && a.Target != nil
}

// checkTarget chooses the capability of an explicit target, and checks that all
// three parties allow the relationship.
func (r serviceReader) checkTarget(source *NodeTemplate, a *RequirementAssignment, named *yamldoc.Node) bool {
	if a.Target == source && !r.strict() && a.TargetIndex == nil {
		r.errorf(named.Position, "%q requires itself", source.Name).Hint("name another node")
		return false
	}
	c := a.Target.Type.Capabilities.Get(cmp.Or(a.Capability, a.Definition.CapabilityName))
	if c == nil {
		r.onTime(a.Position)
		if c = a.chooseCapability(source); c == nil {
			wanted := cmp.Or(a.CapabilityType, a.Definition.Capability)
			if wanted == nil {
				return true
			}
			const message = "%q needs a capability of type %q, which %q lacks"
			if r.takesAnyTarget(source, a) {
				r.advisef(slipCapability, named.Position, message, a.Name, wanted.Name, a.Target.Name).Hint(linkedAnyway)
				return true
			}
			r.errorf(named.Position, message, a.Name, wanted.Name, a.Target.Name).
				Hint("name another node, or add the capability to the type %q", a.Target.Type.Name).See(shown(a.Definition.Position), "required here")
			return false
		}
	}
	a.Capability = c.Name
	if !source.Type.DerivesFromAny(c.Type.ValidSources) {
		r.slipf(slipSource, named.Position, "the capability %q of %q is for nodes of type %s, which %q is not",
			c.Name, a.Target.Name, typeNames(c.Type.ValidSources), source.Name)
	}
	if t := a.RelationshipType(); t != nil {
		if reason := t.refusal(source.Type, a.Target.Type, c.Type); reason != "" {
			r.refinementf(named.Position, "a relationship of type %q cannot join %q to %q: %s", t.Name, source.Name, a.Target.Name, reason)
		}
	}
	return true
}

// chooseCapability prefers a capability that accepts the source, and then one
// that is called as the requirement is.
func (a *RequirementAssignment) chooseCapability(source *NodeTemplate) (best *CapabilityDefinition) {
	bestScore := 0
	for name, c := range a.Target.Type.Capabilities.All() {
		if !c.Type.DerivesFrom(a.Definition.Capability) || !c.Type.DerivesFrom(a.CapabilityType) {
			continue
		}
		score := 1
		if t := a.RelationshipType(); source.Type.DerivesFromAny(c.Type.ValidSources) && (t == nil || t.refusal(source.Type, a.Target.Type, c.Type) == "") {
			score += 2
		}
		if name == a.Name {
			score++
		}
		if score > bestScore {
			best, bestScore = c, score
		}
	}
	return best
}

// refusal says why a relationship of type t cannot join two nodes, or "".
func (t *Type) refusal(source, target, capability *Type) string {
	switch {
	case !source.DerivesFromAny(t.ValidSources):
		return "its source must be of type " + typeNames(t.ValidSources)
	case !target.DerivesFromAny(t.ValidTargets):
		return "its target must be of type " + typeNames(t.ValidTargets)
	case !capability.DerivesFromAny(t.ValidCapabilities):
		return "it needs a capability of type " + typeNames(t.ValidCapabilities)
	case !t.DerivesFromAny(capability.ValidRelationships):
		return "the capability takes only " + typeNames(capability.ValidRelationships)
	}
	return ""
}
