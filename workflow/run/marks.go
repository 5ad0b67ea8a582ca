package run

import (
	"cmp"
	"slices"

	"opera/internal/addr"
	"opera/internal/diag"
	"opera/state"
	"opera/workflow/plan"
	"opera/workflow/record"
)

// A decision is what Decide has found for a node, until that is adopted.
type decision struct {
	record.Redo
	replaced bool
}

// applies reports whether a step's condition holds.
func (l *loop) applies(t *task, step *plan.Step) bool {
	if step.When == plan.Always {
		return true
	}
	decided := cmp.Or(l.decided[t.Node], &decision{})
	switch {
	case step.When == plan.IfReplaced:
		return decided.replaced
	case step.When == plan.IfRetired:
		return l.retired[t.Node]
	case step.When == plan.IfRejoining:
		return l.rejoining[step.Address]
	case step.When == plan.IfBegun:
		lifecycle := l.plan.Wanted.Lifecycle(l.plan.Wanted.Node(t.Node))
		return l.Records.Node(t.Node).Exists || !slices.ContainsFunc(lifecycle, func(call *record.Call) bool { return call.Spec.Node != nil })
	case step.Address.IsRelationship() && step.Address.Node == t.Node:
		return decided.Detach[step.Address]
	}
	return decided.Stop
}

// isNeeded reports whether the records call for a step's operation.
func (l *loop) isNeeded(step *plan.Step) bool {
	recorded, operation := l.Records.Find(step.Key), addr.Operation{Entity: step.Address, Name: step.Operation}
	switch {
	case step.Do == plan.Undo, step.Do == plan.Build && step.Operation == record.TargetChanged:
		return recorded.IsOwed(step.Operation) && recorded.Applied().Call(step.Operation) != nil && (step.Do != plan.Undo || !recorded.IsShadowed(step.Operation))
	case step.Do == plan.Build:
		return !l.Records.IsDone(operation) && l.plan.Wanted.Get(step.Address) != nil && l.plan.Wanted.Get(step.Address).Call(step.Operation) != nil
	case step.Do == plan.Preview:
		return true
	case step.Do != plan.Call:
		return recorded != nil
	}
	purpose, taken := step.Activity.Purpose, recorded.HasTaken(step.Name())
	switch {
	case purpose == record.Deploying && record.Builds(step.Operation):
		return !l.Records.IsDone(operation) || !taken && step.Operation != record.Create
	case purpose == record.Deploying:
		return !taken && (recorded != nil || !record.Undoes(step.Operation))
	case step.Operation == record.Delete:
		return recorded.IsOwed(record.Delete)
	}
	return recorded != nil && !taken
}

// mark takes a step that runs no operation. It returns how that ends the task, or zero.
func (l *loop) mark(t *task, step *plan.Step) ending {
	recorded, wanted := l.Records.Find(step.Key), l.plan.Wanted
	switch step.Do {
	case plan.Decide:
		return l.decide(t.Node, step.Decision)
	case plan.Gate:
		return l.gate(step)
	case plan.Adopt:
		l.adopt(step.Address.Node)
	case plan.Accept:
		l.Records.Accept(addr.Operation{Entity: step.Address, Name: step.Operation})
	case plan.Rejoin:
		source := l.Records.Node(step.Address.Node)
		if l.rejoining[step.Address] = source != nil && source.Up && (recorded == nil || !recorded.Up || recorded.IsDue()); l.rejoining[step.Address] {
			l.Records.Rejoin(wanted.Get(step.Address), wanted)
		}
	}
	if recorded == nil {
		return 0
	}
	switch step.Do {
	case plan.Finish:
		l.Created[t.Node] = l.Created[t.Node] || !recorded.Exists
		l.Records.Finish(wanted.Get(step.Address), wanted)
	case plan.Lower:
		recorded.Lowered()
	case plan.Unlink:
		recorded.Unlink(false)
	case plan.SetState:
		recorded.SetState(step.Activity.State)
	case plan.Raise:
		l.Records.Raise(wanted.Get(step.Address), wanted)
	case plan.Restore:
		recorded.Restore()
		delete(l.Removed, step.Address.Node)
	case plan.Retire:
		recorded.Retire()
		l.retired[t.Node] = true
		wanted.Release(t.Node)
	case plan.Invalidate:
		recorded.Invalidate(step.Operation)
	case plan.Remove:
		if recorded.IsInDoubt() {
			l.Warn("The new create of %s returned what the old one did. The two may be one thing, so the old one was not stopped or deleted.", l.Names.Name(step.Address.Node))
			recorded.Strand()
			break
		}
		if recorded.Superseded && recorded.IsShadowed(record.Delete) {
			l.Warn("The new create of %s gave the very thing that it was to replace, so that was not deleted.", l.Names.Name(step.Address.Node))
		}
		if recorded.Remove(); step.Retired.Node.IsZero() {
			wanted.Release(step.Address.Node)
		}
		if step.Retired.Node.IsZero() || recorded.Superseded {
			l.Removed[step.Address.Node] = true
		}
	}
	return 0
}

