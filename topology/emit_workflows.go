package topology

import (
	"fmt"

	"opera/parser"
)

func (b *builder) emitWorkflows(s *scope) {
	for workflow := range s.service.Workflows.Values() {
		b.graph.Workflows = append(b.graph.Workflows, b.compileWorkflow(s, workflow))
	}
	if s.outer == nil {
		return
	}
	for _, mapping := range s.service.Substitution.Operations {
		if !s.service.Workflows.Has(mapping.Workflow.Name) {
			b.graph.Workflows = append(b.graph.Workflows, b.compileWorkflow(s, mapping.Workflow))
		}
	}
}

func (b *builder) compileWorkflow(s *scope, workflow *parser.Workflow) Workflow {
	b.used.at = workflow.Position
	b.grow((1 + workflow.Steps.Len()) * recordBytes)
	c := context{self: place{scope: s}, workflow: workflow}
	compiled := Workflow{Name: s.prefix + workflow.Name, Outputs: b.emitOutputs(c, workflow.Outputs)}
	if workflow.Implementation != nil && workflow.Steps.Len() == 0 {
		compiled.Unsupported = "it is implemented by a file, and opera runs only workflows that have steps"
	}
	if s.outer != nil {
		for _, mapping := range s.service.Substitution.Operations {
			if mapping.Workflow == workflow {
				compiled.Abstract, compiled.Implements = s.outer.address(), append(compiled.Implements, mapping.Interface+"."+mapping.Operation)
			}
		}
	}
	for input := range workflow.Inputs.Values() {
		compiled.Inputs = append(compiled.Inputs, b.compileInput(s, input))
	}
	for _, precondition := range workflow.Preconditions {
		for _, subject := range b.subjectsOf(s, precondition.Subject) {
			compiled.Preconditions = append(compiled.Preconditions, b.conditions(c.on(subject), precondition.Condition)...)
		}
	}
	for step := range workflow.Steps.Values() {
		compiled.Steps = append(compiled.Steps, b.compileStep(c, step))
	}
	return compiled
}

// on returns the context with another SELF, and the same names.
func (c context) on(self place) context {
	c.scope, c.self = c.names(), self
	return c
}

func (b *builder) compileInput(s *scope, definition *parser.Definition) Input {
	c := context{self: place{scope: s}}
	var initial Expr
	if source := definition.Expr(); source != nil {
		initial = markSecrets(b.assigned(c, source, definition, fmt.Sprintf("input %q", definition.Name)), b.shapeOf(definition))
	}
	input := b.describeInput(definition, initial)
	input.Definition = b.portable(definition)
	given := b.workflowInput(definition, true)
	c.validated = &given
	for _, clause := range definition.Validation {
		if !clause.ReadsOnlyValue() {
			input.Checks = append(input.Checks, b.conditions(c, clause)...)
		}
	}
	return input
}

func (b *builder) workflowInput(definition *parser.Definition, comparing bool) Expr {
	e := Expr{Ref: &Ref{Entity: WorkflowInputs, Name: definition.Name}, Secret: b.shapeOf(definition).HasSecret()}
	if definition.Type == nil {
		return e
	}
	return cast(e, comparing, definition.Type.Primitive, definition.Type.Units)
}

// conditions compiles a condition, which may be nil, into a list of those parts
// that are not sure to hold.
func (b *builder) conditions(c context, source *parser.Expr) []Condition {
	if source == nil {
		return nil
	}
	if source.Calls("and") {
		var all []Condition
		for _, clause := range source.Args {
			all = append(all, b.conditions(c, clause)...)
		}
		return all
	}
	holds := b.assume(b.fold(c, source), true)
	if holds.Value == true {
		return nil
	}
	text := describe(source)
	if c.self.owner() != nil {
		text = c.self.owner().label() + ": " + text
	}
	return []Condition{{Holds: b.finish(holds, source.Position), Text: text}}
}

// subjectsOf returns the instances that a step or precondition is about, or the
// service if it names none.
func (b *builder) subjectsOf(s *scope, subject parser.Subject) []place {
	if subject == (parser.Subject{}) {
		return []place{{scope: s}}
	}
	templates := []*parser.NodeTemplate{subject.Node}
	if subject.Group != nil {
		templates = subject.Group.Members
	}
	return b.instancesOf(s, templates, subject.Requirement)
}

