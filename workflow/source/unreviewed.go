package source

import (
	"opera/internal/diag"
	"opera/internal/disk"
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

// recallOnly decrypts nothing, since a ciphertext may be anyone's. One that is deployed
// has the text that it had, and any other a stand-in.
func (v *Vaults) recallOnly(ciphertexts []string) (texts []string, _ error) {
	deployed := v.stored(v.last())
	for _, ciphertext := range ciphertexts {
		recalled := deployed.Recall([]string{ciphertext})
		if recalled == nil {
			recalled = []string{disk.Digest([]byte(ciphertext))}
		}
		v.Records.Secrets.Learn("", true, recalled[0])
		texts = append(texts, recalled[0])
	}
	return texts, nil
}

// maskProblems hides a secret that was put where a check quotes it, such as in a path.
func maskProblems(records *record.Records, problems diag.List) {
	for _, problem := range problems {
		problem.Summary, problem.Remedy = records.Secrets.Text(problem.Summary), records.Secrets.Text(problem.Remedy)
	}
}
