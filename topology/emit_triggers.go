package topology

import (
	"slices"

	"opera/parser"
)

// applies tells whether a policy targets a template.
func (b *builder) applies(policy *parser.Policy, template *parser.NodeTemplate) bool {
	b.onTime()
	return len(policy.Nodes)+len(policy.Groups) == 0 || slices.Contains(policy.Nodes, template) ||
		slices.ContainsFunc(policy.Groups, func(group *parser.Group) bool { return slices.Contains(group.Members, template) })
}

func (b *builder) emitTriggers(s *scope) {
	for policy := range s.service.Policies.Values() {
		for trigger := range policy.Triggers.Values() {
			b.graph.Triggers = append(b.graph.Triggers, b.compileTrigger(s, policy, trigger))
		}
	}
}

func (b *builder) compileTrigger(s *scope, policy *parser.Policy, trigger *parser.Trigger) Trigger {
	b.begin(trigger.Position)
	compiled := Trigger{Name: trigger.Name, Event: trigger.Event, Policy: s.prefix + policy.Name, Start: trigger.Start, End: trigger.End}
	for _, target := range b.instancesOf(s, b.targetsOf(s, policy, trigger), trigger.Requirement) {
		c := context{self: target, scope: s, policy: &policy.Entity}
		watch := c
		if watch.mode = watching; trigger.Capability != "" && target.node != nil {
			watch.self = target.node.capability(trigger.Capability)
		}
		compiled.Actions = append(compiled.Actions, b.actions(c, b.conditions(watch, trigger.Condition), trigger.Actions, "")...)
	}
	return compiled
}

// targetsOf returns the template that a trigger's filter names, or else the
// policy's targets that pass it, once each.
func (b *builder) targetsOf(s *scope, policy *parser.Policy, trigger *parser.Trigger) []*parser.NodeTemplate {
	if named := s.service.Nodes.Get(trigger.Node); named != nil {
		return []*parser.NodeTemplate{named}
	}
	templates := policyTargets(s, policy)
	seen := map[*parser.NodeTemplate]bool{}
	return slices.DeleteFunc(templates, func(template *parser.NodeTemplate) bool {
		repeated := seen[template]
		seen[template] = true
		return repeated || !template.Type.DerivesFrom(trigger.NodeType)
	})
}
