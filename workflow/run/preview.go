package run

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"opera/executor"
	"opera/internal/addr"
	"opera/parser/csar"
	"opera/state"
	"opera/workflow/plan"
	"opera/workflow/record"
)

// foresee returns the inputs of a Preview step on the way up, or else why its
// operation cannot be tried yet.
func (l *loop) foresee(launched *launch, workflowInputs map[string]any) (inputs map[string]any, whyNot string, err error) {
	call := launched.attempt.Call
	view := func(awaited *addr.Instance) *record.View {
		view := l.Foresight.View(call, awaited)
		view.Inputs = workflowInputs
		return view
	}
	var awaited addr.Instance
	if _, _ = view(&awaited).Host(call.Host); !awaited.IsZero() || l.Foresight.Creates(call.Host) {
		launched.about.Host = ""
		return nil, fmt.Sprintf("its host is not known until %s has run", l.Names.Name(call.Host)), nil
	}
	inputs, unknown := map[string]any{}, map[string]addr.Instance{}
	for _, name := range slices.Sorted(maps.Keys(call.Inputs)) {
		var awaited addr.Instance
		if inputs[name], err = view(&awaited).Eval(name, call.Inputs[name]); !awaited.IsZero() {
			inputs[name], unknown[name] = nil, awaited
		} else if err != nil {
			return nil, "", fmt.Errorf("its input %q cannot be worked out: %w", name, err)
		}
	}
	used := slices.Collect(maps.Keys(inputs))
	if !executor.Kind(call.Kind).Plans() {
		used = call.Stage().Inputs(state.Use{}, inputs)
	}
	for _, name := range slices.Sorted(slices.Values(used)) {
		if node, isUnknown := unknown[name]; isUnknown {
			return nil, fmt.Sprintf("its input %q is not known until %s has run", name, l.Names.Name(node)), nil
		}
	}
	// Should the playbook read one of the others after all, it fails and shows nothing false.
	maps.DeleteFunc(inputs, func(name string, _ any) bool { return !unknown[name].IsZero() })
	return inputs, "", nil
}

// preview turns a launch into one that only shows what it would change. It
// returns the error that keeps it from running, if any.
func (l *loop) preview(launched *launch, step *plan.Step, view *record.View, usual error) (err error) {
	call, operation := launched.attempt.Call, &launched.operation
	operation.Mode = executor.Diff
	for _, file := range operation.Files {
		// Only the built-in playbooks of the way up are written for check mode.
		if record.Builds(call.Name) && strings.HasPrefix(launched.stage.Location(file.Path), csar.BuiltinRoot) {
			operation.Vouched = append(operation.Vouched, file.Path)
		}
	}
	switch {
	case call.Name == record.Health:
		launched.whyNot = "a health check has no check mode"
	case operation.Kind == executor.Delivery:
		launched.whyNot = "copying artifacts has no check mode"
	case operation.Kind.Plans() && !l.Consulting:
		launched.whyNot = "its own plan is shown with the node"
	case operation.Kind != executor.Playbook && !operation.Kind.Plans():
		launched.whyNot = "a script has no check mode"
	case call.Unsupported != "" || !l.runsAsWanted(step, record.Checking):
		return usual
	default:
		if operation.Inputs, launched.whyNot, err = l.foresee(launched, view.Inputs); err == nil {
			_, err = view.Host(call.Host)
		}
	}
	if launched.whyNot != "" {
		return fmt.Errorf("not run: %s", launched.whyNot)
	}
	return err
}
