package workflow

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"opera/internal/diag"
	"opera/internal/disk"
	"opera/internal/value"
	"opera/state"
	"opera/workflow/plan"
	"opera/workflow/record"
	"opera/workflow/report"
	"opera/workflow/secret"
	"opera/workflow/source"
)

// Neighbours is the daemon around one deployment.
type Neighbours interface {
	// Producer returns another deployment, for its outputs.
	Producer(name string) (*Deployment, error)
	// Leave refuses to have the deployment taken down while others read its outputs.
	Leave(ctx context.Context) error
	// Source fetches the deployment's source, or gives the version read last if that fails or changes need approval.
	// It has no Path if neither can be had.
	Source(ctx context.Context) (from Source, release func())
}

// newResolver returns what resolves references for records. given is the source that a request
// has named, if any. The caller must call release.
func (d *Deployment) newResolver(ctx context.Context, records func() *record.Records, given Source) (resolver *source.Resolver, release func()) {
	neighbours, letGo := d.options.Neighbours, func() {}
	resolver = &source.Resolver{
		Context: ctx, Options: d.options.reading(), Output: d.readOutput, OnDaemon: neighbours != nil,
		Secrets: func() *secret.Masker { return &records().Secrets },
		Vaults: func() *source.Vaults {
			return &source.Vaults{Records: records(), NoCode: d.options.noCode, Path: cmp.Or(given.Path, records().Deployment.Path)}
		},
		Source: func() (from Source) {
			if from = given; from.Path == "" && neighbours != nil {
				from, letGo = neighbours.Source(ctx)
			} else if from.Path == "" {
				from.Path = records().Deployment.Path
			}
			return from
		},
	}
	return resolver, func() {
		resolver.Close()
		letGo()
	}
}

// resolveSecrets gets the secrets of the deployed inputs, so that one that cannot be had stops the run before it acts.
func (c *command) resolveSecrets() error {
	err := c.Records.ResolveSecrets()
	if err != nil && c.resolver.Context.Err() != nil {
		return diag.Errorf(diag.Interrupted, "interrupted while the inputs were being resolved")
	}
	return err
}

// resolveTeardown is resolveSecrets for a plan, whose teardown may need those of inputs that the service has dropped.
func (c *command) resolveTeardown(p *plan.Plan) error {
	if err := c.resolveSecrets(); err != nil || c.Records.Deployment.Resolved.Secrets == nil {
		return err
	}
	for i := range p.Tasks {
		for _, step := range p.Tasks[i].Steps {
			recorded := c.Records.Get(step.Address)
			if found := c.Records.Find(step.Key); found != nil {
				recorded = found
			}
			if recorded == nil || !step.Runs() || !record.Undoes(step.Operation) || recorded.Applied().Call(step.Operation) == nil {
				continue
			}
			inputs, _ := recorded.AsApplied().Values(recorded.Applied().Call(step.Operation).Inputs) // a failure shows when the operation runs
			if err := c.Records.ResolveSecretsIn(inputs); err != nil {
				return err
			}
		}
	}
	return nil
}

// leave refuses to take down a deployment whose outputs others read.
func (c *command) leave() error {
	if neighbours := c.deployment.options.Neighbours; neighbours != nil {
		return neighbours.Leave(c.ctx)
	}
	return nil
}

// Outputs returns the service's outputs as they are now, secrets included. One that is
// made from a resolved secret has that resolved.
func (d *Deployment) Outputs(ctx context.Context) ([]Output, error) {
	outputs, err := d.StoredOutputs(ctx)
	if err != nil || !slices.ContainsFunc(outputs, func(output Output) bool { return value.Any(output.Value, value.IsWithheld) }) {
		return outputs, err
	}
	return outputs, report.Wrap(d.reveal(ctx, outputs))
}

func (d *Deployment) reveal(ctx context.Context, outputs []Output) error {
	records, err := record.Load(d.store)
	if err != nil {
		return err
	}
	resolver, release := d.newResolver(ctx, func() *record.Records { return records }, Source{})
	defer release()
	records.ResolveWith(resolver.Resolve)
	for i := range outputs {
		revealed, err := records.Reveal(outputs[i].Value)
		if outputs[i].Value = value.Plain(revealed); err != nil {
			outputs[i].Value, outputs[i].Error, outputs[i].Unresolved = nil, records.Secrets.Text(err.Error()), true
		}
	}
	return records.Err()
}

// chain holds the state folders whose secrets wait for the output that is being read.
type chainKey struct{}

