package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"

	"opera/internal/addr"
	"opera/internal/value"
	"opera/state"
	"opera/topology"
)

// A secret that a reference gives is in no record. Specs call value.Withhold in
// its place, and so all that is worked out from them is a value.Withheld. Only
// Reveal, on the way to an operation, a condition or an output, puts the secret in.

// withholding is what one command knows of those secrets.
type withholding struct {
	// resolve looks up an input's references, and returns its value. It may be nil.
	resolve func(topology.Input) (any, error)
	// inputs are the service's as they are now, or nil for those of the last revision.
	inputs []topology.Input
	// values holds the secrets that have been resolved, by the JSON of their paths.
	values map[string]any
	// traces are what gives those away in a result.
	traces []value.Trace
}

// ResolveWith says how a secret is resolved once it is needed.
func (r *Records) ResolveWith(resolve func(topology.Input) (any, error)) {
	r.withheld.resolve = resolve
}

// TakeSecretsOf carries over what other records know of resolved secrets.
func (r *Records) TakeSecretsOf(other *Records) {
	r.withheld, r.Deployment.Resolved = other.withheld, other.Deployment.Resolved
	r.Deployment.Resolved.Reads = nil
	for _, secret := range r.withheld.values {
		r.learnResolved(secret)
	}
}

func (r *Records) learnResolved(secret any) {
	r.Secrets.Learn("", true, secret)
	r.credentials.Learn("", true, secret)
}

// Withhold returns the value of an input that has just been resolved, with its secret parts withheld.
func (r *Records) Withhold(input topology.Input) topology.Expr {
	return r.withholdPart(input, input.Value.TakenApart(), []any{input.Name})
}

func (r *Records) withholdPart(input topology.Input, part topology.Expr, path []any) topology.Expr {
	// What was secret once stays so, whatever a later template calls it.
	_, wasSecret := r.Deployment.Resolved.Secrets[string(value.Encode(path))]
	if v := Constant(part); v != nil && (part.Secret || wasSecret || part.Func == "" && r.Secrets.Knows(v)) {
		call := topology.Expr{Func: value.Withhold, Args: []topology.Expr{{Value: r.keepSecret(input, path, v)}}, Secret: true}
		for _, step := range path {
			call.Args = append(call.Args, topology.Expr{Value: step})
		}
		return call
	}
	part.Args = slices.Clone(part.Args)
	for i, arg := range part.Args {
		if part.Func == value.MakeList {
			part.Args[i] = r.withholdPart(input, arg.TakenApart(), append(slices.Clip(path), int64(i)))
		} else if i%2 == 1 {
			part.Args[i] = r.withholdPart(input, arg.TakenApart(), append(slices.Clip(path), part.Args[i-1].Value))
		}
	}
	return part
}

// keepSecret holds a secret for this command, and returns its version.
func (r *Records) keepSecret(input topology.Input, path []any, secret any) int64 {
	resolved, id := &r.Deployment.Resolved, string(value.Encode(path))
	hash := r.hash(secret)
	stored := resolved.Secrets[id].With(hash)
	input.Value, input.AsGiven, input.Description = topology.Expr{}, topology.Expr{}, ""
	stored.Input, _ = json.Marshal(input) // an Input always encodes
	put(&resolved.Secrets, id, stored)
	put(&r.withheld.values, id, secret)
	r.learnResolved(secret)
	version := stored.Version(hash)
	r.trace(secret, value.Deferred(value.Withhold, append([]any{version}, path...)...))
	return version
}

func (r *Records) hash(v any) string { return r.Deployment.Resolved.Hash(value.Encode(value.Plain(v))) }

func (r *Records) trace(secret any, is value.Withheld) {
	switch whole := secret.(type) {
	case []any:
		for i, entry := range whole {
			r.trace(entry, value.Deferred(value.Pick, is, i))
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(whole)) {
			r.trace(whole[key], value.Deferred(value.Pick, is, key))
		}
	default:
		if text, _ := value.Print(secret); r.Secrets.Knows(secret) && !slices.Contains(r.withheld.traces, value.Trace{Text: text, Is: is}) {
			r.withheld.traces = append(r.withheld.traces, value.Traces(text, is)...)
		}
	}
}

// HideInResults keeps the known secrets in a value out of the results for good. It is for
// what was resolved for one workflow or operation alone, which no later run could put back.
func (r *Records) HideInResults(v any) {
	value.Any(v, func(part any) bool {
		r.trace(part, value.Deferred("concat", value.Hidden))
		return false
	})
}

// conceal withholds the resolved secrets in a result. A short one, or one that the
// template spells out anyway, may be there by chance, and a rotation would then
// change what may be a machine's id. So that counts only in a result that is secret.
func (r *Records) conceal(result any, isSecret bool, of *Spec) any {
	if r.withheld.traces == nil {
		return result
	}
	traces := r.withheld.traces
	if !isSecret {
		traces = slices.DeleteFunc(slices.Clone(traces), func(trace value.Trace) bool {
			return len(trace.Text) < shortestPart || bytes.Contains(of.encode(), []byte(trace.Text))
		})
	}
	return value.Conceal(result, traces)
}

// SetInputs says that these, and not those of the last revision, are the inputs as they are now.
func (r *Records) SetInputs(inputs []topology.Input) {
	r.withheld.inputs = append([]topology.Input{}, inputs...)
}

