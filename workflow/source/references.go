package source

import (
	"bytes"
	"maps"
	"path/filepath"
	"slices"

	"opera/internal/diag"
	"opera/internal/value"
	"opera/parser"
	"opera/state"
	"opera/topology"
	"opera/workflow/record"
)

// references are those of a service's inputs, on their way into a graph. The zero
// value resolves none: a new one is unknown, and a kept one has its stored value.
type references struct {
	resolver *Resolver
	records  *record.Records
	// stored holds the inputs of the revision whose values are kept.
	stored []topology.Input
	// left holds the inputs of the source that a rollback leaves, and is nil for any other change.
	left []topology.Input

	// written holds the inputs that have references, and resolved those of them that have their present values.
	written  map[string]*topology.Written
	resolved map[string]bool
}

// KeepReferences has the kept inputs of a service that is only looked at show their references.
func (s *Service) KeepReferences(records *record.Records) {
	s.references.stored = records.InputsOf(records.LastRevision())
}

// buildGraph makes a graph with the references resolved. It is built with the
// real values, to check them, and if any is secret once more with that withheld.
func (s *Service) buildGraph(definitions *parser.Definitions, inputs *Inputs, options topology.Options) (*topology.Graph, diag.List) {
	r, declared := &s.references, definitions.Service.Inputs
	r.find(definitions.Service, inputs, options)
	if len(r.written) == 0 {
		return topology.Build(definitions, options)
	}
	options.Inputs, options.Kept = orEmpty(maps.Clone(options.Inputs)), orEmpty(maps.Clone(options.Kept))
	problems := s.resolve(&options)
	graph, more := topology.Build(definitions, options)
	label := func() {
		for i := range graph.Inputs {
			if input := &graph.Inputs[i]; r.written[input.Name] != nil {
				input.Written, input.Definition = r.written[input.Name], declared.Get(input.Name).Portable()
			}
		}
	}
	if label(); r.resolver == nil || problems.HasErrors() || more.HasErrors() {
		return graph, append(problems, more...)
	}
	differs := r.withhold(graph, &options, &problems)
	if s.hideSecretFiles(options.Kept); differs {
		graph, more = topology.Build(definitions, options)
		label()
	}
	return graph, append(problems, more...)
}

// hideSecretFiles keeps a file that gives a secret out of the stored copy of the source, should it lie beside a playbook.
func (s *Service) hideSecretFiles(values map[string]topology.Expr) {
	if s.source == nil {
		return
	}
	root, _ := filepath.Abs(s.source.Root)
	for name, written := range s.references.written {
		for _, mention := range written.Raw.References() {
			location := within(written.Folder, mention.Text)
			if filepath.IsAbs(location) {
				location, _ = filepath.Rel(root, location)
			}
			if mention.Kind == parser.FromFile && filepath.IsLocal(location) && values[name].HasSecret() {
				s.source.Hide(location)
			}
		}
	}
}

func orEmpty[V any](entries map[string]V) map[string]V {
	if entries == nil {
		return map[string]V{}
	}
	return entries
}

// find notes the inputs that are given with references, or kept with them.
func (r *references) find(service *parser.Service, inputs *Inputs, options topology.Options) {
	r.written, r.resolved = map[string]*topology.Written{}, map[string]bool{}
	for definition := range service.Inputs.Values() {
		name := definition.Name
		given, isGiven := options.Inputs[name]
		_, isKept := options.Kept[name]
		switch {
		case definition.Value != nil:
		case isGiven && (given.Raw.References() != nil || given.Raw.Ciphertexts() != nil && r.resolver != nil):
			r.written[name] = &topology.Written{Raw: given.Raw, Folder: inputs.Folder}
		case isKept && (!isGiven || definition.Required && given.Raw.IsNull()):
			if written := named(r.stored, name).Written; written != nil {
				r.written[name] = written
			}
		}
	}
}

func named(inputs []topology.Input, name string) topology.Input {
	if i := slices.IndexFunc(inputs, func(input topology.Input) bool { return input.Name == name }); i >= 0 {
		return inputs[i]
	}
	return topology.Input{}
}

// resolve gives each input that has references its value.
func (s *Service) resolve(options *topology.Options) (problems diag.List) {
	r := &s.references
	for _, name := range slices.Sorted(maps.Keys(r.written)) {
		written, isNew := r.written[name], options.Inputs[name].Raw.References() != nil || options.Inputs[name].Raw.Ciphertexts() != nil
		delete(options.Inputs, name)
		switch {
		case r.resolver == nil && !isNew:
			continue
		case r.resolver == nil || s.Problems.HasErrors(): // Nothing is run for a service that is refused anyway.
		case bool(s.NoCode) && isNew:
			problems.Errorf(written.Raw.Position(), "this plan runs no code, and cannot be made without resolving the input %q", name).Sensitive = true
		case bool(s.NoCode) && !r.readsOnlyPlainOutputs(name):
			s.Skip(diag.Position{}, "resolving the input "+name, "its deployed value")
			continue
		default:
			if raw, err := written.Raw.Decrypted(s.remembering(s.vaults().Reopen)); err == nil {
				written = &topology.Written{Raw: raw, Folder: written.Folder}
			}
			raw, more := r.resolver.answer(name, written)
			if problems = append(problems, more...); !more.HasErrors() {
				options.Inputs[name], r.resolved[name] = topology.Given{Raw: raw}, true
				continue
			}
		}
		options.Kept[name] = topology.Unknown()
	}
	return problems
}

