// Package fleet holds the daemon's named deployments. Each is an ordinary state
// folder, run by package workflow, with a record of where its source comes from
// and of the revisions last attempted and applied. It fetches that source for
// the commands that read it.
package fleet

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"opera/daemon/api"
	"opera/daemon/records"
	"opera/daemon/source"
	"opera/internal/diag"
	"opera/state"
	"opera/workflow"
)

type record struct {
	Origin     origin       `json:"origin,omitzero"`
	Attempted  *attempt     `json:"attempted,omitempty"`
	Applied    *attempt     `json:"applied,omitempty"`
	Settings   api.Settings `json:"settings,omitzero"`
	SealedHook []byte       `json:"sealed_hook,omitempty"`
	// Waiting holds the IDs of the approvals that do.
	Waiting []string `json:"waiting,omitempty"`
}

const deployments records.Table[record] = "deployments"

// A Fleet is the deployments of one data folder. It is safe for concurrent use.
type Fleet struct {
	file    *records.File
	sources *source.Store
	local   Local
	options workflow.Options
	ties    ties
	// deciding is held while an approval is added or settled.
	deciding sync.Mutex
}

// Local is the deployment that is served as api.Local.
type Local struct {
	// Dir is its state folder.
	Dir string
	// Service, if it has a Path, is read in place of the recorded source.
	Service workflow.Source
	// Environment holds the inputs that the variables of the user's shell give.
	Environment map[string]string
}

// Open returns the fleet kept in file. It does no I/O.
func Open(file *records.File, sources *source.Store, local Local, options workflow.Options) *Fleet {
	return &Fleet{file: file, sources: sources, local: local, options: options}
}

// Start gives the local deployment a record like any other.
func (f *Fleet) Start() error { return f.create(api.Local) }

// Import takes over an exported state, under a new name or one with nothing in it.
func (f *Fleet) Import(ctx context.Context, name string, export io.Reader) error {
	if err := api.CheckName(name); err != nil {
		return err
	}
	if err := f.create(name); err != nil {
		return err
	}
	return f.open(name).Import(ctx, export)
}

// create adds a deployment with nothing in it, unless there is one of that name.
func (f *Fleet) create(name string) error {
	return f.file.Update(func(tx *records.Tx) error {
		if _, found := deployments.Get(tx, name); !found {
			deployments.Put(tx, name, record{})
		}
		return nil
	})
}

// Deployment returns the state of a deployment that exists.
func (f *Fleet) Deployment(name string) (*workflow.Deployment, error) {
	if _, err := f.record(name); err != nil {
		return nil, err
	}
	return f.open(name), nil
}

// Get describes a deployment, even one whose state cannot be read.
func (f *Fleet) Get(ctx context.Context, name string) (api.Deployment, error) {
	r, err := f.record(name)
	if err != nil {
		return api.Deployment{}, err
	}
	return f.describe(ctx, name, r), nil
}

// List returns up to limit deployments within a scope whose names follow after. The local one
// counts only if it has a service, or something was deployed there.
func (f *Fleet) List(ctx context.Context, scope api.Scope, after string, limit int) (list []api.Deployment, err error) {
	var names []string
	var found []record
	err = f.file.View(func(tx *records.Tx) error {
		for name, r := range deployments.After(tx, "", after) {
			if !scope.Has(name) {
				continue
			}
			if names, found = append(names, name), append(found, r); len(names) > limit {
				break
			}
		}
		return nil
	})
	for i, name := range names {
		d := f.describe(ctx, name, found[i])
		if len(list) < limit && (name != api.Local || d.Status+d.Error+f.local.Service.Path != "") {
			list = append(list, d)
		}
	}
	return list, err
}

