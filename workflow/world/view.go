package world

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"opera/executor"
	"opera/internal/value"
	"opera/state"
	"opera/topology"
)

// A View evaluates expressions. What operations returned comes first, and then
// what the template says. A View remembers what it has read, so it is good only
// until the records change.
type View struct {
	// Inputs are those of the running workflow.
	Inputs map[string]any

	world *World
	spec  func(id string) *Spec
	// override may answer in place of the records.
	override func(topology.Ref) (any, bool)
	read     map[topology.Ref]any
}

// Current sees the nodes as they are deployed.
func (w *World) Current() *View { return &View{world: w, spec: w.Deployed} }

// Toward sees the nodes as they are wanted.
func (w *World) Toward(wanted *Wanted) *View { return &View{world: w, spec: wanted.Spec} }

// AsDeployed sees the other nodes as they were when this one was deployed.
func (w *World) AsDeployed(id string) *View {
	view, record := w.Current(), w.Record(id)
	view.override = func(ref topology.Ref) (any, bool) {
		seen, found := record.Seen[ref.Entity][ref.Name]
		if !found {
			return nil, false
		}
		return w.decode(seen), true
	}
	return view
}

// Eval works out a value, and takes note of the secrets in it.
func (v *View) Eval(name string, expr topology.Expr) (any, error) {
	value, err := expr.Eval(v.Lookup)
	v.world.Secrets.Learn(name, expr.Secret, value)
	return value, err
}

// inProgress stands among the reads for an attribute that is being worked out.
type inProgress struct{}

// Lookup returns an attribute's value, or nil if it has none.
func (v *View) Lookup(ref topology.Ref) (any, error) {
	if ref.Entity == topology.WorkflowInputs {
		return v.Inputs[ref.Name], nil
	}
	if value, known := v.read[ref]; known {
		if _, circular := value.(inProgress); circular {
			return nil, fmt.Errorf("attribute %q of %s depends on itself", ref.Name, ref.Entity)
		}
		return value, nil
	}
	if v.read == nil {
		v.read = map[topology.Ref]any{}
	}
	v.read[ref] = inProgress{}
	value, err := v.resolve(ref)
	if v.read[ref] = value; err != nil {
		delete(v.read, ref)
	}
	return value, err
}

func (v *View) resolve(ref topology.Ref) (any, error) {
	if v.override != nil {
		if value, answered := v.override(ref); answered {
			return value, nil
		}
	}
	node := v.Owner(ref.Entity)
	record := v.world.Record(node)
	if result := resultOf(record, ref); result != nil {
		return v.world.decode(result.Value), nil
	}
	if ref.Name == stateAttribute {
		if record == nil || node != ref.Entity {
			return Initial, nil
		}
		return record.State, nil
	}
	spec := v.spec(node)
	if spec == nil || spec.Part(ref.Entity) == nil {
		return nil, nil
	}
	expr, found := spec.Part(ref.Entity).Attributes[ref.Name]
	if !found {
		expr = spec.Part(ref.Entity).Properties[ref.Name]
	}
	return expr.Eval(v.Lookup)
}

// Owner returns the node that keeps an entity: the entity itself, or the source
// of a relationship.
func (v *View) Owner(entity string) string {
	// A template's name may hold the separator too, so try each place.
	for end := 0; ; end++ {
		next := strings.Index(entity[end:], "--")
		if next < 0 {
			return entity
		}
		end += next
		if spec := v.spec(entity[:end]); spec != nil && spec.Relationship(entity) != nil {
			return spec.ID
		}
	}
}

// Result returns what an operation wrote to an attribute, or nil.
func (v *View) Result(ref topology.Ref) *state.Result {
	return resultOf(v.world.Record(v.Owner(ref.Entity)), ref)
}

func resultOf(record *state.Node, ref topology.Ref) *state.Result {
	if record == nil {
		return nil
	}
	if result, found := record.Results[ref.Entity][ref.Name]; found {
		return &result
	}
	return nil
}

// Address returns where operations on a Compute run, or "" if that is not known.
// With no Compute it is this machine.
func (v *View) Address(compute string) (string, error) {
	if compute == "" {
		return executor.LocalAddress, nil
	}
	address, err := v.text(compute, "public_address")
	if address == "" && err == nil {
		return v.text(compute, "private_address")
	}
	return address, err
}

// Host returns how to reach a Compute.
func (v *View) Host(compute string) (host executor.Host, err error) {
	if host.Address, err = v.Address(compute); err != nil || compute == "" {
		return host, err
	}
	var port string
	settings := map[string]*string{
		"ssh_user": &host.User, "ssh_key_file": &host.KeyFile, "ssh_port": &port,
		"ssh_jump_host": &host.JumpHost, "worker_queue": &host.Queue,
	}
	for name, setting := range settings {
		if *setting, err = v.text(compute, name); err != nil {
			return host, err
		}
	}
	if port != "" {
		if host.Port, err = strconv.Atoi(port); err != nil {
			return host, fmt.Errorf("the ssh_port of %s is %q, which is not a number", Template(compute), port)
		}
	}
	if host.Address == "" {
		return host, fmt.Errorf("its host %s has no public_address: set that attribute in the template, or return it from the host's create", Template(compute))
	}
	return host, nil
}

func (v *View) text(entity, name string) (string, error) {
	value, err := v.Lookup(topology.Ref{Entity: entity, Name: name})
	if value == nil {
		return "", err
	}
	return fmt.Sprint(value), err
}

func (w *World) decode(encoded json.RawMessage) any {
	v, err := value.Decode(encoded)
	if err != nil {
		w.fail(fmt.Errorf("a stored value is %w: %w", state.ErrDamaged, err))
	}
	return v
}

// same reports whether two encoded values are equal, however they are spelt.
func (w *World) same(a, b json.RawMessage) bool {
	if bytes.Equal(a, b) || a == nil || b == nil {
		return bytes.Equal(a, b)
	}
	return reflect.DeepEqual(value.Plain(w.decode(a)), value.Plain(w.decode(b)))
}