func (r *Records) presentInputs() []topology.Input {
	if r.withheld.inputs == nil {
		r.SetInputs(r.InputsOf(r.LastRevision()))
	}
	return r.withheld.inputs
}

// ResolveSecrets resolves those of the present inputs that have not been.
func (r *Records) ResolveSecrets() error {
	if r.Deployment.Resolved.Secrets == nil {
		return nil
	}
	for _, input := range r.presentInputs() {
		if err := r.ResolveSecretsIn(Constant(input.Value)); err != nil {
			return err
		}
	}
	return nil
}

// ResolveSecretsIn resolves those that a value is made from.
func (r *Records) ResolveSecretsIn(v any) (failure error) {
	// What the functions make of them shows when an operation runs.
	value.Any(v, func(part any) bool {
		_, _ = value.Reveal(part, func(_ int64, path []any) (secret any, _ error) {
			secret, failure = r.secretAt(path)
			return secret, failure
		})
		return failure != nil
	})
	return failure
}

// Reveal puts in the secrets that v withholds, as they are now.
func (r *Records) Reveal(v any) (any, error) {
	revealed, err := value.Reveal(v, func(_ int64, path []any) (any, error) { return r.secretAt(path) })
	return value.Settled(revealed), err
}

// RevealInputs is Reveal for an operation's inputs, in place. What is cut out of a secret becomes one.
func (r *Records) RevealInputs(inputs map[string]any) (err error) {
	for name, v := range inputs {
		if !value.Any(v, value.IsWithheld) {
			continue
		}
		if inputs[name], err = r.Reveal(v); err != nil {
			return fmt.Errorf("its input %q cannot be worked out: %w", name, err)
		}
		for _, extract := range value.Extracts(v) {
			revealed, _ := r.Reveal(extract) // The whole has been.
			r.Secrets.Learn("", true, revealed)
			r.trace(revealed, extract)
		}
	}
	return nil
}

// atHand returns a secret that has been resolved, or that is now given as a plain value. Otherwise it is nil.
func (r *Records) atHand(path []any) any {
	for _, input := range r.presentInputs() {
		if input.Name == path[0] {
			if part, _ := value.CallOrDefer(value.Pick, append([]any{Constant(input.Value)}, path[1:]...)...); part != nil && !value.Any(part, value.IsWithheld) {
				return part
			}
		}
	}
	return r.withheld.values[string(value.Encode(path))]
}

// secretAt resolves a secret that is not at hand by the reference that last gave it, which the service may have dropped since.
func (r *Records) secretAt(path []any) (any, error) {
	if secret := r.atHand(path); secret != nil {
		return secret, nil
	}
	var input topology.Input
	if json.Unmarshal(r.Deployment.Resolved.Secrets[string(value.Encode(path))].Input, &input) != nil || input.Written == nil {
		return nil, fmt.Errorf("the state is %w: the reference of input %q is missing", state.ErrDamaged, path[0])
	}
	if r.withheld.resolve == nil {
		return nil, fmt.Errorf("input %q is resolved only for a run", input.Name)
	}
	whole, err := r.withheld.resolve(input)
	if err != nil {
		return nil, err
	}
	secret, _ := value.Call(value.Pick, append([]any{whole}, path[1:]...)...)
	if secret == nil {
		return nil, fmt.Errorf("input %q no longer has the part %s", input.Name, value.Format(path[1:]))
	}
	r.keepSecret(input, path, secret)
	return secret, nil
}

var errEarlierSecret = errors.New("that version of the secret is not at hand")

// known is Reveal for a value whose secrets are at hand and have not changed since.
// Any other stays as it is. So a value is the same however its secrets are given.
func (r *Records) known(v any) any {
	revealed, err := value.Reveal(v, func(version int64, path []any) (any, error) {
		if secret := r.atHand(path); secret != nil && r.Deployment.Resolved.Secrets[string(value.Encode(path))].Version(r.hash(secret)) == version {
			return secret, nil
		}
		return nil, errEarlierSecret
	})
	if err != nil {
		return v
	}
	return revealed
}

// MayHoldEarlierSecret reports whether a node or one of its relationships was applied with a resolved
// secret that has changed since, or has yet to get today's. What an earlier one left cannot be masked.
func (r *Records) MayHoldEarlierSecret(node addr.Instance) bool {
	if r.Deployment.Resolved.Secrets == nil || r.Node(node) == nil {
		return false
	}
	return slices.ContainsFunc(slices.Concat(r.From(node), r.To(node), []*Record{r.Node(node)}), func(record *Record) bool {
		return slices.ContainsFunc(record.Applied().Calls(), func(call *Call) bool {
			inputs, _ := record.AsApplied().Values(call.Inputs) // a failure shows when the operation runs
			return value.Any(r.known(inputs), value.IsWithheld) || record.IsDue() && value.Any(inputs, value.IsWithheld)
		})
	})
}

var secretVersion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\["` + value.Withhold + `",)\d+`) })

// withoutVersions makes the JSON of a value the same for all versions of its secrets.
func withoutVersions(encoded string) string {
	return secretVersion().ReplaceAllString(encoded, "${1}0")
}

// sameButForRotation reports whether two inputs differ at most in the versions of their secrets.
func sameButForRotation(a, b topology.Expr) bool {
	spell := func(e topology.Expr) string { return withoutVersions(string(value.Encode(Constant(e)))) }
	return sameExpr(a, b) || a.HasSecret() && spell(a) == spell(b)
}