// readOutput resolves an !output.
func (d *Deployment) readOutput(ctx context.Context, from source.Producer, name string) (produced source.Produced, err error) {
	producer, title, err := d.producer(from)
	if err != nil {
		return produced, err
	}
	own, _ := filepath.Abs(d.dir)
	chain, _ := ctx.Value(chainKey{}).([]string)
	chain = append(slices.Clip(chain), own)
	if dir, _ := filepath.Abs(producer.dir); slices.Contains(chain, dir) {
		return produced, diag.Errorf(diag.Refused, "the output %q of %s would be made from itself", name, title)
	}
	stored, err := producer.liveOutput(ctx, title, name)
	if err != nil {
		return produced, err
	}
	masked, err := producer.MaskedOutputs(ctx)
	if err != nil {
		return produced, err
	}
	output := []Output{stored}
	if value.Any(stored.Value, value.IsWithheld) {
		if err := producer.reveal(context.WithValue(ctx, chainKey{}, chain), output); err != nil {
			return produced, err
		}
	}
	if output[0].Error != "" {
		return produced, diag.Errorf(diag.Refused, "the output %q of %s has no value: %s", name, title, output[0].Error)
	}
	produced.Stored = stored.Value
	produced.Value, err = value.FromJSON(report.JSON(output[0].Value))
	produced.Secrets = maskedParts(output[0].Value, outputNamed(masked, name).Value)
	return produced, err
}

func outputNamed(outputs []Output, name string) Output {
	if i := slices.IndexFunc(outputs, func(output Output) bool { return output.Name == name }); i >= 0 {
		return outputs[i]
	}
	return Output{}
}

// producer opens what an !output names, and says what to call it.
func (d *Deployment) producer(from source.Producer) (producer *Deployment, title string, err error) {
	if from.Name != "" {
		producer, err = d.options.Neighbours.Producer(from.Name)
		if err == nil && d.options.noCode {
			producer = producer.withoutCode()
		}
		return producer, from.Name, err
	}
	options, dir := d.options, from.Folder
	if inner := filepath.Join(dir, ".opera"); disk.Exists(inner) && !state.IsIn(dir) {
		dir = inner
	}
	options.Neighbours = nil
	return Open(dir, options), from.Folder, nil
}

// liveOutput returns an output as it is stored, if it has a value that may be built on.
func (d *Deployment) liveOutput(ctx context.Context, title, name string) (Output, error) {
	summary, err := d.Summary(ctx)
	switch {
	case err != nil:
		return Output{}, err
	case summary.Status == "" || summary.Status == string(state.Undeployed):
		return Output{}, diag.Errorf(diag.NotFound, "nothing is deployed in %s", title)
	case summary.Unfinished == Undeploy:
		return Output{}, diag.Errorf(diag.Refused, "%s is being undeployed", title)
	}
	outputs, err := d.StoredOutputs(ctx)
	output := outputNamed(outputs, name)
	switch {
	case err != nil:
		return output, err
	case output.Name == "":
		var names []string
		for _, other := range outputs {
			names = append(names, other.Name)
		}
		return output, diag.Errorf(diag.NotFound, "%s has no output %q; its outputs are %q", title, name, names)
	case output.Value == nil:
		return output, diag.Errorf(diag.Refused, "the output %q of %s has no value yet", name, title)
	}
	return output, nil
}

// maskedParts returns a shape whose Secret parts are those that masking has changed.
func maskedParts(plain, masked any) (shape value.Shape) {
	entries, isMap := plain.(map[string]any)
	shown, isShown := masked.(map[string]any)
	if !isMap || !isShown {
		return value.Shape{Secret: string(report.JSON(plain)) != string(report.JSON(masked))}
	}
	shape.Fields = map[string]value.Shape{}
	for key, entry := range entries {
		_, hasKey := shown[key]
		shape.Fields[key], shape.Secret = maskedParts(entry, shown[key]), shape.Secret || !hasKey
	}
	return shape
}

// A Read is an input that is resolved from an output of another deployment on the daemon.
type Read struct {
	Input      string `json:"input"`
	Deployment string `json:"deployment"`
	Output     string `json:"output"`
	Pending    bool   `json:"pending,omitempty" doc:"The output has moved or gone since it was applied here."`
}

// Reads lists what the deployment reads from the daemon's others. It runs nothing.
func (d *Deployment) Reads(ctx context.Context) (reads []Read, err error) {
	var resolved state.Resolved
	err = record.Peek(d.store, func(records *record.Records) error {
		resolved = records.Deployment.Resolved
		return nil
	})
	for _, read := range resolved.Reads {
		var now Output
		if d.options.Neighbours != nil {
			if producer, err := d.options.Neighbours.Producer(read.Deployment); err == nil {
				now, _ = producer.liveOutput(ctx, read.Deployment, read.Output) // One that cannot be read has gone.
			}
		}
		reads = append(reads, Read{read.Input, read.Deployment, read.Output, resolved.Hash(value.Encode(now.Value)) != read.Hash})
	}
	return reads, report.Wrap(err)
}
