// Package query reads a deployment without its lock: status, outputs, history and logs.
package query

import (
	"context"
	"encoding/json"

	"opera/parser"
	"opera/state"
	"opera/topology"
	"opera/workflow/record"
	"opera/workflow/report"
	"opera/workflow/source"
)

// Queries answer questions about one deployment, also during a run. Every error of
// their methods is a *report.Error.
type Queries struct {
	store   *state.Store
	options source.Options
	// prepare is called before each read.
	prepare func(context.Context) error
}

// New returns the Queries of a store. prepare is called before each read.
func New(store *state.Store, options source.Options, prepare func(context.Context) error) *Queries {
	return &Queries{store: store, options: options, prepare: prepare}
}

// load reads all records, and learns all their secrets.
func (q *Queries) load(ctx context.Context) (*record.Records, error) {
	if err := q.prepare(ctx); err != nil {
		return nil, err
	}
	records, err := record.Load(q.store)
	if err != nil {
		return nil, err
	}
	records.InputsOf(records.LastRevision())
	records.LearnAll()
	return records, records.Err()
}

// StoredOutputs returns the service's outputs as they are now, with the secrets that the state holds. The others are withheld.
func (q *Queries) StoredOutputs(ctx context.Context) (outputs []report.Output, err error) {
	if err := q.prepare(ctx); err != nil {
		return nil, report.Wrap(err)
	}
	err = record.Peek(q.store, func(records *record.Records) error {
		outputs, err = outputsOf(records, false)
		return err
	})
	return outputs, report.Wrap(err)
}

// MaskedOutputs is StoredOutputs with the secrets hidden.
func (q *Queries) MaskedOutputs(ctx context.Context) (outputs []report.Output, err error) {
	records, err := q.load(ctx)
	if err == nil {
		outputs, err = outputsOf(records, true)
	}
	return outputs, report.Wrap(err)
}

func outputsOf(records *record.Records, masked bool) ([]report.Output, error) {
	if records.Deployment.Status == "" {
		return nil, report.NothingDeployed()
	}
	var declared []topology.Output
	if err := json.Unmarshal(records.Deployment.Outputs, &declared); err != nil {
		return nil, err
	}
	return report.Outputs(records, records.Current(), declared, masked), nil
}

// Definitions reads the stored copy of the newest revision. They are empty if there is none.
func (q *Queries) Definitions(ctx context.Context) (*parser.Definitions, error) {
	records, err := q.load(ctx)
	if err != nil {
		return nil, report.Wrap(err)
	}
	revision := records.LastRevision()
	if revision == nil {
		return &parser.Definitions{}, nil
	}
	stored, err := source.Stored(revision, records.Bundle(revision.Number), q.options)
	if err != nil {
		return nil, report.Wrap(err)
	}
	return stored.Parse(false), nil
}
