package query

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"opera/internal/addr"
	"opera/internal/value"
	"opera/parser"
	"opera/state"
	"opera/topology"
	"opera/workflow/record"
	"opera/workflow/report"
	"opera/workflow/source"
)

// Status describes every node briefly or, if one is named, that one in full.
func (q *Queries) Status(ctx context.Context, node string) (*Service, error) {
	records, err := q.load(ctx)
	if err != nil {
		return nil, report.Wrap(err)
	}
	if records.Deployment.Status == "" {
		return nil, report.NothingDeployed()
	}
	summary, err := q.Summary(ctx)
	if err != nil {
		return nil, err
	}
	programs, err := source.ProgramsOf(records.LastRevision())
	if err != nil {
		return nil, report.Wrap(err)
	}
	described, err := describe(records, records.AsWanted(), node, records.InputsOf(records.LastRevision()), programs)
	if err != nil {
		return nil, report.Wrap(err)
	}
	described.Summary = *summary
	return described, nil
}

// Describe is Status for a template. inputs of nil are unknown.
func Describe(from source.Source, inputs *source.Inputs, node string, options source.Options) (*Service, error) {
	return describeSource(record.New(nil), from, inputs, nil, node, options)
}

func describeSource(records *record.Records, from source.Source, inputs *source.Inputs, kept map[string]topology.Expr, node string, options source.Options) (*Service, error) {
	read, err := source.Open(from, false, options)
	if err != nil {
		return nil, report.Wrap(err)
	}
	defer read.Close()
	read.KeepReferences(records)
	read.Build(inputs, topology.Options{UnknownInputs: true, Kept: kept})
	warnings, err := read.Verdict(inputs)
	if err != nil {
		return nil, report.Wrap(err)
	}
	records.MarkSecretInputs(read.Graph)
	records.Deployment.Protected = read.Protected()
	described, err := describe(records, records.Want(read.Graph, nil, 0), node, read.Graph.Inputs, read.Programs())
	if err != nil {
		return nil, report.Wrap(err)
	}
	described.Source, described.Warnings = cmp.Or(from.Name, from.Path), warnings
	return described, nil
}

// A describer puts the nodes of a template or a deployment into words.
type describer struct {
	report.Teller
	view *record.View
}

func describe(records *record.Records, nodes *record.Wanted, name string, inputs []topology.Input, programs source.Programs) (*Service, error) {
	d := describer{report.Teller{Records: records, Names: records.Names()}, records.Toward(nodes)}
	d.Names.AddWanted(nodes)
	only := d.Names.All()
	if name != "" {
		var err error
		if only, err = d.Names.Resolve(name); err != nil {
			return nil, err
		}
	}
	described := &Service{Nodes: []Node{}, Inputs: describeInputs(records, inputs), Workflows: programs.WorkflowNames()}
	for _, trigger := range programs.Triggers {
		described.Triggers = append(described.Triggers, trigger.Name)
	}
	for _, spec := range nodes.Nodes {
		if !only[spec.ID.Node] {
			continue
		}
		node := d.node(spec)
		if name != "" {
			node.Values, node.Deploy, node.Undeploy = d.values(spec), d.Calls(nodes.Lifecycle(spec), d.view), d.Calls(spec.Teardown(), d.viewOf(spec))
		}
		described.Nodes = append(described.Nodes, node)
	}
	for _, generation := range records.LeftOver() {
		if only[generation.Address.Node] {
			described.LeftOver = append(described.LeftOver, d.LeftOver(generation))
		}
	}
	return described, records.Err()
}

func describeInputs(records *record.Records, inputs []topology.Input) (described []Input) {
	for _, input := range inputs {
		isSecret := input.Shape.Secret || input.Value.Secret
		described = append(described, Input{
			Name: input.Name, Description: input.Description, Type: input.Type, Kind: input.Shape.Kind, Required: input.Required,
			Given: input.Given, Secret: isSecret, Value: records.Secrets.Value(input.Name, isSecret, value.Plain(record.Constant(input.Value))),
			Choices: input.Choices, References: referencesOf(input), Fields: secretFields(input, isSecret),
		})
	}
	return described
}

