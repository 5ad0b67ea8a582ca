package parser

import (
	"slices"
	"strings"

	"opera/parser/yamldoc"
)

var (
	workflowGrammar     = grammar{"a workflow", "inputs outputs steps implementation", "preconditions", "precondition"}
	preconditionGrammar = grammar{what: "a precondition", common: "target target_relationship condition"}
	stepGrammar         = grammar{"a workflow step", "target target_relationship filter activities on_success on_failure", "operation_host", ""}
	callGrammar         = grammar{what: "call_operation", common: "operation inputs"}
	delegationGrammar   = grammar{what: "this activity", common: "workflow inputs"}
)

func (r serviceReader) declareWorkflows(parent *yamldoc.Node) {
	for name, body := range r.section(parent, "workflows") {
		if !r.claim(workflowNoun, name) || !r.fields(name, body, workflowGrammar) {
			continue
		}
		w := &Workflow{Header: r.headerOf(name, body, Header{})}
		for name, n := range r.section(body, "inputs") {
			w.Inputs.set(name.Text, r.serviceParameter(name, n, inputUse))
		}
		r.service.Workflows.set(name.Text, w)
		r.then(func() { r.readWorkflow(w, body) })
	}
}

func (r serviceReader) readWorkflow(w *Workflow, body *yamldoc.Node) {
	w.Outputs = r.definitions(body, "outputs", w.Outputs, resultUse)
	r.readPreconditions(w, body)
	if key, n := body.Entry("implementation"); n != nil {
		if w.Implementation = r.implementation(key, n, nil); body.Get("steps") != nil {
			r.errorf(key.Position, "a workflow has steps or an implementation, not both").Hint("remove one of them")
		}
	}
	for name, n := range r.section(body, "steps") {
		w.Steps.set(name.Text, r.step(w, name, n))
	}
	for name, n := range body.Get("steps").Entries() {
		if step := w.Steps.Get(name.Text); step != nil {
			step.OnSuccess, step.OnFailure = r.nextSteps(w, n, "on_success"), r.nextSteps(w, n, "on_failure")
		}
	}
	cycle := findCycle(w.Steps.Values(), func(s *WorkflowStep) []*WorkflowStep { return slices.Concat(s.OnSuccess, s.OnFailure) })
	if cycle != nil && !r.strict() {
		r.errorf(cycle[0].Position, "the steps of %q wait for one another: %s", w.Name, cyclePath(namesIn(cycle))).Hint("remove one of these links")
		w.Steps = Table[*WorkflowStep]{}
	}
}

func (r serviceReader) readPreconditions(w *Workflow, body *yamldoc.Node) {
	if n := body.Get("precondition"); n != nil {
		w.Preconditions = append(w.Preconditions, &Precondition{Position: n.Position, Condition: r.clauses(n, nil)})
	}
	items := r.list(body, "preconditions")
	for i := range items {
		if n := &items[i]; r.fields(n, n, preconditionGrammar) {
			if s, ok := r.stepSubject(n, n); ok {
				w.Preconditions = append(w.Preconditions, &Precondition{n.Position, s, r.clauses(n.Get("condition"), s.nodeType())})
			}
		}
	}
}

// nodeType returns the type of a subject that is one node, or nil.
func (s Subject) nodeType() *Type {
	if s.Node == nil || s.Requirement != "" {
		return nil
	}
	return s.Node.Type
}

func (r serviceReader) stepSubject(name, body *yamldoc.Node) (Subject, bool) {
	s := r.subject(r.require(name, body, "target"))
	switch n := body.Get("target_relationship"); {
	case s.Node == nil && s.Group == nil:
		return s, false
	case !r.isName(n):
	case s.Node == nil:
		r.errorf(n.Position, "a group has no relationships").Hint("remove this line, or target a node")
		return s, false
	case !s.Node.Type.Requirements.Has(n.Text):
		r.errorf(n.Position, "%q has no requirement %q", s.Node.Name, n.Text).Suggest(n.Text, s.Node.Type.Requirements.Names())
		return s, false
	default:
		s.Requirement = n.Text
	}
	return s, true
}

