package source

import (
	"opera/internal/value"
	"opera/parser/csar"
	"opera/state"
	"opera/topology"
	"opera/workflow/record"
)

// guardOf keeps the secrets of what is deployed from an unreviewed source. base may be nil.
func guardOf(records *record.Records, base *state.Revision) *topology.Guard {
	records.LearnAll()
	deployed := records.Current()
	guard := &topology.Guard{Inputs: map[string]topology.Expr{}, IsSecret: func(attribute topology.Ref) bool {
		held, _ := deployed.Lookup(attribute) // One that cannot be worked out gives nothing away.
		held = value.Plain(held)
		return !value.Equal(records.Secrets.Value(attribute.Name, false, held), held)
	}}
	for _, input := range records.InputsOf(base) {
		guard.Inputs[input.Name] = input.Value
	}
	return guard
}

// librariesOf returns the URLs and git repositories that a revision, which may be nil, has read.
// An unreviewed source gets no others, since they are fetched with this machine's access.
func librariesOf(base *state.Revision) map[string]bool {
	known := map[string]bool{}
	if base != nil {
		for _, file := range base.Files {
			known[csar.LibraryOf(file.Location)] = true
		}
	}
	return known
}
