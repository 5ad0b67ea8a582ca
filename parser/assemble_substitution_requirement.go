package parser

import (
	"slices"

	"opera/parser/yamldoc"
)

func (r serviceReader) readRequirementMappings(s *Substitution, parent *yamldoc.Node) {
	uncounted := map[string][]*RequirementMapping{}
	mappings := map[string]int{}
	for key, body := range r.sectionOrSequence(parent, "requirements") {
		m := r.requirementMapping(key, body)
		if m == nil {
			continue
		}
		s.Requirements = append(s.Requirements, m)
		if mappings[m.Name]++; key.IsScalar() {
			uncounted[m.Name] = append(uncounted[m.Name], m)
		}
	}
	// A mapping without a count takes one assignment, or all if it is the only one.
	for name, all := range uncounted {
		if mappings[name] == 1 {
			all[0].Count = Unbounded
		}
	}
	if r.pedantic() {
		r.checkMappedCounts(s)
	}
}

func (r serviceReader) requirementMapping(key, body *yamldoc.Node) *RequirementMapping {
	m, name := &RequirementMapping{Position: key.Position, Count: 1}, key
	if key.Is(yamldoc.List) && key.Len() == 2 {
		var ok bool
		if m.Count, ok = r.count(&key.Children[1]); !ok {
			r.errorf(key.Children[1].Position, "the count of a mapping must be a whole number or UNBOUNDED")
			return nil
		}
		name = &key.Children[0]
	}
	t := r.service.Substitution.Type
	if !r.isName(name) {
		return nil
	}
	if m.Name = name.Text; !t.Requirements.Has(m.Name) {
		r.errorf(name.Position, "the node type %q has no requirement %q", t.Name, m.Name).Suggest(m.Name, t.Requirements.Names())
		return nil
	}
	if r.legacy() && body.Is(yamldoc.Map) && r.fields(key, body, longMappingGrammar) {
		if body = body.Get("mapping"); body == nil {
			return nil
		}
	}
	targets := []yamldoc.Node{*body}
	if body.Is(yamldoc.List) && !r.isPair(body) {
		targets = body.Children
	}
	for i := range targets {
		if target, ok := r.requirementTarget(&targets[i]); ok {
			m.Targets = append(m.Targets, target)
		}
	}
	return m
}

// isPair tells [ node, requirement ] from a list of two selectable nodes.
func (r serviceReader) isPair(n *yamldoc.Node) bool {
	if n.Len() != 2 || !n.Children[0].IsScalar() || !n.Children[1].IsScalar() {
		return false
	}
	first, second := r.service.Nodes.Get(n.Children[0].Text), r.service.Nodes.Get(n.Children[1].Text)
	return first == nil || second == nil || !first.Selects() || !second.Selects()
}

func (r serviceReader) requirementTarget(n *yamldoc.Node) (RequirementTarget, bool) {
	if n.IsScalar() {
		node := r.node(n)
		if node != nil && !node.Selects() {
			r.errorf(n.Position, "%q cannot stand for the requirement's target, since it lacks the directive select", node.Name).
				Hint("add that, or map to one of its requirements as [ %s, requirement ]", node.Name)
		}
		return RequirementTarget{Node: node}, node != nil
	}
	node, named := r.pair(n, "requirement")
	if node == nil {
		return RequirementTarget{}, false
	}
	definition := node.Type.Requirements.Get(named.Text)
	if definition == nil {
		r.errorf(named.Position, "%q has no requirement %q", node.Name, named.Text).Suggest(named.Text, node.Type.Requirements.Names())
		return RequirementTarget{}, false
	}
	bound := 0
	for _, a := range node.Requirements {
		if a.Definition == definition && a.Target != nil && !a.Target.Selects() {
			bound++
		}
	}
	if bound > 0 && bound >= definition.Count.Max {
		r.errorf(named.Position, "the requirement %q of %q already has its target, so it cannot be mapped", named.Text, node.Name).Hint("remove its assignment")
	}
	return RequirementTarget{node, named.Text}, true
}

// checkMappedCounts compares the mappings of each requirement with its count_range.
func (r serviceReader) checkMappedCounts(s *Substitution) {
	taken, needed, open := map[string]int{}, map[string]int{}, map[string]bool{}
	for _, m := range s.Requirements {
		if open[m.Name] {
			r.errorf(m.Position, "an earlier mapping takes all the assignments of %q", m.Name).Hint("move this one before it")
		}
		if open[m.Name] = m.Count == Unbounded; !open[m.Name] {
			taken[m.Name] += min(m.Count, 1<<32)
		}
		if slices.ContainsFunc(m.Targets, RequirementTarget.mandatory) {
			needed[m.Name]++
		}
		// OASIS's examples map requirements that have no lower bound as they please.
		switch bounds := s.Type.Requirements.Get(m.Name).Count; {
		case taken[m.Name] > bounds.Max:
			r.errorf(m.Position, "%q is mapped %d times, but its type allows at most %d", m.Name, taken[m.Name], bounds.Max).Hint("remove this mapping")
		case needed[m.Name] > bounds.Min && bounds.Min > 0:
			r.errorf(m.Position, "%d mandatory requirements depend on %q, but its type promises only %d", needed[m.Name], m.Name, bounds.Min).
				Hint("make this one optional, or raise the lower bound")
		}
	}
}

func (t RequirementTarget) mandatory() bool {
	return t.Requirement != "" && t.Node.Type.Requirements.Get(t.Requirement).Count.Min > 0
}
