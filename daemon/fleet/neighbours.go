package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"opera/daemon/api"
	"opera/daemon/records"
	"opera/internal/diag"
	"opera/workflow"
)

// neighbours is the fleet as one deployment sees it.
type neighbours struct {
	fleet *Fleet
	name  string
	// isRun says that what it reads and leaves counts among the fleet's ties.
	isRun bool
}

// ties holds what running deployments read, and which are being taken down. The
// states say so only from a run's first commit on.
type ties struct {
	mutex   sync.Mutex
	reading map[string][]string
	leaving []string
}

func (f *Fleet) openAs(n neighbours) *workflow.Deployment {
	options := f.options
	options.Neighbours = n
	return workflow.Open(f.dir(n.name), options)
}

// run carries out a request with the deployment's ties held.
func (f *Fleet) run(ctx context.Context, name string, request workflow.Request, controls workflow.Controls) (*workflow.Report, error) {
	defer func() {
		f.ties.mutex.Lock()
		defer f.ties.mutex.Unlock()
		delete(f.ties.reading, name)
		f.ties.leaving = slices.DeleteFunc(f.ties.leaving, func(other string) bool { return other == name })
	}()
	return f.openAs(neighbours{fleet: f, name: name, isRun: true}).Run(ctx, request, controls)
}

// Producer implements workflow.Neighbours.
func (n neighbours) Producer(name string) (*workflow.Deployment, error) {
	producer, err := n.fleet.Deployment(name)
	if err != nil || !n.isRun {
		return producer, err
	}
	t := &n.fleet.ties
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if slices.Contains(t.leaving, name) {
		return nil, diag.Errorf(diag.Refused, "%s is being taken down", name)
	}
	if t.reading == nil {
		t.reading = map[string][]string{}
	}
	t.reading[n.name] = append(t.reading[n.name], name)
	return producer, nil
}

// Leave implements workflow.Neighbours.
func (n neighbours) Leave(ctx context.Context) error {
	t, readers := &n.fleet.ties, map[string]bool{}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for reader, producers := range t.reading {
		if slices.Contains(producers, n.name) {
			readers[reader] = true
		}
	}
	names, err := n.fleet.names()
	if err != nil {
		return err
	}
	for _, name := range names {
		reads, _ := n.fleet.open(name).Reads(ctx) // One whose state is damaged must not hold up all others.
		if slices.ContainsFunc(reads, func(read workflow.Read) bool { return read.Deployment == n.name }) {
			readers[name] = true
		}
	}
	if delete(readers, n.name); len(readers) > 0 {
		list := strings.Join(namesFor(ctx, readers), ", ")
		return diag.Errorf(diag.Refused, "the outputs of %s are read by %s, so it stays", n.name, list).
			Advise("Undeploy what reads them first, or update it with inputs that no longer do.")
	}
	if n.isRun {
		t.leaving = append(t.leaving, n.name)
	}
	return nil
}

type scopeKey struct{}

// withScope says which deployments a refusal may name. Without it, none is named.
func withScope(ctx context.Context, scope api.Scope) context.Context {
	return context.WithValue(ctx, scopeKey{}, scope)
}

func namesFor(ctx context.Context, readers map[string]bool) []string {
	scope, isKnown := ctx.Value(scopeKey{}).(api.Scope)
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(readers)), func(name string) bool { return !isKnown || !scope.Has(name) })
	if len(names) < len(readers) {
		names = append(names, "another deployment")
	}
	return names
}

// Source implements workflow.Neighbours.
func (n neighbours) Source(ctx context.Context) (workflow.Source, func()) {
	if n.name == api.Local {
		return workflow.Source{Path: n.fleet.lastRead(ctx, n.name)}, func() {}
	}
	if r, err := n.fleet.record(n.name); err == nil && !r.Settings.RequireApproval {
		p := prepared{request: &workflow.UpdateRequest{}}
		if n.fleet.fetch(ctx, n.name, api.Source{}, &p) == nil {
			return workflow.PartOrZero[workflow.Source](p.request), p.release
		}
		p.release()
	}
	// A newer version has not been approved, and a repository that is out of reach must not hold up a rollback or an undeploy.
	path := n.fleet.lastRead(ctx, n.name)
	if release, err := n.fleet.sources.Hold(n.fleet.sources.RevisionAt(path)); err == nil {
		return workflow.Source{Path: path}, release
	}
	return workflow.Source{}, func() {} // A reference that needs the source then fails, and says what it misses.
}

// lastRead returns the path of the source that a deployment was last changed from, or "".
func (f *Fleet) lastRead(ctx context.Context, name string) string {
	summary, err := f.open(name).Summary(ctx)
	if err != nil {
		return ""
	}
	return summary.Path
}

func (f *Fleet) names() (names []string, err error) {
	err = f.file.View(func(tx *records.Tx) error {
		for name := range deployments.All(tx, "") {
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

// pendingChanges warns of each output that has moved since a deployment applied it.
func (f *Fleet) pendingChanges(ctx context.Context, name string) (warnings []workflow.Problem) {
	reads, _ := f.open(name).Reads(ctx) // Its status has just been read.
	for _, read := range reads {
		if read.Pending {
			warnings = append(warnings, workflow.Problem{
				Severity: "warning", Remedy: "an update applies it",
				Summary: fmt.Sprintf("a change is pending: the output %s/%s has moved since input %q took it", read.Deployment, read.Output, read.Input),
			})
		}
	}
	return warnings
}
