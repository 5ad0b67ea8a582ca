package query

import (
	"context"
	"slices"

	"opera/topology"
	"opera/workflow/report"
	"opera/workflow/source"
)

// Preview is Describe with the inputs that the next change would use: those kept
// from the last one, and those that the environment gives.
func (q *Queries) Preview(ctx context.Context, from source.Source, environment map[string]string, node string) (*Service, error) {
	records, err := q.load(ctx)
	if err != nil {
		return nil, report.Wrap(err)
	}
	bare, bareErr := Describe(from, nil, node, q.options)
	kept := topology.KeptInputs(records.InputsOf(records.LastRevision()))
	if len(kept)+len(environment) == 0 {
		return bare, bareErr
	}
	given, err := describeSource(records, from, &source.Inputs{Environment: environment}, kept, node, q.options)
	if err != nil {
		return bare, bareErr // A value that no longer fits must not hide the form in which it is mended.
	}
	for i, input := range given.Inputs {
		if bareErr != nil || !input.Given {
			continue
		}
		if at := slices.IndexFunc(bare.Inputs, func(other Input) bool { return other.Name == input.Name }); at >= 0 {
			given.Inputs[i].Default = records.Secrets.Value(input.Name, input.Secret, bare.Inputs[at].Value)
		}
	}
	return given, nil
}