// readsOnlyPlainOutputs reports whether a kept input can be resolved with no code run and no secret read.
func (r *references) readsOnlyPlainOutputs(name string) bool {
	written := r.written[name]
	return !named(r.stored, name).Value.HasSecret() && !slices.ContainsFunc(written.Raw.References(), func(mention parser.Mention) bool {
		if mention.Kind != parser.FromOutput {
			return true
		}
		found := r.resolver.lookUp(mention.Reference, written.Folder)
		return found.err != nil || found.Secrets.HasSecret()
	})
}

// withhold puts into options what is to be stored of each resolved input, and
// reports whether that differs from what the graph was built with.
func (r *references) withhold(graph *topology.Graph, options *topology.Options, problems *diag.List) (differs bool) {
	r.records.MarkSecretInputs(graph)
	r.records.SetInputs(nil) // Those of the last revision must not answer for the new ones.
	for _, input := range graph.Inputs {
		if !r.resolved[input.Name] {
			continue
		}
		kept := r.records.Withhold(input)
		switch {
		case r.gaveEmptySecret(input, kept):
			refuseEmpty(problems, input.Name, input.Written.Raw)
		case kept.HasSecret():
		case r.goesBack(input):
			kept, r.resolved[input.Name] = named(r.stored, input.Name).AsGiven, false
		default:
			continue
		}
		delete(options.Inputs, input.Name)
		options.Kept[input.Name], differs = kept, true
	}
	return differs
}

func (r *references) gaveEmptySecret(input topology.Input, withheld topology.Expr) bool {
	isEmpty := func(part any) bool {
		secret, _ := r.records.Reveal(part) // It is at hand.
		return value.IsWithheld(part) && secret == ""
	}
	return value.Any(record.Constant(withheld), isEmpty) && slices.ContainsFunc(input.Written.Raw.References(), func(mention parser.Mention) bool {
		return r.resolver.lookUp(mention.Reference, input.Written.Folder).Value == ""
	})
}

// goesBack reports whether a resolved value is among what a rollback undoes: it is
// still that of the revision being left, and the earlier revision had another.
func (r *references) goesBack(input topology.Input) bool {
	left, earlier := named(r.left, input.Name), named(r.stored, input.Name)
	return left.Written != nil && sameValue(left, input) && !sameValue(earlier, input) && !earlier.Value.HasSecret()
}

func sameValue(a, b topology.Input) bool {
	return bytes.Equal(value.Encode(record.Constant(a.Value)), value.Encode(record.Constant(b.Value)))
}

// reads lists the outputs of a daemon's deployments that the inputs use. before are those of the deployment.
func (r *references) reads(before *state.Resolved) (reads []state.Read) {
	if r.resolver == nil {
		return before.Reads
	}
	for _, name := range slices.Sorted(maps.Keys(r.written)) {
		written := r.written[name]
		for _, mention := range written.Raw.References() {
			from, output := r.resolver.producer(mention.Text, written.Folder)
			if mention.Kind != parser.FromOutput || from.Name == "" {
				continue
			}
			read := state.Read{Input: name, Deployment: from.Name, Output: output}
			if r.resolved[name] {
				read.Hash = before.Hash(value.Encode(r.resolver.lookUp(mention.Reference, written.Folder).Stored))
			}
			reads = append(reads, read)
		}
	}
	return reads
}

// checkReferences refuses those that the sender of the inputs may not set.
func (in *Inputs) checkReferences(name string, raw parser.Raw) (problems diag.List) {
	for _, mention := range raw.References() {
		if in.Untrusted {
			problems.Errorf(mention.Position, "only someone who may bring templates may set input %q to a !%s", name, mention.Kind).
				Hint("give it a plain value, or leave it out to keep the one that it has").Sensitive = true
			continue
		}
		if mention.Kind != parser.FromOutput || in.MayRead == nil {
			continue
		}
		if from, _ := (&Resolver{OnDaemon: true}).producer(mention.Text, in.Folder); from.Name == "" || !in.MayRead(from.Name) {
			problems.Errorf(mention.Position, "input %q reads %s, which is outside the deployments that your token is for", name, mention.Text)
		}
	}
	return problems
}

// resolveOnce resolves the inputs of one workflow or operation, which are not kept.
func (r *Resolver) resolveOnce(given map[string]topology.Given, folder string) (problems diag.List) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		input := given[name]
		if input.Raw.References() == nil {
			continue
		}
		if r.Options.NoCode {
			problems.Errorf(input.Raw.Position(), "this plan runs no code, and cannot be made without resolving the input %q", name).Sensitive = true
			continue
		}
		raw, more := r.answer(name, &topology.Written{Raw: input.Raw, Folder: folder})
		given[name], problems = topology.Given{Raw: raw}, append(problems, more...)
	}
	return problems
}
