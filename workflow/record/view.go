package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"opera/executor"
	"opera/internal/addr"
	"opera/internal/value"
	"opera/state"
	"opera/topology"
)

const stateAttribute = "state"

// A View evaluates expressions. What operations returned comes first, and then
// what the template says. A View remembers what it has read, so it is good only
// until the records change.
type View struct {
	// Inputs are those of the running workflow.
	Inputs map[string]any

	records *Records
	// wanted is nil to see the entities as they are applied.
	wanted *Wanted
	// self and spec, if set, stand in for the record and the Spec of their entity.
	self *Record
	spec *Spec
	// override may answer in place of the records.
	override func(addr.Attribute) (any, bool)
	read     map[addr.Attribute]any
	// reveals is set while a host's settings are read for an operation.
	reveals bool
}

// Current sees the entities as they are applied.
func (r *Records) Current() *View { return &View{records: r} }

// Toward sees the entities as they are wanted.
func (r *Records) Toward(wanted *Wanted) *View { return &View{records: r, wanted: wanted} }

// ViewOf is Toward for the operations of one entity, which go on seeing what was kept for it.
func (r *Records) ViewOf(spec *Spec, wanted *Wanted) *View {
	view := &View{records: r, wanted: wanted, spec: spec}
	if spec.keeping != nil {
		view.override = r.answerFrom(spec.keeping.held)
	}
	return view
}

// AsApplied sees the other entities as they were when this one was applied.
func (e *Record) AsApplied() *View {
	return &View{records: e.records, self: e, spec: e.Applied(), override: e.records.answerFrom(e.Seen)}
}

// AsItIs sees the other entities as they are, but for what was kept for this one.
func (e *Record) AsItIs() *View {
	view := e.AsApplied()
	if !e.keeps(state.PartShape) && !e.keeps(state.PartDropped) {
		view.override = e.records.answerFrom(slices.DeleteFunc(slices.Clone(e.Seen), func(seen state.Seen) bool {
			return !slices.ContainsFunc(e.Kept, func(kept state.Kept) bool { return kept.Of == seen.Entity && kept.Name == seen.Name })
		}))
	}
	return view
}

func (r *Records) answerFrom(all []state.Seen) func(addr.Attribute) (any, bool) {
	return func(attribute addr.Attribute) (any, bool) {
		if seen := findSeen(all, attribute); seen != nil {
			return r.decode(seen.Value), true
		}
		return nil, false
	}
}

func findSeen(all []state.Seen, attribute addr.Attribute) *state.Seen {
	if i, found := slices.BinarySearchFunc(all, attribute, func(seen state.Seen, a addr.Attribute) int { return compareAttributes(seen.Attribute, a) }); found {
		return &all[i]
	}
	return nil
}

func compareAttributes(a, b addr.Attribute) int {
	return cmp.Or(a.Entity.Compare(b.Entity), cmp.Compare(a.Name, b.Name))
}

// Eval works out a value, and takes note of the secrets in it.
func (v *View) Eval(name string, expr topology.Expr) (any, error) {
	evaluated, err := expr.Eval(v.Lookup)
	v.records.Secrets.Learn(name, expr.Secret, evaluated)
	return evaluated, err
}

// Values works out all of an operation's inputs that can be.
func (v *View) Values(inputs map[string]topology.Expr) (values map[string]any, err error) {
	values = make(map[string]any, len(inputs))
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		if evaluated, evalErr := v.Eval(name, inputs[name]); evalErr != nil {
			err = cmp.Or(err, fmt.Errorf("its input %q cannot be worked out: %w", name, evalErr))
		} else {
			values[name] = evaluated
		}
	}
	return values, err
}

// Unmet returns the first condition that does not hold, or nil.
func (v *View) Unmet(conditions []topology.Condition) (*topology.Condition, error) {
	for _, condition := range conditions {
		holds, err := v.Eval("", condition.Holds)
		if err == nil {
			holds, err = v.records.Reveal(holds)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot tell whether %s: %w", condition.Text, err)
		}
		if holds != true {
			return &condition, nil
		}
	}
	return nil, nil
}

// inProgress stands among the reads for an attribute that is being worked out.
type inProgress struct{}

// Lookup returns an attribute's value, or nil if it has none.
func (v *View) Lookup(attribute addr.Attribute) (any, error) {
	if attribute.Entity == topology.WorkflowInputs {
		return v.Inputs[attribute.Name], nil
	}
	if found, known := v.read[attribute]; known {
		if _, circular := found.(inProgress); circular {
			return nil, fmt.Errorf("attribute %q of %s depends on itself", attribute.Name, attribute.Entity)
		}
		return found, nil
	}
	put(&v.read, attribute, any(inProgress{}))
	found, err := v.resolve(attribute)
	if v.read[attribute] = found; err != nil {
		delete(v.read, attribute)
	}
	return found, err
}

func (v *View) resolve(attribute addr.Attribute) (any, error) {
	if v.override != nil {
		if answer, answered := v.override(attribute); answered {
			return answer, nil
		}
	}
	if result := v.Result(attribute); result != nil {
		return v.records.decode(result.Value), nil
	}
	if attribute.Name == stateAttribute {
		if record := v.record(attribute.Entity); record != nil && record.State != "" {
			return record.State, nil
		}
		return Initial, nil
	}
	return v.written(attribute).Eval(v.Lookup)
}

