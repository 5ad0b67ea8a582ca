// Package workflow is the front of all that can be done to a deployment.
//
// Each command has a type of Request. The front loads what is wanted (package
// source) and what exists (record), has the steps between them worked out (plan),
// sees to consent, and has the steps taken (run). It tells of all that in the
// terms of package report. Package query answers questions that change nothing.
//
// Nothing here prints or asks: a question comes back as an Error that the same
// Request, with the answer set, gets past. So the CLI, the API and the web page
// all drive the same code.
package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"

	"opera/executor"
	"opera/internal/diag"
	"opera/state"
	"opera/topology"
	"opera/workflow/query"
	"opera/workflow/record"
	"opera/workflow/report"
	"opera/workflow/run"
	"opera/workflow/source"
	"opera/workflow/xopera"
)

// Options are what a deployment needs from the program around it.
type Options struct {
	// Executor is needed only to run operations.
	Executor executor.Executor
	// Builtin and CompleteBuiltin are as in source.Options.
	Builtin         fs.FS
	CompleteBuiltin func(*topology.Graph) diag.List
	// AgeKey encrypts the state at rest.
	AgeKey string
	// Neighbours is nil but on a daemon.
	Neighbours Neighbours

	noCode source.NoCode
	// committed lets tests check the state after each commit, and noSync spares them the waits for the disk.
	committed func(*state.Store)
	noSync    bool
}

func (o Options) reading() source.Options {
	return source.Options{Builtin: o.Builtin, CompleteBuiltin: o.CompleteBuiltin, NoCode: o.noCode}
}

// A Deployment is one state folder. It is safe for concurrent use, and every
// error of its methods is an *Error.
type Deployment struct {
	*query.Queries
	dir     string
	store   *state.Store
	options Options
}

// Open returns the deployment kept in dir, which need not exist. It does no I/O.
func Open(dir string, options Options) *Deployment {
	d := &Deployment{dir: dir, store: state.Open(dir, state.Options{AgeKey: options.AgeKey, NoSync: options.noSync}), options: options}
	d.Queries = query.New(d.store, options.reading(), d.takeOver)
	return d
}

// Run carries out a request, holding the deployment's lock.
func (d *Deployment) Run(ctx context.Context, request Request, controls Controls) (*Report, error) {
	c, err := d.newCommand(ctx, request, controls)
	if err != nil {
		return nil, report.Wrap(err)
	}
	defer c.close()
	if err := c.End(c.withForget(c.carryOut())); err != nil {
		return nil, report.Wrap(err)
	}
	return c.Report, nil
}

// Plan says what a request would do. It changes nothing and takes no lock.
func (d *Deployment) Plan(ctx context.Context, request Request, options PlanOptions) (*Plan, error) {
	if options.NoCode {
		if options.Diff {
			return nil, report.Wrap(source.NoCode(true).Forbid("check mode, which a diff needs"))
		}
		d = d.withoutCode()
	}
	c, err := d.newCommand(ctx, request, Controls{Events: options.Events})
	if err != nil {
		return nil, report.Wrap(err)
	}
	defer c.close()
	if options.AsRun {
		if err := c.admitPlanned(); err != nil {
			return nil, report.Wrap(c.End(err))
		}
	}
	shown, err := c.preview(options.Diff)
	if err == nil && options.Save {
		err = d.savePlan(shown.ID, c.request)
	}
	return shown, report.Wrap(c.End(err))
}

func (d *Deployment) withoutCode() *Deployment {
	options := d.options
	options.noCode, options.Executor = true, nil
	return Open(d.dir, options)
}

// Diff compares the deployed nodes with those of a service, in the shape that
// xOpera prints. templateOnly leaves out states and dependants.
func (d *Deployment) Diff(ctx context.Context, desired Desired, templateOnly bool) (diff json.RawMessage, err error) {
	c, _ := d.newCommand(ctx, &UpdateRequest{}, Controls{})
	defer c.close()
	if err = c.look(); err == nil && c.Records.Deployment.Status == "" {
		err = report.NothingDeployed()
	}
	if err == nil {
		err = c.load(source.Order{Source: desired.Source, Inputs: desired.Inputs})
	}
	if err == nil {
		diff, err = xopera.Diff(c.Records, c.goal.Wanted, templateOnly)
	}
	return diff, report.Wrap(c.End(err))
}

// Info describes the CSAR at path, if one is named, and then what is deployed.
func (d *Deployment) Info(ctx context.Context, path string) (*Info, error) {
	if err := d.takeOver(ctx); err != nil {
		return nil, report.Wrap(err)
	}
	info, err := xopera.Describe(d.store, path)
	return info, report.Wrap(err)
}

// Describe is Status for a template. inputs of nil are unknown.
func Describe(_ context.Context, from Source, inputs *Inputs, node string, options Options) (*Service, error) {
	return query.Describe(from, inputs, node, options.reading())
}

// takeOver adopts what xOpera deployed, for a command that holds no lock.
func (d *Deployment) takeOver(ctx context.Context) error {
	if !xopera.IsIn(d.dir) {
		return nil
	}
	isEmpty := func() (empty bool, err error) {
		err = record.Peek(d.store, func(records *record.Records) error {
			empty = records.Deployment.Status == ""
			return nil
		})
		return empty && err == nil, err
	}
	if empty, err := isEmpty(); !empty {
		return err
	}
	writer, err := d.store.Lock(ctx, state.Holder{Command: string(xopera.Command)}, false)
	if err != nil {
		return err
	}
	defer writer.Close()
	if empty, err := isEmpty(); !empty {
		return err
	}
	return xopera.TakeOver(d.dir, run.Setting{Store: d.store, Writer: writer, Committed: d.options.committed}, d.options.reading())
}

func (d *Deployment) exists() bool {
	_, err := os.Stat(d.dir)
	return !errors.Is(err, fs.ErrNotExist)
}

// Export writes the whole deployment as one archive.
func (d *Deployment) Export(ctx context.Context, w io.Writer) error {
	if err := d.takeOver(ctx); err != nil {
		return report.Wrap(err)
	}
	return report.Wrap(d.store.Export(w))
}

// Import reads what Export wrote, into a folder where nothing is deployed.
func (d *Deployment) Import(ctx context.Context, r io.Reader) error {
	writer, err := d.store.Lock(ctx, state.Holder{Command: "state import"}, false)
	if err != nil {
		return report.Wrap(err)
	}
	defer writer.Close()
	if err = writer.Import(r); errors.Is(err, state.ErrDamaged) {
		return AsError(err).With(diag.OtherState)
	}
	return report.Wrap(err)
}
