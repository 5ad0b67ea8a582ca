package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"opera/internal/addr"
	"opera/internal/value"
	"opera/state"
	"opera/topology"
	"opera/workflow/plan"
	"opera/workflow/record"
	"opera/workflow/secret"
)

// A Teller puts records and plans into words.
type Teller struct {
	Records *record.Records
	Names   *record.Names
}

// Plan shows a plan, but for its ID.
func (t Teller) Plan(p *plan.Plan) *Plan {
	shown := &Plan{Changes: make([]Change, 0, len(p.Changes)), Unchanged: p.Unchanged}
	operations := t.operations(p)
	for _, planned := range p.Changes {
		key := addr.Generation{Node: planned.Node, Number: planned.Retired.Number}
		change := Change{
			Node: t.Names.ID(planned.Node), Name: t.Names.Generation(planned.Node, planned.Retired), Action: planned.Action,
			After: t.Names.Of(planned.Awaits), Operations: operations[key], Reasons: t.reasons(planned, p.Wanted), Batch: planned.Batch, Loses: planned.Loses,
		}
		shown.Changes, shown.Notes = append(shown.Changes, change), append(shown.Notes, t.choices(p.Wanted.Node(planned.Node))...)
		if planned.Abandons {
			shown.Notes = append(shown.Notes, fmt.Sprintf("what the earlier create of %s made is not deleted, and stays recorded as left over", change.Name))
		}
	}
	for _, generation := range p.LeftOver {
		shown.LeftOver = append(shown.LeftOver, t.LeftOver(generation))
	}
	shown.Rollout, shown.Notes = t.rollout(p), append(shown.Notes, t.twins(p)...)
	if p.Omitted != nil {
		shown.Notes = append(shown.Notes, fmt.Sprintf("the workflow \"deploy\" has no step for %s", List(t.Names.Of(p.Omitted))))
	}
	if p.Spared != nil {
		shown.Notes = append(shown.Notes, fmt.Sprintf("the workflow \"undeploy\" does not delete %s, so opera does", List(t.Names.Of(p.Spared))))
	}
	return shown
}

// operations lists the steps that run something, under the generation that they are for.
func (t Teller) operations(p *plan.Plan) map[addr.Generation][]PlannedOperation {
	remade := record.Set{}
	for _, planned := range p.Changes {
		if planned.Retired.Node.IsZero() {
			remade[planned.Node] = planned.Action == plan.Replace
		}
	}
	type once struct {
		state.Key
		operation string
		// under is set in place of the Key's generation, since one that the plan retires is shown with its node.
		under addr.Generation
	}
	listed, all, view := map[once]bool{}, map[addr.Generation][]PlannedOperation{}, t.Records.Toward(p.Wanted)
	for i := range p.Tasks {
		for _, step := range p.Tasks[i].Steps {
			if !step.Runs() {
				continue
			}
			under := addr.Generation{Node: step.Subject(&p.Tasks[i])}
			if _, changes := remade[under.Node]; !changes && step.Address.IsRelationship() {
				under.Node = step.Address.Node // a workflow has put it in the turn of a target that does not change
			}
			if t.Records.Find(step.Key) != nil && !step.Retired.Node.IsZero() {
				under = step.Retired
			}
			// A step that stands in several places is taken in the first that needs it.
			anywhere, here := once{Key: step.Key, operation: step.Operation}, once{state.Key{Address: step.Address}, step.Operation, under}
			if step.Do != plan.Call && (listed[anywhere] || listed[here]) {
				continue
			}
			listed[anywhere], listed[here] = true, true
			shown := PlannedOperation{Operation: t.Names.Title(addr.Operation{Entity: step.Address, Name: step.Operation}, under.Node)}
			if recorded := cmp.Or(t.Records.Find(step.Key), t.Records.Get(step.Address)); recorded != nil && record.Undoes(step.Operation) && recorded.Applied().Call(step.Operation) != nil {
				shown.Host = t.Host(recorded.Applied().Call(step.Operation).Host, recorded.AsApplied())
			} else if spec := p.Wanted.Get(step.Address); spec != nil {
				host := spec.Call(step.Operation).Host
				// The address that a host returned is about to go with it.
				if shown.Host = t.Names.Name(host); !remade[host] || view.Result(addr.Attribute{Entity: host.Entity(), Name: "public_address"}) == nil {
					shown.Host = t.Host(host, t.viewOf(spec, p.Wanted, view))
				}
			}
			all[under] = append(all[under], shown)
		}
	}
	return all
}

func (t Teller) viewOf(spec *record.Spec, wanted *record.Wanted, usual *record.View) *record.View {
	if spec.IsKept() {
		return t.Records.ViewOf(spec, wanted)
	}
	return usual
}

