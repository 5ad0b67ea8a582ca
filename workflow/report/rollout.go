package report

import (
	"fmt"
	"strings"

	"opera/internal/addr"
	"opera/workflow/plan"
)

// rollout says how a plan's change reaches the running instances.
func (t Teller) rollout(p *plan.Plan) (lines []string) {
	for _, batches := range p.Batches {
		const most = 8
		var turns []string
		for _, turn := range batches.Turns[:min(len(batches.Turns), most)] {
			turns = append(turns, List(t.Names.Of(turn)))
		}
		if len(batches.Turns) > most {
			turns = append(turns, "…")
		}
		count := fmt.Sprintf("%d batches", len(batches.Turns))
		if len(turns) == 1 {
			count = "1 batch"
		}
		lines = append(lines, fmt.Sprintf("%s changes in %s: %s", batches.Template, count, strings.Join(turns, "; then ")))
	}
	if len(p.Held) > 0 {
		lines = append(lines, fmt.Sprintf("the rollout then waits at its canary, and %s will change once it is promoted", List(t.Names.Of(plan.Sorted(p.Held)))))
	}
	var outages []string
	for _, template := range p.Outages {
		outages = append(outages, string(template))
	}
	if outages != nil {
		lines = append(lines, fmt.Sprintf("for a while there will be no running instance of %s", List(outages)))
	}
	return lines
}

// twins suggests a rename for each template that is deleted while one just like it is created.
func (t Teller) twins(p *plan.Plan) (notes []string) {
	type likeness struct{ kind, properties string }
	deleted, told := map[likeness]addr.Template{}, map[addr.Template]bool{}
	for _, change := range p.Changes {
		if change.Action == plan.Delete && change.Retired.Node.IsZero() && change.Destroys && p.Wanted != nil {
			applied := t.Records.Node(change.Node).Applied()
			deleted[likeness{applied.Type, string(JSON(applied.Properties))}] = change.Node.Template
		}
	}
	for _, change := range p.Changes {
		if len(deleted) == 0 || change.Action != plan.Create {
			continue
		}
		spec, template := p.Wanted.Node(change.Node), change.Node.Template
		properties := string(JSON(spec.Properties))
		if len(spec.Properties) == 0 {
			properties = "null"
		}
		if twin, found := deleted[likeness{spec.Type, properties}]; found && twin != template && !told[twin] {
			told[twin] = true
			notes = append(notes, fmt.Sprintf("if %s is %s under a new name, give it the metadata opera.moved_from: %[2]s, and nothing is deleted", template, twin))
		}
	}
	return notes
}