// step reads a step. One whose target is wrong is kept without its filter and
// activities, so that the others can still name it.
func (r serviceReader) step(w *Workflow, name, body *yamldoc.Node) *WorkflowStep {
	step := &WorkflowStep{Header: r.headerOf(name, body, Header{})}
	if !r.fields(name, body, stepGrammar) {
		return step
	}
	subject, ok := r.stepSubject(name, body)
	if subject.Requirement != "" {
		r = r.about(RelationshipKind)
	}
	if host := body.Get("operation_host"); subject.Group != nil && host.IsScalar() && !hasWord(operationHosts, host.Text) {
		subject.Group = r.membersCalled(subject.Group, host)
	} else if ok {
		step.Host = r.choice(host, "host for a step", operationHosts)
	}
	filter := r.clauses(body.Get("filter"), subject.nodeType())
	if r.require(name, body, "activities") == nil {
		return step
	}
	if activities := r.activities(body, "activities"); ok {
		step.Subject, step.Filter, step.Activities = subject, filter, activities
		r.later(func() { r.checkActivities(w, step) })
	}
	return step
}

// membersCalled narrows a group to its members of one name or type, which is
// what operation_host means for a group.
func (r serviceReader) membersCalled(g *Group, name *yamldoc.Node) *Group {
	t := r.findType(NodeKind, name.Text)
	narrowed := *g
	narrowed.Members = slices.DeleteFunc(slices.Clone(g.Members), func(n *NodeTemplate) bool {
		return n.Name != name.Text && (t == nil || !n.Type.DerivesFrom(t))
	})
	if len(narrowed.Members) == 0 && !r.service.Incomplete {
		r.errorf(name.Position, "the group %q has no member of the name or type %q", g.Name, name.Text).Suggest(name.Text, slices.Values(namesIn(g.Members)))
	}
	return &narrowed
}

func (r serviceReader) nextSteps(w *Workflow, body *yamldoc.Node, key string) []*WorkflowStep {
	names := []*yamldoc.Node{body.Get(key)}
	if !names[0].IsScalar() {
		names = r.names(body, key)
	}
	var steps []*WorkflowStep
	for _, name := range names {
		if next := w.Steps.Get(name.Text); next != nil {
			steps = append(steps, next)
		} else {
			r.errorf(name.Position, "the workflow %q has no step %q", w.Name, name.Text).Suggest(name.Text, w.Steps.Names())
		}
	}
	return steps
}

// checkInlining reports a workflow that inlines itself. All steps are then left
// out, since there may be more such cycles.
func (a *assembly) checkInlining() {
	cycle := findCycle(a.Workflows.Values(), a.inlinedBy)
	if cycle == nil || a.options.Standard {
		return
	}
	a.errorf(cycle[0].Position, "the workflow %q inlines itself: %s", cycle[0].Name, cyclePath(namesIn(cycle))).Hint("remove one of these inline activities")
	for w := range a.Workflows.Values() {
		w.Steps = Table[*WorkflowStep]{}
	}
}

func (a *assembly) inlinedBy(w *Workflow) []*Workflow {
	var inlined []*Workflow
	for step := range w.Steps.Values() {
		for _, activity := range step.Activities {
			if activity.Kind == Inline && a.Workflows.Has(activity.Name) {
				inlined = append(inlined, a.Workflows.Get(activity.Name))
			}
		}
	}
	return inlined
}

func (r reader) activities(parent *yamldoc.Node, key string) []*Activity {
	var activities []*Activity
	for kind, body := range r.sequence(parent, key) {
		if a := r.activity(kind, body); a != nil {
			activities = append(activities, a)
		}
	}
	return activities
}

func (r reader) activity(kind, body *yamldoc.Node) *Activity {
	const kinds = "call_operation set_state delegate inline" // in the order of ActivityKind
	if r.choice(kind, "activity", kinds) == "" {
		return nil
	}
	a := &Activity{Kind: ActivityKind(slices.Index(strings.Fields(kinds), kind.Text))}
	name := body
	if body.Is(yamldoc.Map) && a.Kind != SetState {
		g, key := delegationGrammar, "workflow"
		if a.Kind == CallOperation {
			g, key = callGrammar, "operation"
		}
		r.fields(kind, body, g)
		name = r.require(kind, body, key)
		for input, n := range r.section(body, "inputs") {
			a.Inputs.set(input.Text, r.value(n, nil, subject{noun: inputUse.noun, name: input.Text}))
		}
	}
	if !r.isName(name) {
		return nil
	}
	a.Position, a.Name = name.Position, name.Text
	if dot := strings.LastIndex(a.Name, "."); dot >= 0 && a.Kind == CallOperation {
		a.Interface, a.Name = a.Name[:dot], a.Name[dot+1:]
	}
	return a
}
