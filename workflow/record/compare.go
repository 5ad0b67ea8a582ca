package record

import (
	"bytes"
	"cmp"
	"maps"
	"reflect"
	"slices"

	"opera/executor"
	"opera/internal/addr"
	"opera/internal/value"
	"opera/state"
	"opera/topology"
	"opera/workflow/source/bundle"
)

// A Difference is one way in which an operation would now run differently.
type Difference struct {
	Operation addr.Operation
	// Part is PartHost, PartInput, PartSecret or PartFile; or PartShape if the
	// operation last ran with values that are not recorded.
	Part state.Part
	// Name is an input's name or a file's location.
	Name string
	// Old and New are nil where a file is absent.
	Old, New any
	// Hidden says that the values must not be shown.
	Hidden bool
	// IsVariable says that a PartFile is a variable of an inventory, with its values.
	IsVariable bool
	// Awaits names the nodes that must run before New is known, if any.
	Awaits []addr.Instance
	// Rewritten says that the template now gets the value in another way.
	Rewritten bool
}

// Pending returns the node that may yet write an attribute, or no node.
type Pending func(attribute addr.Attribute, result *state.Result, isFixed bool) addr.Instance

// Compare holds an entity's operations that have run against what is wanted.
// Of those that did not finish, only create is among them. pending may be nil.
func (r *Records) Compare(spec *Spec, wanted *Wanted, pending Pending) (differences []Difference) {
	record := r.Get(spec.ID)
	if record == nil || len(record.Operations) == 0 {
		return nil
	}
	c := comparison{Record: record, old: record.AppliedLike(spec), spec: spec, wanted: wanted, pending: pending}
	sameValues := len(record.Seen) == 0 && bytes.Equal(spec.encode(), record.Spec)
	differences = c.otherRole()
	for _, call := range spec.Calls() {
		last, old := record.Operations[call.Name], c.old.Call(call.Name)
		// A create or an add that did not finish may still have acted on its values.
		mayHaveActed := last.Outcome != "" && (call.Name == Create && record.Exists || Adds(call.Name) && record.Up)
		switch {
		case !Builds(call.Name), last.Outcome != state.Done && !mayHaveActed:
		case last.Apart == spec.revision:
		case last.Apart != 0:
			differences = append(differences, Difference{Operation: call.Address(), Part: state.PartShape})
		case old != nil:
			if !sameValues {
				differences = append(differences, c.values(old, call)...)
			}
			for _, edit := range record.edited(old, call) {
				differences = append(differences, differenceOf(call, edit))
			}
		}
	}
	return differences
}

