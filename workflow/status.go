package workflow

import (
	"cmp"
	"context"
	"maps"
	"strings"

	"opera/internal/value"
	"opera/state"
	"opera/topology"
	"opera/workflow/plan"
	"opera/workflow/world"
)

// A Service is a template or a deployment as a user sees it. Secrets in it are
// masked.
type Service struct {
	Summary
	Nodes     []Node     `json:"nodes"`
	Inputs    []Input    `json:"inputs,omitempty"`
	Workflows []string   `json:"workflows,omitempty"`
	Triggers  []string   `json:"triggers,omitempty"`
	LeftOver  []LeftOver `json:"left_over,omitempty"`
	// Warnings are a template's.
	Warnings []Problem `json:"warnings,omitempty"`
}

// An Input is one of a service's inputs.
type Input struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Type        string `json:"type,omitempty"`
	// Kind is string, integer, float, boolean, list or map, or empty for any.
	Kind     string `json:"kind,omitempty"`
	Required bool   `json:"required,omitempty"`
	Secret   bool   `json:"secret,omitempty"`
	// Given says that a user gave Value, which later changes then keep.
	Given bool `json:"given,omitempty"`
	// Choices are the only values that it may have, if it lists them and is no secret.
	Choices []any `json:"choices,omitempty"`
	// Value is the one in use, or the default.
	Value any `json:"value"`
}

// A Node is one instance.
type Node struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Template string `json:"template"`
	Type     string `json:"type"`
	// State is empty in a template.
	State string `json:"state,omitempty"`
	// Trouble names the operation that failed or was interrupted.
	Trouble string `json:"trouble,omitempty"`
	// Kept lists the accepted differences from what is wanted.
	Kept []string `json:"kept,omitempty"`
	// Protected says that a policy forbids deleting it.
	Protected bool `json:"protected,omitempty"`
	// Host is where its operations run.
	Host string `json:"host"`
	// Metadata is the template's own, such as Winery's x, y and displayName.
	Metadata     map[string]string `json:"metadata,omitempty"`
	Requirements []Requirement     `json:"requirements,omitempty"`

	// The rest is filled in only for a node that was asked for by name.

	Values   []Value            `json:"values,omitempty"`
	Deploy   []PlannedOperation `json:"deploy,omitempty"`
	Undeploy []PlannedOperation `json:"undeploy,omitempty"`
}

// A Requirement is a node's need, and the node that meets it.
type Requirement struct {
	Name string `json:"name"`
	// Target is an instance's ID, and TargetName what to call it.
	Target       string `json:"target"`
	TargetName   string `json:"target_name"`
	Capability   string `json:"capability,omitempty"`
	Relationship string `json:"relationship"`
	Hosts        bool   `json:"hosts,omitempty"`
	Automatic    bool   `json:"automatic,omitempty"`
}

// A Value is what the template wanted beside what the operations returned.
type Value struct {
	Name   string `json:"name"`
	Wanted any    `json:"wanted"`
	Got    any    `json:"got"`
}

// Status describes every node briefly or, if one is named, that one in full.
func (d *Deployment) Status(ctx context.Context, node string) (*Service, error) {
	s, err := d.lookAtSecrets(ctx)
	if err != nil {
		return nil, asError(err)
	}
	if s.world.Deployment.Status == "" {
		return nil, nothingDeployed()
	}
	summary, err := d.Summary(ctx)
	if err != nil {
		return nil, err
	}
	revision := s.world.LastRevision()
	inputs, _ := storedInputs(revision) // read above
	programs, err := storedPrograms(revision)
	if err != nil {
		return nil, asError(err)
	}
	described, err := s.describeService(s.world.AsWanted(), node, inputs, programs)
	if err != nil {
		return nil, asError(err)
	}
	described.Summary = *summary
	return described, nil
}

// Describe is Status for a template. inputs of nil are unknown.
func Describe(ctx context.Context, source Source, inputs *Inputs, node string, options Options) (*Service, error) {
	read, err := openService(source, false, options)
	if err != nil {
		return nil, err
	}
	defer read.close()
	read.build(inputs, topology.Options{UnknownInputs: true})
	warnings, err := read.verdict(inputs)
	if err != nil {
		return nil, err
	}
	s := (&Deployment{}).newSession(ctx, flatRequest{}, Controls{})
	graph := read.graph
	for _, node := range graph.Nodes {
		s.known[node.ID] = true
	}
	described, err := s.describeService(s.world.Want(graph, nil, 0), node, graph.Inputs, programs{graph.Workflows, graph.Triggers})
	if err != nil {
		return nil, asError(err)
	}
	described.Source, described.Warnings = cmp.Or(source.Name, source.Path), warnings
	return described, nil
}

