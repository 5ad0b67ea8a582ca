package record

import (
	"strings"

	"opera/internal/addr"
	"opera/internal/value"
	"opera/state"
	"opera/workflow/source/bundle"
)

// variableChanges lists the changes to an inventory that an operation which ran from old would notice.
func variableChanges(old, call *Call, use state.Use) []bundle.FileChange {
	if call.Play.Inventory == "" {
		return nil
	}
	values := make(map[string]any, len(call.Inputs))
	for name, input := range call.Inputs {
		values[name] = value.Blank(Constant(input))
	}
	return call.Stage().VariableChanges(old.Stage(), use, call.InventoryName(), values)
}

// LearnInventory takes note of the variables that their names give away as secrets, in the inventory of a stage.
func (r *Records) LearnInventory(stage *bundle.Stage) {
	stage.Unlearnt(func(name string, v any) { r.Secrets.Learn(name, false, v) })
}

// differenceOf puts a change to what an operation reads as a Difference.
func differenceOf(call *Call, edit bundle.FileChange) Difference {
	d := Difference{Operation: call.Address(), Part: state.PartFile, Name: edit.Location, Old: orNil(edit.Old), New: orNil(edit.New)}
	if edit.IsVariable {
		name, _, _ := strings.Cut(d.Name, " ")
		d.IsVariable, d.Hidden = true, value.SensitiveName(name) || strings.Contains(edit.Old+edit.New, bundle.Concealed)
		d.Old, _ = value.FromJSON([]byte(edit.Old)) // one that is not set has no value
		d.New, _ = value.FromJSON([]byte(edit.New))
	}
	return d
}

// otherRole is the difference that replaces a node which now has another role, if
// the earlier one is owed a stop or a delete. Its create is implied.
func (c comparison) otherRole() []Difference {
	was, is := c.old.Operations[Configure], c.spec.Operations[Configure]
	if was == nil || is == nil || was.Play.Role == "" || was.Play.Role == is.Play.Role || c.old.Operations[Delete] == nil && c.old.Operations[Stop] == nil {
		return nil
	}
	create := addr.Operation{Entity: c.spec.ID, Name: Create}
	return []Difference{{Operation: create, Part: state.PartInput, Name: "role", Old: was.Play.Role, New: is.Play.Role}}
}