// written returns what the template says of an attribute.
func (v *View) written(attribute addr.Attribute) topology.Expr {
	spec := v.wanted.Get(attribute.Entity)
	if v.spec != nil && v.spec.ID == attribute.Entity {
		spec = v.spec
	} else if record := v.record(attribute.Entity); v.wanted == nil && record != nil {
		spec = record.Applied()
	}
	if spec == nil {
		return topology.Expr{}
	}
	if expr, found := spec.Attributes[attribute.Name]; found {
		return expr
	}
	return spec.Properties[attribute.Name]
}

// isFixed reports whether the template gives an attribute's value, and no operation.
func (v *View) isFixed(attribute addr.Attribute) bool {
	return v.Result(attribute) == nil && v.written(attribute).Value != nil
}

func (v *View) record(id addr.Entity) *Record {
	if v.self != nil && v.self.Address == id {
		return v.self
	}
	return v.records.Get(id)
}

// Result returns what an operation wrote to an attribute, or nil.
func (v *View) Result(attribute addr.Attribute) *state.Result {
	if record := v.record(attribute.Entity); record != nil {
		if result, found := record.Results[attribute.Name]; found {
			return &result
		}
	}
	return nil
}

// addresses are the attributes that say where a Compute is, and settings how to get in.
var (
	addresses = []string{"public_address", "private_address"}
	settings  = []string{"ssh_user", "ssh_key_file", "ssh_port", "ssh_jump_host", "worker_queue", "inventory_hostname"}
)

// Address returns where operations on a Compute run, or "" if that is not known.
// With no Compute it is this machine.
func (v *View) Address(compute addr.Instance) (address string, err error) {
	if compute.IsZero() {
		return executor.LocalAddress, nil
	}
	for _, name := range addresses {
		if address, err = v.text(compute, name); address != "" || err != nil {
			break
		}
	}
	return address, err
}

// Host returns how to reach a Compute.
func (v *View) Host(compute addr.Instance) (host executor.Host, err error) {
	v.reveals = true
	defer func() { v.reveals = false }()
	if host.Address, err = v.Address(compute); err != nil || compute.IsZero() {
		return host, err
	}
	var port string
	for i, setting := range []*string{&host.User, &host.KeyFile, &port, &host.JumpHost, &host.Queue, &host.Name} {
		if *setting, err = v.text(compute, settings[i]); err != nil {
			return host, err
		}
	}
	if port != "" {
		if host.Port, err = strconv.Atoi(port); err != nil {
			return host, fmt.Errorf("the ssh_port of %s is %q, which is not a number", compute.Template, port)
		}
	}
	if host.Address == "" {
		return host, fmt.Errorf("its host %s has no public_address: set that attribute in the template, or return it from the host's create", compute.Template)
	}
	return host, nil
}

func (v *View) text(node addr.Instance, name string) (string, error) {
	found, err := v.Lookup(addr.Attribute{Entity: node.Entity(), Name: name})
	if found == nil {
		return "", err
	}
	if v.reveals && err == nil {
		found, err = v.records.Reveal(found)
	}
	return fmt.Sprint(v.records.known(found)), err
}

// see returns what an entity reads from others.
func (v *View) see(spec *Spec) (all []state.Seen) {
	var attributes []addr.Attribute
	add := func(exprs map[string]topology.Expr) {
		for _, expr := range exprs {
			if expr.Ref != nil || expr.Func != "" {
				attributes = slices.AppendSeq(attributes, expr.Refs())
			}
		}
	}
	add(spec.Properties)
	add(spec.Attributes)
	var last addr.Instance
	for _, call := range spec.Calls() {
		if add(call.Inputs); call.Host != last && !call.Host.IsZero() {
			last = call.Host
			for _, name := range slices.Concat(addresses, settings) {
				attributes = append(attributes, addr.Attribute{Entity: last.Entity(), Name: name})
			}
		}
	}
	slices.SortFunc(attributes, compareAttributes)
	for _, attribute := range slices.Compact(attributes) {
		if attribute.Entity == spec.ID || attribute.Name == stateAttribute {
			continue
		}
		// A failure shows when an operation needs the value.
		if found, _ := v.Lookup(attribute); found != nil || !slices.Contains(settings, attribute.Name) {
			all = append(all, state.Seen{Attribute: attribute, Value: value.Encode(found), Fixed: v.isFixed(attribute)})
		}
	}
	return all
}

func (r *Records) decode(encoded json.RawMessage) any {
	decoded, err := value.Decode(encoded)
	if err != nil {
		r.fail(fmt.Errorf("a stored value is %w: %w", state.ErrDamaged, err))
	}
	return decoded
}

// same reports whether two values are equal but for their marks.
func same(a, b any) bool {
	return bytes.Equal(value.Encode(value.Plain(a)), value.Encode(value.Plain(b)))
}

// sameEncoded is same for encoded values.
func (r *Records) sameEncoded(a, b json.RawMessage) bool {
	return bytes.Equal(a, b) || same(r.decode(a), r.decode(b))
}

// Constant evaluates what needs no attribute.
func Constant(expr topology.Expr) any {
	constant, _ := expr.Eval(func(addr.Attribute) (any, error) { return nil, nil })
	return constant
}