// Host returns a Compute's address, or its name while that is not known.
func (t Teller) Host(compute addr.Instance, view *record.View) string {
	if address, _ := view.Address(compute); address != "" {
		return t.Records.Secrets.Text(address)
	}
	return t.Names.Name(compute)
}

// Calls shows operations with their files.
func (t Teller) Calls(calls []*record.Call, view *record.View) (shown []PlannedOperation) {
	for _, call := range calls {
		shown = append(shown, PlannedOperation{Operation: t.Names.Title(call.Address(), call.Node()), Host: t.Host(call.Host, view), File: call.Primary.Location})
	}
	return shown
}

// LeftOver shows a retired generation.
func (t Teller) LeftOver(generation *record.Record) LeftOver {
	node, applied := generation.Address.Node, generation.Applied()
	calls := slices.DeleteFunc(applied.Teardown(), func(call *record.Call) bool { return !generation.IsOwed(call.Name) })
	return LeftOver{
		Name: t.Names.Generation(node, generation.Retired), Node: t.Names.ID(node),
		Reasons: t.leftOverReasons(generation), Operations: t.Calls(calls, generation.AsApplied()),
	}
}

func (t Teller) leftOverReasons(generation *record.Record) []string {
	reasons := []string{"left by a create that did not finish"}
	if generation.Superseded {
		reasons = []string{"it is being replaced"}
	} else if generation.Whole {
		reasons = []string{"left by an earlier create"}
	}
	identity := generation.Identity(record.Delete)
	for _, name := range slices.Sorted(maps.Keys(identity)) {
		if identity[name] != nil {
			reasons = append(reasons, name+": "+t.value(name, false, identity[name]))
		}
	}
	return reasons
}

func (t Teller) reasons(planned *plan.Change, wanted *record.Wanted) (reasons []string) {
	if !planned.Retired.Node.IsZero() {
		return t.leftOverReasons(t.Records.Find(state.Key{Address: planned.Node.Entity(), Retired: planned.Retired}))
	}
	recorded, spec := t.Records.Node(planned.Node), wanted.Node(planned.Node)
	for _, reason := range planned.Reasons {
		text := reason.Text
		if reason.Difference != nil {
			text = t.difference(*reason.Difference, recorded, spec)
		} else if reason.Nodes != nil {
			var names []any
			for _, node := range reason.Nodes {
				if names = append(names, t.Names.Name(node)); node.IsZero() {
					names[len(names)-1] = "none"
				}
			}
			text = fmt.Sprintf(text, names...)
		}
		reasons = append(reasons, text)
	}
	if planned.Action == plan.Record {
		reasons = append(reasons, t.recordReasons(recorded, spec, wanted)...)
	}
	return slices.Compact(reasons)
}

func (t Teller) difference(d record.Difference, recorded *record.Record, spec *record.Spec) string {
	switch {
	case d.Part == state.PartShape:
		return t.Names.Title(d.Operation, spec.ID.Node) + " last ran with other values"
	case d.IsVariable:
		return t.Edit(d.Name, d.Hidden, d.Old, d.New)
	case d.Part == state.PartFile && d.Old == nil:
		return "it now uses " + d.Name
	case d.Part == state.PartFile && d.New == nil:
		return "it no longer uses " + d.Name
	case d.Part == state.PartFile:
		return d.Name + " has changed"
	}
	name := propertyBehind(d, recorded, spec)
	hidden := d.Hidden || value.SensitiveName(d.Name)
	if d.Awaits != nil {
		return fmt.Sprintf("%s: %s → (known after %s runs)", name, t.value(name, hidden, d.Old), strings.Join(t.Names.Of(d.Awaits), ", "))
	}
	return t.Edit(name, hidden, d.Old, d.New)
}

// propertyBehind names the input of a built-in playbook, which the user has never
// seen, after the property that it copies.
func propertyBehind(d record.Difference, recorded *record.Record, spec *record.Spec) string {
	operation := spec.Call(d.Operation.Name)
	if operation != nil && operation.Play.IsOwn() {
		return strings.TrimPrefix(d.Name, "opera_")
	}
	if _, isProperty := spec.Shapes[d.Name]; isProperty || d.Part == state.PartHost || d.Operation.Entity != spec.ID || operation == nil || !operation.IsBuiltin() {
		return d.Name
	}
	edits := recorded.Edits(spec)
	for _, edit := range edits {
		if len(edits) == 1 || value.Equal(value.Plain(record.Constant(edit.Old)), value.Plain(d.Old)) && value.Equal(value.Plain(record.Constant(edit.New)), value.Plain(d.New)) {
			return edit.Name
		}
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Properties)) {
		if string(JSON(spec.Properties[name])) == string(JSON(operation.Inputs[d.Name])) {
			return name
		}
	}
	return d.Name
}

