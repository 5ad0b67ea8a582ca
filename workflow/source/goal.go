package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"time"

	"opera/internal/diag"
	"opera/state"
	"opera/topology"
	"opera/workflow/record"
	"opera/workflow/source/bundle"
	"opera/workflow/source/vault"
)

// An Order says which goal to load.
type Order struct {
	// Source is empty for the recorded one or, where that has gone and MustExist is
	// not set, for its stored copy.
	Source    Source
	MustExist bool
	// Revision, unless zero, is a stored one to read in place of any source.
	Revision int
	Inputs   Inputs
	// Counts go over the numbers of instances that templates have, and Gaps over the indexes that they leave out.
	Counts map[string]int
	Gaps   map[string][]int
	// Keys is as in topology.Options.
	Keys map[string][]any
	// Afresh says that what is deployed is about to be forgotten.
	Afresh bool
	// Assigned holds property values that stand in for the source's.
	Assigned Assignments
	// Fetching, unless nil, ends the fetching of libraries when it is done.
	Fetching context.Context
	// Resolver is nil to leave the inputs that have references at their stored values.
	Resolver *Resolver
}

// A Goal is the revision that a change aims for.
type Goal struct {
	*Service
	Wanted   *record.Wanted
	Files    *bundle.Bundle
	Revision *state.Revision
	// IsNew says that the revision is not stored yet, and IsSourced that no stored one was asked for.
	IsNew, IsSourced bool
	// Name is the source as the user named it, and Path where it lies.
	Name, Path string
	// Gone says that the source is no longer there, so that its stored copy was read.
	Gone     bool
	Outputs  json.RawMessage
	Warnings []diag.Report
	// Reads lists the outputs of a daemon's other deployments that it uses.
	Reads []state.Read
}

// Load reads a goal. The caller must Close it, also with an error.
func Load(records *record.Records, order Order, options Options) (*Goal, error) {
	g := &Goal{Name: records.Deployment.Source, Path: records.Deployment.Path, IsSourced: order.Revision == 0}
	base := records.Revision(cmp.Or(order.Revision, records.Deployment.Attempted))
	if base == nil && order.Revision != 0 {
		return g, cmp.Or[error](records.Err(), diag.Errorf(diag.NotFound, "there is no revision %d", order.Revision).With(diag.SeeHistory))
	}
	isLive := records.IsLive() && !order.Afresh
	if order.Source.Unreviewed {
		options.NoCode, options.only = true, librariesOf(base)
	}
	if err := g.open(records, order, base, isLive, options); err != nil {
		return g, err
	}
	if order.Fetching != nil && g.source != nil {
		defer context.AfterFunc(order.Fetching, g.source.StopFetching)()
	}
	graphOptions := carryOver(records, order, base, isLive)
	if order.Source.Unreviewed {
		graphOptions.Guard, g.unreviewed = guardOf(records, base), true
	}
	g.assigned, g.reading = order.Assigned, order.Fetching
	if base != nil {
		g.earlier = records.Bundle(base.Number)
	}
	g.references = references{resolver: order.Resolver, records: records, stored: records.InputsOf(base)}
	if order.Revision != 0 {
		g.references.left = records.InputsOf(records.Revision(records.Deployment.Sourced))
	}
	g.Build(&order.Inputs, graphOptions)
	if g.Files == nil {
		g.Check(!g.Problems.HasErrors())
	}
	if g.Files == nil && !g.Problems.HasErrors() {
		g.Files = g.Capture()
	}
	if g.unreviewed {
		maskProblems(records, g.Problems)
	}
	var err error
	if g.Warnings, err = g.Verdict(&order.Inputs); err != nil {
		return g, err
	}
	records.MarkSecretInputs(g.Graph)
	records.SetInputs(g.Graph.Inputs)
	g.Reads = g.references.reads(&records.Deployment.Resolved)
	last := records.LastRevision()
	if order.Afresh {
		last = nil
	}
	if g.number(last); g.IsNew && order.Revision != 0 {
		g.Revision.Source = base.Source
	}
	g.Want(records)
	return g, records.Err()
}

