package parser

import "slices"

// InstanceKey is the attribute that holds the key of a keyed instance.
const InstanceKey = "instance_key"

const keysPolicy, hostsType = "opera.policies.Keys", "opera.nodes.Hosts"

// Named reports whether t is, or derives from, the type of that name.
func (t *Type) Named(name string) bool {
	for ; t != nil; t = t.Parent {
		if t.Name == name {
			return true
		}
	}
	return false
}

// Hosts tells whether the target hosts the node. Where no type says so, the
// name of the requirement does.
func (a *RequirementAssignment) Hosts() bool {
	if kind := a.RelationshipType(); kind != nil {
		return kind.Is(HostedOn) || kind.Named("HostedOn")
	}
	return a.Name == "host"
}

// NamedHost returns the template that n names as its host without picking an
// instance, if that has instances of its own.
func (n *NodeTemplate) NamedHost() *NodeTemplate {
	for _, a := range n.Requirements {
		if a.Target != nil && !a.Target.Selects() && a.TargetIndex == nil && a.Hosts() {
			return a.Target
		}
	}
	return nil
}

// Targets returns the templates that a policy names, itself or through groups.
func (p *Policy) Targets() []*NodeTemplate {
	templates := slices.Clone(p.Nodes)
	for _, group := range p.Groups {
		templates = append(templates, group.Members...)
	}
	return templates
}

// assignKeys gives each template the Keys policy that targets it, or else its host's.
// One of the Hosts type is its own policy.
func (a *assembly) assignKeys() {
	for n := range a.Nodes.Values() {
		if n.Type.Named(hostsType) && !n.Selects() && !n.Abstract() {
			n.Keys = &Policy{Entity: Entity{Header: n.Header}, Nodes: []*NodeTemplate{n}, Roll: n}
		}
	}
	for policy := range a.Policies.Values() {
		if !policy.Type.Named(keysPolicy) {
			continue
		}
		if policy.untargeted {
			a.errorf(policy.Position, "the policy %q has no targets to give its keys to", policy.Name).Hint("list the node templates under targets")
		}
		for _, n := range policy.Targets() {
			switch {
			case n.Selects():
				a.errorf(policy.Position, "%q selects nodes that exist, so it cannot be given keys", n.Name).Hint("target the template that makes them")
			case n.Keys != nil && n.Keys != policy:
				a.errorf(policy.Position, "%q gets keys from both %q and %q", n.Name, n.Keys.Name, policy.Name).
					Hint("take it out of the targets of one").See(n.Keys.Position, "the other policy")
			default:
				n.Keys = policy
			}
		}
	}
	settled := map[*NodeTemplate]bool{}
	for n := range a.Nodes.Values() {
		var guests []*NodeTemplate
		for ; n != nil && n.Keys == nil && !settled[n] && !n.Selects(); n = n.NamedHost() {
			guests, settled[n] = append(guests, n), true
		}
		for i := 0; n != nil && i < len(guests); i++ {
			guests[i].Keys = n.Keys
		}
	}
}

// takeKey moves the key in a call such as [ app, blue, address ] into its Path.
// A name that the template's type has keeps that meaning.
func (c checker) takeKey(e *Expr) {
	n := c.service.Nodes.Get(e.Path.Start)
	if n == nil || n.Keys == nil || e.Path.Index != (Index{}) || e.Path.Steps != nil || len(e.Args) < 2 || !hasWord("get_property get_attribute", e.Function) {
		return
	}
	key := e.Args[0]
	if name := key.name(); n.Type.attribute(name) != nil || n.Type.stepTo(name) != "" {
		return
	}
	if e.Args = e.Args[1:]; !e.Path.Loose && !c.unitOf(e).about(NodeKind).readSteps(e) || len(e.Args) == 0 {
		c.fail(e, e.Position, "%s takes the name of what to read at the end of its path", e.Function)
		return
	}
	e.Path.Index = Index{Expr: key}
}