func secretFields(input topology.Input, isSecret bool) (names []string) {
	entries, _ := value.Plain(record.Constant(input.Value)).(map[string]any)
	for name, entry := range entries {
		if _, isDeclared := input.Shape.Fields[name]; !isSecret || !isDeclared {
			return nil
		} else if entry != nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func referencesOf(input topology.Input) (references []string) {
	if input.Written == nil {
		return nil
	}
	for _, mention := range input.Written.Raw.References() {
		shown := "!" + string(mention.Kind)
		if mention.Kind != parser.FromCommand {
			shown += " " + mention.Text
		}
		references = append(references, shown)
	}
	return references
}

// viewOf sees the others as a deployed node does.
func (d describer) viewOf(spec *record.Spec) *record.View {
	if recorded := d.Records.Get(spec.ID); recorded != nil && recorded.Exists && len(recorded.Seen) > 0 && len(spec.Operations) > 0 {
		return recorded.AsApplied()
	}
	return d.view
}

func (d describer) node(spec *record.Spec) Node {
	id, host := spec.ID.Node, spec.Node.Host
	if spec.Node.Compute {
		host = id
	}
	node := Node{
		ID: d.Names.ID(id), Name: d.Names.Name(id), Template: string(id.Template), Type: spec.Type, Host: d.Host(host, d.viewOf(spec)),
		Protected: slices.Contains(d.Records.Deployment.Protected, id.Template),
	}
	for key, text := range spec.Node.Metadata {
		if node.Metadata == nil {
			node.Metadata = map[string]string{}
		}
		node.Metadata[key], _ = d.Records.Secrets.Value(key, false, text).(string)
	}
	for _, link := range spec.Links {
		target := link.ID.Target
		node.Requirements = append(node.Requirements, Requirement{
			Name: link.ID.Requirement, Target: d.Names.ID(target), TargetName: d.Names.Name(target), Capability: link.Relationship.Capability,
			Relationship: link.Type, Hosts: target == spec.Node.HostedOn, Automatic: link.Relationship.Automatic,
		})
	}
	recorded := d.Records.Get(spec.ID)
	if recorded == nil {
		return node
	}
	node.State = recorded.State
	for _, part := range slices.Concat(d.Records.To(id), recorded.Links(), []*record.Record{recorded}) {
		isOwn := part.Address.Node == id
		if name := part.Trouble(); name != "" && record.OnTarget(name) != isOwn {
			node.Trouble = name[strings.LastIndex(name, ".")+1:] + " " + string(part.Operations[name].Outcome)
		}
		if isOwn && part.Kept != nil {
			node.Kept = append(d.Kept(part, part.Kept), node.Kept...)
		}
	}
	return node
}

// values puts what the template wants of a node beside what it has.
func (d describer) values(spec *record.Spec) (values []Value) {
	wanted, recorded := map[string]topology.Expr{}, d.Records.Get(spec.ID)
	for name := range spec.Shapes {
		wanted[name] = topology.Expr{}
	}
	properties := maps.Collect(maps.All(spec.Properties))
	if recorded != nil {
		for name := range recorded.Results {
			wanted[name] = topology.Expr{}
		}
		for _, kept := range recorded.Kept {
			if expr, known := report.KeptValue(kept); known && (kept.Part == state.PartProperty || kept.Part == state.PartAttribute) {
				properties[kept.Name] = expr
			}
		}
	}
	maps.Copy(wanted, spec.Attributes)
	maps.Copy(wanted, properties)
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if name == "tosca_id" || name == "tosca_name" || name == "state" {
			continue
		}
		show := func(v any, _ error) any {
			return d.Records.Secrets.Value(name, wanted[name].Secret || spec.Shapes[name].Secret, value.Plain(v))
		}
		shown := Value{Name: name}
		if _, isProperty := properties[name]; isProperty || recorded == nil {
			shown.Wanted = show(d.view.Eval(name, wanted[name]))
		}
		if recorded != nil {
			shown.Got = show(recorded.AsApplied().Lookup(addr.Attribute{Entity: spec.ID, Name: name}))
		}
		values = append(values, shown)
	}
	return values
}
