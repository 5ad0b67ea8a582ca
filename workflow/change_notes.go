package workflow

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"opera/internal/value"
	"opera/parser/csar"
	"opera/state"
	"opera/topology"
	"opera/workflow/record"
	"opera/workflow/report"
)

// notes lists what a change does outside the nodes.
func (c *change) notes() (notes []string) {
	deployment := c.Records.Deployment
	if c.options.Up != nil {
		notes = append(notes, "the workflow \"deploy\" decides which operations run, and in what order")
	}
	if c.awaitedKeys != "" {
		notes = append(notes, c.awaitedKeys)
	}
	for _, move := range c.moves {
		notes = append(notes, fmt.Sprintf("%s is now %s, and nothing runs for that", c.namesBefore.Name(move.From), c.Names.Name(move.To)))
	}
	if !c.Records.IsLive() || deployment.Attempted == c.goal.Revision.Number && c.Begun() {
		return notes
	}
	protected := c.goal.Protected()
	for _, template := range protected {
		if !slices.Contains(deployment.Protected, template) {
			notes = append(notes, fmt.Sprintf("%s is protected from now on", template))
		}
	}
	for _, template := range deployment.Protected {
		if !slices.Contains(protected, template) {
			notes = append(notes, fmt.Sprintf("%s is no longer protected", template))
		}
	}
	if !c.goal.IsNew {
		return notes
	}
	last := c.Records.LastRevision()
	inputs := c.inputNotes(last)
	// Another version of opera may spell the same outputs and workflows otherwise.
	if notes = append(notes, inputs...); inputs == nil && slices.Equal(ownContents(last), ownContents(c.goal.Revision)) {
		return notes
	}
	if !bytes.Equal(report.JSON(deployment.Outputs), report.JSON(c.goal.Outputs)) {
		notes = append(notes, "the outputs change")
	}
	if !bytes.Equal(report.JSON(last.Workflows), report.JSON(c.goal.Revision.Workflows)) {
		notes = append(notes, "the workflows or triggers change")
	}
	return notes
}

func (c *change) inputNotes(last *state.Revision) (notes []string) {
	old := map[string]topology.Expr{}
	for _, input := range c.Records.InputsOf(last) {
		old[input.Name] = input.Value
	}
	for _, input := range c.goal.Graph.Inputs {
		before, existed := old[input.Name]
		if a, b := value.Plain(record.Constant(before)), value.Plain(record.Constant(input.Value)); existed && !bytes.Equal(value.Encode(a), value.Encode(b)) {
			notes = append(notes, "input "+c.Teller().Edit(input.Name, before.Secret || input.Value.Secret, a, b))
		}
	}
	return notes
}

// ownContents lists the digests of the files that the user wrote.
func ownContents(revision *state.Revision) (digests []string) {
	for _, file := range revision.Files {
		if !file.Folder && !strings.HasPrefix(file.Location, csar.BuiltinRoot) {
			digests = append(digests, file.Digest)
		}
	}
	return digests
}
