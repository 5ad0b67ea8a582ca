package query

import (
	"context"
	"maps"
	"slices"

	"opera/internal/addr"
	"opera/topology"
	"opera/workflow/report"
	"opera/workflow/source"
)

// Actions are what can be asked of a deployment without a change to its source.
type Actions struct {
	Scalable  []Scalable `json:"scalable,omitempty"`
	Workflows []Workflow `json:"workflows,omitempty"`
	Triggers  []string   `json:"triggers,omitempty"`
	// Operations holds the names of those that each template implements.
	Operations map[addr.Template][]string `json:"operations,omitempty"`
}

// A Scalable is a template whose number of instances can be set.
type Scalable struct {
	Template string `json:"template"`
	Min      int    `json:"min"`
	// Max is negative where there is no limit.
	Max int `json:"max"`
}

// A Workflow is one that can be run by its name.
type Workflow struct {
	Name   string  `json:"name"`
	Inputs []Input `json:"inputs,omitempty"`
}

// Actions reads the stored copy of the newest revision.
func (q *Queries) Actions(ctx context.Context) (*Actions, error) {
	records, err := q.load(ctx)
	if err != nil {
		return nil, report.Wrap(err)
	}
	if !records.IsLive() {
		return nil, report.NothingDeployed()
	}
	revision := records.LastRevision()
	programs, err := source.ProgramsOf(revision)
	if err != nil {
		return nil, report.Wrap(err)
	}
	stored, err := source.Stored(revision, records.Bundle(revision.Number), q.options)
	if err != nil {
		return nil, report.Wrap(err)
	}
	stored.Build(nil, topology.Options{UnknownInputs: true, Kept: topology.KeptInputs(records.InputsOf(revision))})

	actions := &Actions{Operations: map[addr.Template][]string{}}
	bounds := maps.Clone(stored.Graph.Bounds)
	for _, spec := range records.AsWanted().Nodes {
		node := spec.ID.Node
		if node.Key != "" {
			delete(bounds, string(node.Template)) // It has an instance for each key, and no count.
		}
		if len(spec.Operations) > 0 {
			actions.Operations[node.Template] = slices.Sorted(maps.Keys(spec.Operations))
		}
	}
	for _, template := range slices.Sorted(maps.Keys(bounds)) {
		if allowed := bounds[template]; allowed.Min != allowed.Max {
			actions.Scalable = append(actions.Scalable, Scalable{template, allowed.Min, allowed.Max})
		}
	}
	for _, name := range programs.WorkflowNames() {
		if name != "deploy" && name != "undeploy" { // These have their own commands.
			actions.Workflows = append(actions.Workflows, Workflow{name, describeInputs(records, programs.Workflow(name).Inputs)})
		}
	}
	for _, trigger := range programs.Triggers {
		actions.Triggers = append(actions.Triggers, trigger.Name)
	}
	return actions, report.Wrap(records.Err())
}
