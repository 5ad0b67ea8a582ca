package parser

import (
	"iter"
	"slices"
	"strings"
)

func (a *Activity) operationName() string {
	return strings.TrimPrefix(a.Interface+"."+a.Name, ".")
}

func (a *Activity) offeredBy(interfaces Table[*Interface]) bool {
	_, operation := a.FindOperation(interfaces)
	return operation != nil
}

func operationNames(nodes []*NodeTemplate) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, n := range nodes {
			for i := range n.Interfaces.Values() {
				for name := range i.Operations.Names() {
					if !yield(i.Name + "." + name) {
						return
					}
				}
			}
		}
	}
}

func (s Subject) nodes() []*NodeTemplate {
	if s.Group != nil {
		return s.Group.Members
	}
	return []*NodeTemplate{s.Node}
}

// interfaces returns those of each node or relationship that s stands for.
func (s Subject) interfaces() []Table[*Interface] {
	var all []Table[*Interface]
	if s.Requirement == "" {
		for _, n := range s.nodes() {
			all = append(all, n.Interfaces)
		}
		if s.Group != nil && s.Group.Interfaces.Len() > 0 {
			all = append(all, s.Group.Interfaces)
		}
		return all
	}
	for _, a := range s.Node.Requirements {
		if a.Name == s.Requirement && a.Relationship != nil {
			all = append(all, a.Relationship.Interfaces)
		}
	}
	if t := s.Node.Type.Requirements.Get(s.Requirement).Relationship; t != nil && all == nil {
		all = append(all, t.Interfaces)
	}
	return all
}

func (r serviceReader) checkActivities(w *Workflow, step *WorkflowStep) {
	targets := step.interfaces()
	r.onTime(step.Position)
	c := r.service.checkerAt(step.Position, step.place())
	c.workflow = w
	for _, a := range step.Activities {
		if inlined := r.checkInline(a); inlined != nil {
			r.checkGiven(c, a, inlined.Inputs)
		}
		if a.Kind != CallOperation || len(targets) == 0 {
			continue
		}
		offering := slices.IndexFunc(targets, func(interfaces Table[*Interface]) bool {
			r.onTime(a.Position)
			return a.offeredBy(interfaces)
		})
		if offering < 0 || a.Interface == "" && r.pedantic() {
			r.errorf(a.Position, "the target of the step %q has no operation %q", step.Name, a.operationName()).
				Hint("write it as interface.operation").Suggest(a.operationName(), operationNames(step.nodes()))
			continue
		}
		i, operation := a.FindOperation(targets[offering])
		r.checkGiven(c, a, i.InputsOf(operation))
	}
}

// checkInline returns the workflow that an activity inlines, if it does.
func (r serviceReader) checkInline(a *Activity) *Workflow {
	if a.Kind != Inline {
		return nil
	}
	if !r.service.isDeclared(r.unit, workflowNoun, a.Name, a.Position) {
		r.service.unknown(workflowNoun, a.Name, a.Position).Suggest(a.Name, r.service.Workflows.Names())
	}
	return r.service.Workflows.Get(a.Name)
}

// checkGiven compares an activity's inputs with those of what it calls.
func (r serviceReader) checkGiven(c checker, a *Activity, declared Table[*Definition]) {
	w := c.workflow
	for name, given := range a.Inputs.All() {
		if !declared.Has(name) && r.pedantic() {
			r.errorf(given.Position, "%q has no input %q", a.operationName(), name).Suggest(name, declared.Names())
		}
	}
	for name, d := range declared.All() {
		given := a.Inputs.Get(name)
		switch {
		case given == nil:
			if d.Required && d.Expr() == nil && r.pedantic() {
				r.errorf(a.Position, "%q needs the input %q", a.operationName(), name).Hint(`give it under "inputs"`).See(d.Position, "required here")
			}
		case given.Form == LiteralForm && !given.Invalid:
			*given = *given.unfolded()
			of := conformer{problems: &r.problems, unit: r.unit, subject: subject{inputUse.noun, name, d}}
			of.conform(given, &d.Schema)
		case given.Calls("get_input") && len(given.Args) == 1 && w.Inputs.Has(given.Args[0].name()):
			r.checkPassedOn(given, w.Inputs.Get(given.Args[0].name()), d)
		default:
			c.checkFor(given, d, inputUse)
		}
	}
}

// unfolded returns a literal as it was before its parts were folded.
func (e *Expr) unfolded() *Expr {
	unfolded := exprOf(e.Literal, e.Position)
	unfolded.text = e.text
	return unfolded
}

// checkPassedOn checks a workflow's input that an activity hands to another.
func (r serviceReader) checkPassedOn(given *Expr, from, to *Definition) {
	if !to.accepts(&from.Schema) {
		r.slipf(slipInputType, given.Position, "the input %q is of type %q, but is given one of type %q", to.Name, to.Type.Name, from.Type.Name)
	}
	if to.Required && to.Expr() == nil && !from.Required && from.Expr() == nil && r.pedantic() {
		r.errorf(given.Position, "the input %q is required, but is given the optional input %q", to.Name, from.Name).Hint("make that required, or give it a default")
	}
}