// Want pairs the goal with the records that it is held against.
func (g *Goal) Want(records *record.Records) {
	if from := g.references.records; from != nil && from != records {
		records.TakeSecretsOf(from)
	}
	g.Wanted = records.Want(g.Graph, g.Files, g.Revision.Number)
}

// open opens the source that was named, or the recorded one, or the stored copy.
func (g *Goal) open(records *record.Records, order Order, base *state.Revision, isLive bool, options Options) (err error) {
	source := order.Source
	if source.Path == "" && order.Revision == 0 {
		if base == nil {
			return diag.Errorf(diag.Refused, "no service was named, and none has been deployed here before").With(diag.Deploy)
		}
		source.Path, source.Name = g.Path, g.Name
		_, err := os.Stat(g.Path)
		if g.Gone = errors.Is(err, fs.ErrNotExist); g.Gone && order.MustExist {
			return diag.Errorf(diag.Refused, "the source %s is no longer there", g.Path).With(diag.NameSource)
		}
	}
	if order.Revision != 0 || g.Gone {
		g.Files = records.Bundle(base.Number)
		g.Service, err = Stored(base, g.Files, options)
		return err
	}
	if source.ProfilePaths == nil && isLive {
		stored, err := readingOf(base)
		if err != nil {
			return err
		}
		source.ProfilePaths = stored.ProfilePaths
	}
	if g.Service, err = Open(source, false, options); err != nil {
		return err
	}
	g.Name = cmp.Or(source.Name, source.Path)
	absolute, err := source.Absolute()
	g.Path, g.ProfilePaths = absolute.Path, absolute.ProfilePaths
	return err
}

func readingOf(revision *state.Revision) (reading Reading, err error) {
	reading.Vault = &vault.Keyring{}
	return reading, json.Unmarshal(revision.Reading, &reading)
}

// Stored opens the copy of a revision's source.
func Stored(revision *state.Revision, files *bundle.Bundle, options Options) (*Service, error) {
	reading, err := readingOf(revision)
	return &Service{Reading: reading, NoCode: options.NoCode, files: bundle.Record(files), complete: options.CompleteBuiltin}, err
}

// carryOver returns the inputs, counts and chosen targets that stay from a revision, which may be nil.
func carryOver(records *record.Records, order Order, base *state.Revision, isLive bool) topology.Options {
	options := topology.Options{Counts: map[string]int{}, Gaps: map[string][]int{}, Keys: order.Keys}
	if isLive {
		options.DeployedKeys = records.KeysOf
		options.Chosen, options.OwnCounts = records.Chosen(), maps.Clone(base.OwnCounts)
		maps.Copy(options.Counts, base.Counts)
		maps.Copy(options.Gaps, base.Gaps)
	}
	maps.Copy(options.Counts, order.Counts)
	maps.Copy(options.Gaps, order.Gaps)
	// As in xOpera, a new deployment with an inputs file starts from that alone.
	if isLive || order.Inputs.File == nil {
		options.Kept = topology.KeptInputs(records.InputsOf(base))
	}
	return options
}

// number makes the goal's revision, which is the last one if that says the same.
func (g *Goal) number(last *state.Revision) {
	revision := &state.Revision{
		Files: g.Files.Files(), Counts: g.Graph.Counts, Gaps: g.Graph.Gaps, OwnCounts: g.Graph.OwnCounts, Inputs: toJSON(g.Graph.Inputs), Workflows: toJSON(g.Programs()),
	}
	digest := sha256.Sum256(toJSON([]any{revision, g.Entry}))
	revision.Digest, g.Outputs = hex.EncodeToString(digest[:]), toJSON(g.Graph.Outputs)
	if last != nil && last.Digest == revision.Digest {
		g.Revision = last
		return
	}
	g.Vault.Seal()
	revision.Number, revision.Time, revision.Source, revision.Reading = 1, time.Now(), g.Name, toJSON(g.Reading)
	if last != nil {
		revision.Number = last.Number + 1
	}
	g.Revision, g.IsNew = revision, true
}

func toJSON(v any) json.RawMessage {
	data, _ := json.Marshal(v) // a graph holds nothing that JSON cannot
	return data
}