func orNil(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// A comparison is a record beside what is wanted of it.
type comparison struct {
	*Record
	old, spec *Spec
	wanted    *Wanted
	pending   Pending
}

// values compares the host and the inputs that an operation uses.
func (c comparison) values(old, call *Call) (differences []Difference) {
	before := c.AsApplied()
	host := Difference{Operation: call.Address(), Part: state.PartHost, Name: "host", Rewritten: old.Host != call.Host}
	host.Old, _ = before.Address(old.Host) // a failure shows when the operation runs
	host.New, _ = c.now(call, &host.Awaits).Address(call.Host)
	if host.Old != host.New || host.Awaits != nil {
		differences = append(differences, host)
	}
	values := map[string]any{}
	var inputs []Difference
	for _, name := range unionKeys(old.Inputs, call.Inputs) {
		was, is := old.Inputs[name], call.Inputs[name]
		d := Difference{Operation: call.Address(), Part: state.PartInput, Name: name, Hidden: was.Secret || is.Secret}
		d.Old, _ = before.Eval(name, was)
		now, err := c.now(call, &d.Awaits).Eval(name, is)
		values[name], d.New = value.Blank(d.Old), now
		then, now := c.records.known(d.Old), c.records.known(now)
		alike := err == nil && d.Awaits == nil && same(then, now)
		if alike && (call.Kind != string(executor.Playbook) || value.SameJinja(then, now)) {
			continue
		}
		if d.Rewritten = !sameExpr(was, is); c.isSecretOnly(d, is) && (!alike || d.Hidden || value.SensitiveName(name)) {
			d.Part = state.PartSecret
		}
		inputs = append(inputs, d)
	}
	if inputs == nil {
		return differences
	}
	named := old.Stage().Inputs(c.Operations[call.Name].Use, values)
	return append(differences, slices.DeleteFunc(inputs, func(d Difference) bool { return !slices.Contains(named, d.Name) && !passesOn(call, d.Name) })...)
}

// passesOn reports whether an input counts for a script that does not name it,
// since the script's children see it too. That must not cost a node where a
// later operation can take the new value, nor a restart where a reload can.
func passesOn(call *Call, input string) bool {
	if call.Kind == string(executor.Playbook) {
		return false
	}
	if configure := call.Spec.Call(Configure); call.Name == Start && call.Spec.Node.Reload && configure != nil {
		return !configure.Takes(input)
	}
	return call.Name != Create || !slices.ContainsFunc(calls(wayUp, call.Spec, nil, nil), func(later *Call) bool {
		_, gets := later.Inputs[input]
		return gets && later.Name != Create
	})
}

// isSecretOnly reports whether nothing but secrets differs in an input.
func (c comparison) isSecretOnly(d Difference, expr topology.Expr) bool {
	if d.Awaits != nil {
		return expr.HasSecret() || value.SensitiveName(d.Name)
	}
	secrets := &c.records.Secrets
	return same(secrets.Value(d.Name, d.Hidden, d.Old), secrets.Value(d.Name, d.Hidden, d.New))
}

// now returns the view that an operation would have, but for the changes that do
// not count. It adds to awaits the nodes that may yet change an answer.
func (c comparison) now(call *Call, awaits *[]addr.Instance) *View {
	view := c.records.ViewOf(c.spec, c.wanted)
	if !c.Retired.Node.IsZero() {
		view.self = c.Record // its own results, and not those of the live generation
	}
	held := view.override
	view.override = func(attribute addr.Attribute) (any, bool) {
		if held != nil {
			if answer, answered := held(attribute); answered {
				return answer, true
			}
		}
		if seen := findSeen(c.Seen, attribute); seen != nil && c.overlooks(call, seen, view) {
			return c.records.decode(seen.Value), true
		}
		if c.pending != nil && attribute.Entity.Node != c.Address.Node {
			if node := c.pending(attribute, view.Result(attribute), view.isFixed(attribute)); !node.IsZero() && node != call.Node() && !slices.Contains(*awaits, node) {
				*awaits = append(*awaits, node)
			}
		}
		return nil, false
	}
	return view
}

// overlooks reports whether a change to an attribute does not count: the node's
// own operations or relationships write it, or a node that runs after it does.
// If those counted, a plan would never settle.
func (c comparison) overlooks(call *Call, seen *state.Seen, view *View) bool {
	if result := view.Result(seen.Attribute); result != nil {
		if by := result.By.Entity; by.Node == call.Node() || by.Target == call.Node() || by.Node == c.Address.Node {
			return true
		}
	}
	return !c.wanted.waitsFor(c.spec, seen.Entity.Node) && (!seen.Fixed || !view.isFixed(seen.Attribute))
}

// edited lists the changes to the files that an operation was seen to use or, if
// it was not observed, to all its files; and those to the variables of its inventory.
func (e *Record) edited(old, call *Call) []bundle.FileChange {
	use := e.Operations[call.Name].Use
	if use.IsZero() {
		return slices.Concat(e.records.stageChanges(old, call), variableChanges(old, call, use))
	}
	return append(call.Stage().Changes(use), variableChanges(old, call, use)...)
}

func (r *Records) stageChanges(old, call *Call) []bundle.FileChange {
	stages := [2]*bundle.Stage{old.Stage(), call.Stage()}
	changes, known := r.edits[stages]
	if !known && stages[0] != stages[1] {
		changes = stages[1].Changes(stages[0].Observed(nil, state.Use{}))
		r.edits[stages] = changes
	}
	return changes
}

// sameExpr reports whether two expressions say the same, whether or not they are secret.
func sameExpr(a, b topology.Expr) bool {
	if isConstant(a) && isConstant(b) {
		x, y := Constant(a), Constant(b)
		return same(x, y) && value.SameJinja(x, y)
	}
	return reflect.DeepEqual(a.Ref, b.Ref) && a.Func == b.Func && slices.EqualFunc(a.Args, b.Args, sameExpr)
}

func isConstant(expr topology.Expr) bool {
	for range expr.Refs() {
		return false
	}
	return true
}

func unionKeys[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// An Edit is a property or attribute whose value in the template has changed.
type Edit struct {
	Part     state.Part
	Name     string
	Old, New topology.Expr
}

// Edits lists the values that are wanted otherwise than they are applied.
func (e *Record) Edits(spec *Spec) (edits []Edit) {
	old := e.AppliedLike(spec)
	if old.Entity == spec.Entity {
		return nil
	}
	compare := func(part state.Part, before, after map[string]topology.Expr) {
		for _, name := range unionKeys(before, after) {
			if !sameExpr(before[name], after[name]) {
				edits = append(edits, Edit{part, name, before[name], after[name]})
			}
		}
	}
	compare(state.PartProperty, old.Properties, spec.Properties)
	compare(state.PartAttribute, old.Attributes, spec.Attributes)
	return edits
}

// Revised names the operations whose inputs or files are wanted otherwise than
// they are applied, whether or not they use them.
func (e *Record) Revised(spec *Spec) (names []string) {
	old := e.AppliedLike(spec)
	for _, name := range unionKeys(old.Operations, spec.Operations) {
		was, is := old.Call(name), spec.Call(name)
		if cmp.Or(is, was).IsBuiltin() && (was == nil || is == nil || !Builds(name)) {
			continue // a new opera may bring new ones, which is no change in the service
		}
		differs := func(input string) bool {
			before, had := was.Inputs[input]
			return (had || !is.IsBuiltin()) && !sameExpr(before, is.Inputs[input])
		}
		if was == nil || is == nil || old.Entity != spec.Entity && slices.ContainsFunc(unionKeys(was.Inputs, is.Inputs), differs) ||
			!is.Play.IsOwn() && e.records.stageChanges(was, is) != nil { // a role is given much of its project that is not its own
			names = append(names, name)
		}
	}
	return names
}

// IsCurrent reports whether a record holds all that is wanted of it, to the letter.
func (e *Record) IsCurrent(spec *Spec, wanted *Wanted) bool {
	r := e.records
	if !bytes.Equal(spec.encode(), e.Spec) || !slices.Equal(e.Kept, r.KeptFor(spec, wanted)) {
		return false
	}
	old := e.AppliedLike(spec)
	for _, call := range spec.Calls() {
		if e.Operations[call.Name].Apart != 0 || old.revisionOf(call.Name) != spec.revisionOf(call.Name) && !slices.Equal(old.Call(call.Name).Stage().Files, call.Stage().Files) {
			return false
		}
	}
	return slices.EqualFunc(e.Seen, r.ViewOf(spec, wanted).see(spec), func(a, b state.Seen) bool {
		return a.Attribute == b.Attribute && r.sameEncoded(a.Value, b.Value)
	})
}

// Mended lists the edited files of an entity's operations that have failed.
func (r *Records) Mended(spec *Spec) (locations []string) {
	record := r.Get(spec.ID)
	if record == nil || record.Trouble() == "" {
		return nil
	}
	if old, call := record.Applied().Call(record.Trouble()), spec.Call(record.Trouble()); old != nil && call != nil {
		for _, edit := range record.edited(old, call) {
			locations = append(locations, edit.Location)
		}
	}
	return locations
}

// Differences is Compare for all the operations in a node's lifecycle, whichever
// entity they belong to. Relationships that do not stay are left out.
func (r *Records) Differences(node *Spec, wanted *Wanted, stays func(*Spec) bool, pending Pending) []Difference {
	differences := r.Compare(node, wanted, pending)
	for _, link := range slices.Concat(node.Links, wanted.incoming[node.ID.Node]) {
		if len(link.Operations) == 0 || !stays(link) {
			continue
		}
		differences = append(differences, slices.DeleteFunc(r.Compare(link, wanted, pending), func(d Difference) bool {
			return OnTarget(d.Operation.Name) != (link.ID.Target == node.ID.Node)
		})...)
	}
	return differences
}

// IsLinked reports whether a wanted relationship has been begun, as one of that type.
func (r *Records) IsLinked(link *Spec) bool {
	record := r.Get(link.ID)
	return record != nil && record.Exists && record.AppliedLike(link).Type == link.Type
}
