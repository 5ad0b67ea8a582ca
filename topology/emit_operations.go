package topology

import (
	"fmt"
	"iter"
	"path"
	"reflect"
	"strings"

	"opera/internal/addr"
	"opera/internal/value"
	"opera/parser"
)

// An operationSource is all that an operation without functions depends on.
type operationSource struct {
	owner     *parser.Interface
	operation *parser.Operation
	host      addr.Instance
}

// implemented yields the operations that have something to run.
func implemented(interfaces parser.Table[*parser.Interface]) iter.Seq2[*parser.Interface, *parser.Operation] {
	return func(yield func(*parser.Interface, *parser.Operation) bool) {
		for owner := range interfaces.Values() {
			for operation := range owner.Operations.Values() {
				if runs(operation) && !yield(owner, operation) {
					return
				}
			}
		}
	}
}

func (b *builder) emitOperations(p place, entity *Entity) {
	interfaces := p.interfaces()
	var lastInputs map[string]Expr
	for owner, operation := range implemented(interfaces) {
		b.grow(entryBytes)
		source := operationSource{owner, operation, hostFor(p, operation.Name, operation.Implementation.Host)}
		key := operationKey(interfaces, owner, operation)
		if !isLifecycle(key) {
			b.noteRival(interfaces, owner, operation)
		}
		emitted := b.shared.operations[source]
		if emitted == nil {
			emitted = b.emitOperation(p, source, isLifecycle(key))
			// Inputs are most of a graph's memory, and an interface's operations often have the same.
			if reflect.DeepEqual(emitted.Inputs, lastInputs) {
				emitted.Inputs = lastInputs
			}
			lastInputs = emitted.Inputs
		}
		put(&entity.Operations, key, emitted)
	}
}

// hostFor returns the Compute on which an operation of p runs, given
// its operation_host.
func hostFor(p place, operation, side string) addr.Instance {
	switch r := p.relationship; {
	case side == "ORCHESTRATOR" || p.entity() == nil:
		return addr.Instance{}
	case r == nil:
		return p.node.emitted.Host
	case side == parser.Target || side != parser.Source && runsAtTarget(operation):
		return r.landing().node.emitted.Host
	}
	return p.owner().spokesman().emitted.Host
}

// runsAtTarget tells whether a relationship's operation acts on its target.
// add_target and its like tell the source about the target, and the other way.
func runsAtTarget(operation string) bool {
	switch operation {
	case "add_source", "remove_source", "source_changed":
		return true
	case "add_target", "remove_target":
		return false
	}
	return strings.HasSuffix(operation, "_target")
}

// emitOperation folds an operation. If it is needed, what stops it from running
// is an error now rather than when it is called.
func (b *builder) emitOperation(p place, source operationSource, needed bool) *Operation {
	emitted := newOperation(source)
	b.grow((1 + len(emitted.Dependencies) + source.operation.Outputs.Len()) * recordBytes)
	c := context{self: p, operation: emitted}
	constant := true
	for name, input := range source.owner.InputsOf(source.operation).All() {
		if given := input.Expr(); given != nil {
			constant = constant && given.Form == parser.LiteralForm
			b.emitOperationInput(c, input, needed)
		}
		if input.Type != nil && (len(input.Validation) > 0 || input.Type.Primitive != parser.PrimitiveOf(emitted.Inputs[name].Value) || input.Entry != nil) {
			put(&emitted.Definitions, name, b.portable(input))
		}
		if isNil(emitted.Inputs[name]) && b.shapeOf(input).HasSecret() && !value.SensitiveName(name) {
			emitted.UnsetSecrets = append(emitted.UnsetSecrets, name)
		}
	}
	b.emitMappings(c, source)
	if constant && len(emitted.Outputs) == 0 {
		b.shared.operations[source] = emitted
	}
	return emitted
}

func (b *builder) emitOperationInput(c context, input *parser.Definition, needed bool) {
	e := b.parameter(c, input, "input")
	if call := definedCall(e); needed {
		b.unavailable(e)
	} else if call != nil {
		c.operation.Kind, c.operation.Unsupported = "", cannotCall(call)
	}
	if c.operation.Kind == "playbook" && e.contains(func(part Expr) bool { return value.Any(part.Value, evaluatesText) }) {
		b.errorf(input.Expr().Position, "input %q cannot be given to a playbook: %v", input.Name, value.ErrTextInJinja)
	}
	if input.Expr().Form == parser.LiteralForm || !isNil(e) {
		put(&c.operation.Inputs, input.Name, b.finish(e, input.Expr().Position))
	}
}

func evaluatesText(v any) bool {
	spliced, _ := v.(value.Spliced)
	_, err := spliced.Template(func(string) string { return "" })
	return err != nil
}

func newOperation(source operationSource) *Operation {
	implementation := source.operation.Implementation
	emitted := &Operation{Primary: emitFile(implementation.Primary), Host: source.host, Timeout: implementation.Timeout}
	switch implementation.Primary.Language {
	case parser.Playbook:
		emitted.Kind = "playbook"
	case parser.Shell:
		emitted.Kind = "shell"
	case parser.Python:
		emitted.Kind = "python"
	default:
		emitted.Unsupported = fmt.Sprintf("%s is not an Ansible playbook, a shell script or a Python script", path.Base(emitted.Primary.Location))
	}
	for _, dependency := range implementation.Dependencies {
		if !dependency.External {
			emitted.Dependencies = append(emitted.Dependencies, emitFile(dependency))
		}
	}
	return emitted
}
