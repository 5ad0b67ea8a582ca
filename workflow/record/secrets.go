package record

import (
	"encoding/json"
	"strings"

	"opera/internal/addr"
	"opera/internal/value"
	"opera/state"
	"opera/topology"
)

// LearnInputs takes note of the secrets among inputs.
func (r *Records) LearnInputs(inputs []topology.Input) {
	for _, input := range inputs {
		r.learnExpr(input.Name, input.Value, true)
	}
}

// MarkSecretInputs marks the inputs whose values the nodes hold as secrets, such
// as one named pw that fills a password. They are shown without the nodes.
func (r *Records) MarkSecretInputs(graph *topology.Graph) {
	if len(graph.Inputs) == 0 {
		return
	}
	for _, node := range graph.Nodes {
		r.learnEntity(&node.Entity)
		for _, relationship := range node.Relationships {
			r.learnEntity(&relationship.Entity)
		}
	}
	for i := range graph.Inputs {
		input := &graph.Inputs[i].Value
		input.Secret = input.Secret || r.Secrets.Knows(input.Value)
	}
}

// LearnAll takes note of every secret that is deployed. A playbook may print
// any of them, whichever node it belongs to.
func (r *Records) LearnAll() {
	for _, record := range r.live {
		record.Applied()
	}
	for _, record := range r.LeftOver() {
		record.Applied()
	}
}

// learn takes note of the secrets in a Spec, and among the results of its record, if it has one.
func (r *Records) learn(spec *Spec, record *Record) {
	if r.learnEntity(spec.Entity); record == nil {
		return
	}
	for name, result := range record.Results {
		r.learnShaped(name, spec.Shapes[name], r.decode(result.Value))
		r.LearnVaulted(result.Secrets...)
	}
	for _, seen := range record.Seen {
		if value.SensitiveName(seen.Name) {
			r.learnShaped(seen.Name, topology.Shape{}, r.decode(seen.Value))
		}
	}
}

func (r *Records) learnEntity(entity *topology.Entity) {
	for name, expr := range entity.Properties {
		r.learnExpr(name, expr, expr.Secret && entity.Shapes[name].Secret)
	}
	for name, expr := range entity.Attributes {
		r.learnExpr(name, expr, false)
	}
	for _, operation := range entity.Operations {
		for name, expr := range operation.Inputs {
			r.learnExpr(name, expr, false)
		}
	}
}

// learnExpr takes a marked value for a credential only if it is declared as one.
func (r *Records) learnExpr(name string, expr topology.Expr, declared bool) {
	if expr.Value != nil && (r.Secrets.Learn(name, expr.Secret, expr.Value) || expr.Secret) {
		r.credentials.Learn(name, expr.Secret && declared, expr.Value)
	}
	for _, argument := range expr.Args {
		r.learnExpr("", argument, declared || expr.Func == value.MakeMap)
	}
}

// learnShaped reports whether v holds a secret that was not known.
func (r *Records) learnShaped(name string, shape topology.Shape, v any) bool {
	learnt := r.Secrets.Learn(name, shape.Secret, v)
	if learnt {
		r.credentials.Learn(name, shape.Secret, v)
	}
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			learnt = shape.Entry != nil && r.learnShaped("", *shape.Entry, item) || learnt
		}
	case map[string]any:
		for key, item := range v {
			if field, declared := shape.Fields[key]; declared {
				learnt = r.learnShaped("", field, item) || learnt
			} else if shape.Entry != nil {
				learnt = r.learnShaped("", *shape.Entry, item) || learnt
			}
		}
	}
	return learnt
}

// withoutSecrets blanks the credentials in a text, and leaves what it is built of besides.
func (r *Records) withoutSecrets(text string) string {
	return withoutVersions(r.credentials.Text(text))
}

// rotates reports whether two values differ in nothing but their credentials.
func (r *Records) rotates(name string, a, b any) bool {
	return same(r.credentials.Value(name, false, value.Plain(a)), r.credentials.Value(name, false, value.Plain(b)))
}

func (r *Records) isSecret(seen state.Seen) bool {
	return value.SensitiveName(seen.Name) || r.credentials.Knows(r.decode(seen.Value))
}

// ForTeardown returns the values for an operation of the way down: those that were
// applied, but for the secrets, since credentials rotate. wanted may be nil.
func (e *Record) ForTeardown(call *Call, view *View, wanted *Wanted) (map[string]any, error) {
	r, applied := e.records, view.override
	view.override = func(attribute addr.Attribute) (any, bool) {
		if seen := findSeen(e.Seen, attribute); seen != nil && r.isSecret(*seen) {
			if now, _ := r.Current().Lookup(attribute); now != nil {
				return now, true
			}
		}
		return applied(attribute)
	}
	values, err := view.Values(call.Inputs)
	var now *topology.Operation
	if spec := wanted.Get(e.Address); spec != nil {
		now = spec.Operations[call.Name]
	} else if live := r.Get(e.Address); live != nil {
		now = live.Applied().Operations[call.Name]
	}
	var rotations map[string]string
	for name, v := range values {
		if !call.Inputs[name].HasSecret() && !value.SensitiveName(name) {
			continue
		}
		if now != nil && isConstant(now.Inputs[name]) && r.rotates(name, v, Constant(now.Inputs[name])) {
			v = Constant(now.Inputs[name])
		}
		if rotations == nil {
			rotations = e.rotatedInputs()
		}
		values[name] = value.Transform(v, func(part any) any { return rotate(part, rotations) })
	}
	return values, err
}

// rotatedInputs maps the secrets among the service's inputs, as they were when the
// entity was applied, to what they are now.
func (e *Record) rotatedInputs() map[string]string {
	r, rotations := e.records, map[string]string{}
	if e.Revision == r.Deployment.Attempted {
		return rotations
	}
	now := map[string]any{}
	for _, input := range r.InputsOf(r.LastRevision()) {
		now[input.Name] = value.Plain(r.known(Constant(input.Value)))
	}
	for _, input := range r.InputsOf(r.Revision(e.Revision)) {
		r.pairSecrets(value.Plain(Constant(input.Value)), now[input.Name], rotations)
	}
	return rotations
}

func (r *Records) pairSecrets(old, now any, pairs map[string]string) {
	switch old := old.(type) {
	case string:
		if text, isText := now.(string); isText && text != old && r.credentials.Knows(old) {
			pairs[old] = text
		}
	case map[string]any:
		entries, _ := now.(map[string]any)
		for key, entry := range old {
			r.pairSecrets(entry, entries[key], pairs)
		}
	}
}

// shortestPart is the length from which a secret is replaced inside a longer text.
const shortestPart = 4

func rotate(part any, rotations map[string]string) any {
	text, isText := part.(string)
	if !isText {
		return part
	}
	if now, found := rotations[text]; found {
		return now
	}
	for old, now := range rotations {
		// Where it stands twice, one may be a name that merely equals it.
		if len(old) >= shortestPart && strings.Count(text, old) == 1 {
			text = strings.Replace(text, old, now, 1)
		}
	}
	return text
}

// InputsOf returns the inputs of a revision, which may be nil, and learns their secrets.
func (r *Records) InputsOf(revision *state.Revision) (inputs []topology.Input) {
	if revision != nil {
		r.fail(json.Unmarshal(revision.Inputs, &inputs))
		r.LearnInputs(inputs)
	}
	return inputs
}