// instancesOf returns the templates' nodes or, given the name of a requirement,
// their relationships.
func (b *builder) instancesOf(s *scope, templates []*parser.NodeTemplate, requirement string) []place {
	var places []place
	for _, template := range templates {
		if s.families[template] == nil {
			continue
		}
		for _, n := range s.families[template].members {
			if requirement == "" {
				places = append(places, n.place())
			} else {
				places = append(places, placesOf(b.outgoing(n, requirement))...)
			}
		}
	}
	return places
}

func (b *builder) compileStep(c context, step *parser.WorkflowStep) Step {
	b.begin(step.Position)
	compiled := Step{Name: step.Name, OnSuccess: stepNames(step.OnSuccess), OnFailure: stepNames(step.OnFailure)}
	for _, subject := range b.subjectsOf(c.names(), step.Subject) {
		compiled.Actions = append(compiled.Actions, b.actions(c.on(subject), b.conditions(c.on(subject), step.Filter), step.Activities, step.Host)...)
	}
	return compiled
}

func stepNames(steps []*parser.WorkflowStep) []string {
	var names []string
	for _, step := range steps {
		names = append(names, step.Name)
	}
	return names
}

// actions applies activities to c.self. It leaves out the calls of operations
// that c.self lacks, and gives no action if nothing is left.
func (b *builder) actions(c context, conditions []Condition, activities []*parser.Activity, side string) []Action {
	b.onTime()
	action := Action{Conditions: conditions}
	n := c.self.owner()
	if n != nil && n.spokesman() != nil {
		action.Node = n.spokesman().address()
	}
	for _, activity := range activities {
		var compiled []Activity
		switch activity.Kind {
		case parser.SetState:
			compiled = []Activity{{State: activity.Name}}
		case parser.Inline:
			compiled = []Activity{{Inline: c.names().prefix + activity.Name}}
		case parser.Delegate:
			compiled = b.compileDelegate(n, activity)
		default:
			compiled = compileCall(c.self, activity, side)
		}
		for _, one := range compiled {
			b.grow(recordBytes)
			one.Inputs = b.activityInputs(c, activity)
			action.Activities = append(action.Activities, one)
		}
	}
	if len(action.Activities) == 0 {
		return nil
	}
	return []Action{action}
}

func (b *builder) activityInputs(c context, activity *parser.Activity) (inputs map[string]Expr) {
	for name, source := range activity.Inputs.All() {
		e := markSecrets(b.fold(c, source), under(Shape{}, name))
		if b.unavailable(e); !isNil(e) {
			put(&inputs, name, b.finish(e, source.Position))
		}
	}
	return inputs
}

func (b *builder) compileDelegate(n *node, activity *parser.Activity) []Activity {
	switch {
	case n == nil:
		b.errorf(activity.Position, "delegate needs a step that has a target")
	case activity.Name == "deploy" || activity.Name == "install":
		return b.delegate(n, deploying())
	case activity.Name == "undeploy" || activity.Name == "uninstall":
		return b.delegate(n, undeploying())
	default:
		b.errorf(activity.Position, "a node has no workflow %q to delegate to", activity.Name).Hint("choose deploy or undeploy")
	}
	return nil
}

func compileCall(p place, activity *parser.Activity, side string) []Activity {
	for p.relationship != nil && p.relationship.heir != nil {
		p = p.relationship.heir.place()
	}
	owner, operation := activity.FindOperation(p.interfaces())
	if operation != nil && p.node != nil && p.node.inner != nil {
		if workflow := p.node.inner.mappedWorkflow(owner.Name, operation.Name); workflow != "" {
			return []Activity{{Inline: workflow}}
		}
	}
	if operation == nil || p.entity() == nil {
		return nil
	}
	call := Activity{Operation: operationKey(p.interfaces(), owner, operation), Entity: p.entity().ID}
	if side != "" {
		host := hostFor(p, operation.Name, side)
		call.Host = &host
	}
	return []Activity{call}
}

// mappedWorkflow names the workflow that implements an operation of the
// abstract node, if there is one.
func (s *scope) mappedWorkflow(owner, operation string) string {
	for _, mapping := range s.service.Substitution.Operations {
		if mapping.Interface == owner && mapping.Operation == operation && mapping.Workflow != nil {
			return s.prefix + mapping.Workflow.Name
		}
	}
	return ""
}