// Edit shows a value that has changed.
func (t Teller) Edit(name string, hidden bool, old, now any) string {
	if value.Equal(value.Plain(old), value.Plain(now)) && !value.SameJinja(old, now) {
		if value.Any(now, value.Evaluates) {
			return fmt.Sprintf("%s: %s is now Jinja", name, t.value(name, hidden, now))
		}
		return fmt.Sprintf("%s: %s is now text, not Jinja", name, t.value(name, hidden, now))
	}
	return fmt.Sprintf("%s: %s → %s", name, t.value(name, hidden, old), t.value(name, hidden, now))
}

// Setting words a value that has no earlier one, with its secrets hidden.
func (t Teller) Setting(name string, hidden bool, v any) string {
	return name + ": " + t.value(name, hidden, v)
}

func (t Teller) value(name string, hidden bool, v any) string {
	masked := t.Records.Secrets.Value(name, hidden, value.Plain(v))
	if masked == any(secret.Hidden) {
		return secret.Hidden
	}
	return value.Format(masked)
}

// recordReasons says what is new about a node on which nothing runs.
func (t Teller) recordReasons(recorded *record.Record, spec *record.Spec, wanted *record.Wanted) (reasons []string) {
	for _, edit := range recorded.Edits(spec) {
		reasons = append(reasons, t.Edit(edit.Name, edit.Old.Secret || edit.New.Secret, record.Constant(edit.Old), record.Constant(edit.New)))
	}
	if reasons == nil && recorded.Revised(spec) != nil {
		reasons = append(reasons, "files or inputs have changed that no finished operation uses")
	}
	for _, kept := range t.Kept(recorded, t.Records.KeptFor(spec, wanted)) {
		reasons = append(reasons, "kept: "+kept)
	}
	return reasons
}

// Kept shows the differences that are kept for an entity.
func (t Teller) Kept(recorded *record.Record, all []state.Kept) (shown []string) {
	applied := recorded.Applied()
	edit := func(kept state.Kept, is topology.Expr) string {
		wanted, known := KeptValue(kept)
		if !known || is.Ref != nil {
			return kept.Name + " is wanted otherwise"
		}
		hidden := is.Secret || wanted.Secret
		return fmt.Sprintf("%s is %s, and wanted as %s", kept.Name, t.value(kept.Name, hidden, record.Constant(is)), t.value(kept.Name, hidden, record.Constant(wanted)))
	}
	for _, kept := range all {
		var text string
		operation := t.Names.Title(addr.Operation{Entity: recorded.Address, Name: kept.Operation}, recorded.Address.Node)
		switch kept.Part {
		case state.PartDropped:
			text = "the template no longer has it"
		case state.PartShape:
			text = "its type, host, requirements or operations are wanted otherwise"
		case state.PartProperty:
			text = edit(kept, applied.Properties[kept.Name])
		case state.PartAttribute:
			text = edit(kept, applied.Attributes[kept.Name])
		case state.PartInput:
			text = edit(kept, applied.Operations[kept.Operation].Inputs[kept.Name])
		case state.PartRead:
			text = fmt.Sprintf("it has an earlier %s of %s", kept.Name, t.Names.Name(kept.Of.Node))
		case state.PartSecret:
			text = fmt.Sprintf("%s ran with an earlier %s", operation, kept.Name)
		case state.PartFile:
			text = operation + " has its earlier files"
		}
		if !slices.Contains(shown, text) {
			shown = append(shown, text)
		}
	}
	return shown
}

// KeptValue returns what was wanted of a kept value, if that was a constant.
func KeptValue(kept state.Kept) (wanted topology.Expr, known bool) {
	if json.Unmarshal([]byte(kept.Wanted), &wanted) != nil {
		return wanted, false
	}
	for range wanted.Refs() {
		return wanted, false
	}
	return wanted, true
}

// choices names the targets that opera picks for a node's new relationships.
func (t Teller) choices(spec *record.Spec) (notes []string) {
	if spec == nil {
		return nil
	}
	for _, link := range spec.Links {
		if link.Relationship.Automatic && t.Records.Get(link.ID) == nil {
			notes = append(notes, fmt.Sprintf("%s was chosen for the requirement %q of %s", t.Names.Name(link.ID.Target), link.ID.Requirement, t.Names.Name(link.ID.Node)))
		}
	}
	return notes
}

// Outputs works out each output by itself, so that one cannot hide the rest.
func Outputs(records *record.Records, view *record.View, declared []topology.Output, masked bool) []Output {
	outputs := make([]Output, 0, len(declared))
	for _, output := range declared {
		evaluated := Output{Name: output.Name, Description: output.Description}
		v, err := view.Eval(output.Name, output.Value)
		if err != nil {
			evaluated.Error = records.Secrets.Text(err.Error())
		} else if evaluated.Value = value.Plain(v); masked {
			evaluated.Value = records.Secrets.Value(output.Name, output.Value.Secret, evaluated.Value)
		}
		outputs = append(outputs, evaluated)
	}
	return outputs
}