// Remove deletes a deployment that has nothing deployed, with its history.
func (f *Fleet) Remove(ctx context.Context, name string) error {
	d, err := f.Deployment(name)
	if err != nil {
		return err
	}
	if name == api.Local {
		return diag.Errorf(diag.Refused, "%s is the daemon's own folder, and cannot be removed", name)
	}
	summary, err := d.Summary(ctx)
	if err != nil {
		return err
	}
	if !isEmpty(summary) || summary.Running != "" {
		return diag.Errorf(diag.Refused, "%s is still deployed; undeploy it first", name)
	}
	if err := (neighbours{fleet: f, name: name}).Leave(ctx); err != nil {
		return err
	}
	// The queue is held meanwhile, which an approval waits for: so this must not wait for that.
	asked, err := f.approvals(name + "/")
	for _, a := range asked {
		err = cmp.Or(err, os.RemoveAll(f.orderPath(a.Approval)))
	}
	if err := cmp.Or(err, os.RemoveAll(f.dir(name))); err != nil {
		return err
	}
	return f.file.Update(func(tx *records.Tx) error {
		deployments.Delete(tx, name)
		savedPlans.Clear(tx, name+"/")
		approvals.Clear(tx, name+"/")
		return nil
	})
}

// Sweep drops old saved plans and approvals, and the sources that nothing needs any more.
func (f *Fleet) Sweep(ctx context.Context, now time.Time) error {
	if err := f.outdate("", func(a approval) bool { return now.Sub(a.Asked) > keepPlans }); err != nil {
		return err
	}
	names, err := f.names()
	if err != nil {
		return err
	}
	wanted := map[string]bool{}
	for _, name := range names {
		wanted[f.sources.RevisionAt(f.lastRead(ctx, name))] = true
	}
	err = f.file.Update(func(tx *records.Tx) error {
		approvals.DeleteFunc(tx, "", func(a approval) bool { return a.Status != api.Waiting && now.Sub(a.Decided) > keepPlans })
		for _, a := range approvals.All(tx, "") {
			wanted[a.Pinned.Version.Revision] = wanted[a.Pinned.Version.Revision] || a.Status == api.Waiting || a.Status == api.Approved
		}
		savedPlans.DeleteFunc(tx, "", func(p savedPlan) bool { return now.Sub(p.Version.Time) > keepPlans })
		for _, p := range savedPlans.All(tx, "") {
			wanted[p.Version.Revision] = true
		}
		for _, r := range deployments.All(tx, "") {
			wanted[r.Origin.Shown.Upload] = true
		}
		return nil
	})
	if err != nil {
		return err
	}
	return f.sources.Sweep(now, wanted)
}

func (f *Fleet) describe(ctx context.Context, name string, r record) api.Deployment {
	d := api.Deployment{Name: name, Source: r.Origin.Shown, Settings: r.Settings, Approvals: r.Waiting, Hook: r.SealedHook != nil}
	summary, err := f.open(name).Summary(ctx)
	if err == nil {
		d.Status, d.Running, d.LastRun = summary.Status, summary.Running, summary.LastRun
		d.Unfinished, d.Rollout = summary.Unfinished, summary.Rollout
		d.Reads, _ = f.open(name).Reads(ctx) // Its state has just been read.
		d.PendingChange = slices.ContainsFunc(d.Reads, func(read workflow.Read) bool { return read.Pending })
		err = f.nameVersions(&d, r, summary)
	}
	if err != nil {
		d.Error = err.Error()
	}
	return d
}

func (f *Fleet) record(name string) (r record, err error) {
	err = f.file.View(func(tx *records.Tx) error {
		var found bool
		if r, found = deployments.Get(tx, name); !found && name != api.Local {
			return notFound(name)
		}
		return nil
	})
	return r, err
}

func (f *Fleet) change(name string, edit func(*record)) error {
	return f.file.Update(func(tx *records.Tx) error {
		r, found := deployments.Get(tx, name)
		if !found {
			return notFound(name)
		}
		edit(&r)
		deployments.Put(tx, name, r)
		return nil
	})
}

func notFound(name string) error {
	return diag.Errorf(diag.NotFound, "there is no deployment named %.80q; check the name, or deploy a service under it", name)
}

func (f *Fleet) open(name string) *workflow.Deployment {
	return f.openAs(neighbours{fleet: f, name: name})
}

func (f *Fleet) dir(name string) string {
	if name == api.Local {
		return f.local.Dir
	}
	return filepath.Join(f.statesDir(), name)
}

func (f *Fleet) statesDir() string { return filepath.Join(f.file.Dir(), "deployments") }

func isEmpty(summary *workflow.Summary) bool {
	return summary.Status == "" || summary.Status == string(state.Undeployed)
}