func (s *session) describeService(nodes *world.Wanted, name string, inputs []topology.Input, programs programs) (*Service, error) {
	var only plan.Set
	if name != "" {
		var err error
		if only, err = s.resolve(name); err != nil {
			return nil, err
		}
	}
	described := &Service{Nodes: []Node{}, Workflows: programs.workflowNames()}
	for _, trigger := range programs.Triggers {
		described.Triggers = append(described.Triggers, trigger.Name)
	}
	for _, input := range inputs {
		isSecret := input.Shape.Secret || input.Value.Secret
		described.Inputs = append(described.Inputs, Input{
			Name: input.Name, Description: input.Description, Type: input.Type, Kind: input.Shape.Kind, Required: input.Required,
			Given: input.Given, Secret: isSecret, Value: s.world.Secrets.Value(input.Name, isSecret, value.Plain(constant(input.Value))),
			Choices: input.Choices,
		})
	}
	view := s.world.Toward(nodes)
	for _, spec := range nodes.Specs {
		if only != nil && !only[spec.ID] {
			continue
		}
		node := s.describeNode(spec, view)
		if only != nil {
			node.Values = s.values(spec, view)
			node.Deploy = s.showCalls(nodes.Lifecycle(spec, world.Invoked), view)
			node.Undeploy = s.showCalls(spec.Teardown(), view)
		}
		described.Nodes = append(described.Nodes, node)
	}
	return described, s.world.Err()
}

func (s *session) showCalls(calls []*world.Call, view *world.View) (shown []PlannedOperation) {
	for _, call := range calls {
		operation := s.showCall(call, view, nil)
		operation.File = call.Primary.Location
		shown = append(shown, operation)
	}
	return shown
}

func (s *session) describeNode(spec *world.Spec, view *world.View) Node {
	node := Node{ID: spec.ID, Name: s.name(spec.ID), Template: spec.Template, Type: spec.Type, Host: s.showHost(spec.Host, view)}
	for key, text := range spec.Metadata {
		if node.Metadata == nil {
			node.Metadata = map[string]string{}
		}
		node.Metadata[key], _ = s.world.Secrets.Value(key, false, text).(string)
	}
	for _, relationship := range spec.Relationships {
		node.Requirements = append(node.Requirements, Requirement{
			Name: relationship.Requirement, Target: relationship.Target, TargetName: s.name(relationship.Target), Capability: relationship.Capability,
			Relationship: relationship.Type, Hosts: relationship.Target == spec.HostedOn, Automatic: relationship.Automatic,
		})
	}
	if record := s.world.Record(spec.ID); record != nil {
		node.State = record.State
		for _, key := range sortedKeys(record.Operations) {
			if outcome := record.Operations[key].Outcome; outcome == state.Failed || outcome == state.Interrupted {
				node.Trouble = key[strings.LastIndex(key, ".")+1:] + " " + string(outcome)
			}
		}
	}
	return node
}

// values puts what the template wants of a node beside what its operations returned.
func (s *session) values(spec *world.Spec, view *world.View) (values []Value) {
	wanted := map[string]topology.Expr{}
	for name := range spec.Shapes {
		wanted[name] = topology.Expr{}
	}
	if record := s.world.Record(spec.ID); record != nil {
		for name := range record.Results[spec.ID] {
			wanted[name] = topology.Expr{}
		}
	}
	maps.Copy(wanted, spec.Attributes)
	maps.Copy(wanted, spec.Properties)
	for _, name := range sortedKeys(wanted) {
		if name == "tosca_id" || name == "tosca_name" || name == "state" {
			continue
		}
		show := func(v any, _ error) any {
			return s.world.Secrets.Value(name, wanted[name].Secret || spec.Shapes[name].Secret, value.Plain(v))
		}
		value := Value{Name: name}
		if _, isProperty := spec.Properties[name]; isProperty || s.world.Record(spec.ID) == nil {
			value.Wanted = show(view.Eval(name, wanted[name]))
		}
		if s.world.Record(spec.ID) != nil {
			value.Got = show(view.Lookup(topology.Ref{Entity: spec.ID, Name: name}))
		}
		values = append(values, value)
	}
	return values
}
