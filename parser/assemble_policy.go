package parser

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"opera/internal/value"
	"opera/parser/yamldoc"
)

var (
	policyGrammar  = grammar{"a policy", "type properties targets triggers", "", ""}
	triggerGrammar = grammar{"a trigger", "event condition action",
		"event_type schedule target_filter constraint period evaluations method", ""}
	scheduleGrammar     = grammar{what: "a schedule", common: "start_time end_time"}
	targetFilterGrammar = grammar{what: "a target filter", common: "node requirement capability"}
)

// admits reports whether a group or policy may hold a member of a type.
func (r serviceReader) admits(holder *Entity, name *yamldoc.Node, t *Type) bool {
	r.onTime(name.Position)
	if t.DerivesFromAny(holder.Type.Members) {
		return true
	}
	r.errorf(name.Position, "the %s %q is for %s, but %q is of type %q", holder.Type.Kind, holder.Name, typeNames(holder.Type.Members), name.Text, t.Name).
		Hint("remove it from the list")
	return false
}

func (r serviceReader) declarePolicies(parent *yamldoc.Node) {
	for name, body := range r.sectionOrSequence(parent, "policies") {
		if !r.isName(name) || !r.claim(policyNoun, name) {
			continue
		}
		if e, ok := r.entity(name, body, policyGrammar, PolicyKind); ok {
			p := &Policy{Entity: e}
			r.service.Policies.set(name.Text, p)
			r.then(func() { r.readPolicy(p, body) })
		}
	}
}

func (r serviceReader) readPolicy(p *Policy, body *yamldoc.Node) {
	r.readEntity(&p.Entity, body)
	r.checkRequired(&p.Entity, func() string { return fmt.Sprintf("the policy %q", p.Name) })
	for _, name := range r.names(body, "targets") {
		switch s := r.subject(name); {
		case s.Node != nil && r.admits(&p.Entity, name, s.Node.Type):
			p.Nodes = append(p.Nodes, s.Node)
		case s.Group != nil && (len(ofKind(p.Type.Members, GroupKind)) == 0 && r.legacy() || r.admits(&p.Entity, name, s.Group.Type)):
			p.Groups = append(p.Groups, s.Group)
		}
	}
	p.untargeted = body.Get("targets").Len() == 0 && len(p.Nodes)+len(p.Groups) == 0
	p.Triggers = r.triggers(body, p.Type.Triggers)
	if len(p.Nodes)+len(p.Groups) == body.Get("targets").Len() {
		r.later(func() {
			for trigger := range p.Triggers.Values() {
				r.checkTrigger(p, trigger)
			}
		})
	}
}

// subject returns the node or group that name names.
func (r serviceReader) subject(name *yamldoc.Node) Subject {
	switch {
	case !r.isName(name):
	case r.has(nodeNoun, name):
		return Subject{Node: r.service.Nodes.Get(name.Text)}
	case r.has(groupNoun, name):
		return Subject{Group: r.service.Groups.Get(name.Text)}
	default:
		r.service.unknown("node template or group", name.Text, name.Position).
			Suggest(name.Text, r.service.Nodes.Names()).Suggest(name.Text, r.service.Groups.Names())
	}
	return Subject{}
}

func (r reader) triggers(parent *yamldoc.Node, inherited Table[*Trigger]) Table[*Trigger] {
	all := cloned(r, inherited)
	for name, body := range r.section(parent, "triggers") {
		if earlier := inherited.Get(name.Text); earlier != nil && !r.legacy() {
			r.errorf(name.Position, "the inherited trigger %q cannot be changed", name.Text).Hint("give this one another name").See(earlier.Position, "defined here")
		}
		if r.fields(name, body, triggerGrammar) {
			all.set(name.Text, r.trigger(name, body))
		}
	}
	return all
}

func (r reader) trigger(name, body *yamldoc.Node) *Trigger {
	t := &Trigger{Header: r.headerOf(name, body, Header{})}
	event := cmp.Or(body.Get("event_type").Get("type"), body.Get("event_type"))
	if event == nil {
		event = r.require(name, body, "event")
	}
	if r.isName(event) {
		t.Event = event.Text
	}
	if key, n := body.Entry("schedule"); n != nil && r.fields(key, n, scheduleGrammar) {
		t.Start, t.End = r.instant(n.Get("start_time")), r.instant(n.Get("end_time"))
	}
	if key, n := body.Entry("target_filter"); n != nil && r.fields(key, n, targetFilterGrammar) {
		t.Node, t.Requirement, t.Capability = r.text(n, "node"), r.text(n, "requirement"), r.text(n, "capability")
		t.NodeType = r.findType(NodeKind, t.Node)
	}
	t.Condition = r.about(NodeKind).triggerCondition(cmp.Or(body.Get("condition"), body.Get("constraint")))
	if action := r.require(name, body, "action"); action.Is(yamldoc.Map) && r.version < "1.3" {
		r.advisef(slipGrammar, action.Position, "opera runs only actions that are written as a list of activities")
	} else if action != nil {
		t.Actions = r.activities(body, "action")
	}
	return t
}

func (r reader) instant(n *yamldoc.Node) time.Time {
	if n == nil {
		return time.Time{}
	}
	timestamp, _ := r.value(n, primitiveSchema("timestamp"), subject{noun: "the time"}).Literal.(value.Timestamp)
	return timestamp.Time
}

// triggerCondition leaves out what TOSCA 1.x addresses to a monitor: a period,
// and a constraint in prose or on no attribute.
func (r reader) triggerCondition(n *yamldoc.Node) *Expr {
	if !r.legacy() {
		return r.clauses(n, nil)
	}
	if hasAny(n, "constraint period evaluations method") {
		n = n.Get("constraint")
	}
	if n.IsScalar() || hasAny(n, operators) {
		return nil
	}
	return r.clauses(n, nil)
}

func (r serviceReader) checkTrigger(p *Policy, t *Trigger) {
	nodes := slices.Clone(p.Nodes)
	for _, g := range p.Groups {
		nodes = append(nodes, g.Members...)
	}
	if nodes == nil {
		nodes = slices.Collect(r.service.Nodes.Values())
	}
	r.onTime(t.Position)
	if t.Node != "" && t.NodeType == nil {
		filtered := r.node(&yamldoc.Node{Kind: yamldoc.String, Text: t.Node, Position: t.Position})
		if nodes = []*NodeTemplate{filtered}; filtered == nil {
			return
		}
	}
	if !r.service.Nodes.Has(t.Node) {
		nodes = slices.DeleteFunc(nodes, func(n *NodeTemplate) bool { return !n.Type.DerivesFrom(t.NodeType) })
	}
	report := r.errorf
	if r.strict() {
		report = r.refinementf // in TOSCA 1.x the operation may be an orchestrator's own
	}
	for _, a := range t.Actions {
		r.checkInline(a)
		if a.Kind != CallOperation || t.Requirement != "" || r.service.Incomplete || len(nodes) == 0 {
			continue
		}
		offers := func(n *NodeTemplate) bool {
			r.onTime(a.Position)
			return a.offeredBy(n.Interfaces)
		}
		if !slices.ContainsFunc(nodes, offers) {
			report(a.Position, "no node that the policy %q targets has the operation %q", p.Name, a.operationName()).
				Suggest(a.operationName(), operationNames(nodes))
		}
	}
}