// decide holds a node's differences against those that the plan has foreseen.
func (l *loop) decide(node addr.Instance, planned *plan.Decision) ending {
	spec, wanted := l.plan.Wanted.Node(node), l.plan.Wanted
	if l.decided[node] != nil || l.Records.Node(node) == nil {
		return 0
	}
	changed, verdict := map[addr.Operation]bool{}, plan.InPlace
	for _, operation := range planned.Again {
		changed[operation] = true
	}
	foreseen := map[plan.Foreseen]plan.Verdict{}
	for _, f := range planned.Foreseen {
		foreseen[plan.Foreseen{Operation: f.Operation, Name: f.Name}] = f.Then
		if f.Operation.Entity.IsRelationship() { // a rollout may have adopted it since
			foreseen[plan.Foreseen{Operation: f.Operation}] = f.Then
		}
	}
	var differences []record.Difference
	if planned.Replace {
		verdict = plan.Anew
	} else if !planned.Keep {
		differences = l.Records.Differences(spec, wanted, l.Records.IsLinked, nil)
	}
	for _, difference := range differences {
		then, known := foreseen[plan.Foreseen{Operation: difference.Operation, Name: difference.Name}]
		if !known && !slices.Contains(planned.Lapsing, difference.Operation.Entity) {
			then = plan.Ask
		}
		changed[difference.Operation], verdict = known || changed[difference.Operation], max(verdict, then)
	}
	if verdict == plan.Ask || verdict == plan.Anew && l.plan.Withheld[node] && !l.Approved {
		l.Deferred[node] = true
		return blocked
	}
	l.decided[node] = &decision{replaced: verdict == plan.Anew}
	if verdict != plan.Anew {
		l.decided[node].Redo = l.Records.Redo(spec, planned.Ordered(l.Records, wanted.Lifecycle(spec)), changed, false)
	}
	return 0
}

func (l *loop) adopt(node addr.Instance) {
	if l.Adopted[node] {
		return
	}
	l.Records.Adopt(l.plan.Wanted.Node(node), l.plan.Wanted, cmp.Or(l.decided[node], &decision{}).Again)
	l.Adopted[node], l.decided[node] = true, &decision{}
}

func (l *loop) gate(step *plan.Step) ending {
	view, activity := l.Records.Current(), step.Activity
	var err error
	if view.Inputs, err = l.inputsOf(activity.Scope); err != nil {
		l.fault = cmp.Or(l.fault, err)
		return failed
	}
	unmet, err := view.Unmet(activity.Conditions)
	switch {
	case err != nil:
		l.fault = cmp.Or(l.fault, err)
	case unmet == nil:
		return 0
	case activity.Workflow == "":
		l.Note("Skipped a step on %s, since this does not hold: %s", l.Names.Name(step.Address.Node), unmet.Text)
		return passedOver
	default:
		l.fault = cmp.Or[error](l.fault, diag.Errorf(diag.Refused, "workflow %q cannot start, since this does not hold: %s", activity.Workflow, unmet.Text))
	}
	return failed
}

// inputsOf works out the inputs of one use of a workflow.
func (l *loop) inputsOf(scope int) (inputs map[string]any, err error) {
	if scope == 0 {
		return nil, nil
	}
	view := l.Records.Current()
	if view.Inputs, err = l.inputsOf(l.plan.Scopes[scope].Outer); err != nil {
		return nil, err
	}
	return view.Values(l.plan.Scopes[scope].Inputs)
}

// failedBefore reports whether an operation failed in an earlier run.
func (l *loop) failedBefore(recorded *record.Record, name string) bool {
	last := recorded.Operations[name]
	return last.Outcome == state.Failed && last.Run != l.Report.Run
}
