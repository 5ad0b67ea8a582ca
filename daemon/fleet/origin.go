package fleet

import (
	"context"
	"time"

	"opera/daemon/api"
	"opera/daemon/queue"
	"opera/daemon/records"
	"opera/daemon/source"
	"opera/internal/diag"
	"opera/workflow"
)

// An origin is a source as it is stored.
type origin struct {
	Shown api.Source `json:"shown"`
	// Sealed is the source with its credentials.
	Sealed []byte `json:"sealed"`
}

// A savedPlan remembers which source a plan was made from.
type savedPlan struct {
	// Brought is the source that the deployment gets by applying the plan, if any.
	Brought origin      `json:"brought,omitzero"`
	Version api.Attempt `json:"version"`
}

const (
	savedPlans records.Table[savedPlan] = "plans"
	keepPlans                           = 7 * 24 * time.Hour
)

// A prepared is an order whose source has been fetched.
type prepared struct {
	request workflow.Request
	savedPlan
	// held lets go of the source's files. It is nil where there are none.
	held func()
}

func (p *prepared) release() {
	if p.held != nil {
		p.held()
	}
}

// SetSource creates a deployment or gives it another source. Nothing is run.
func (f *Fleet) SetSource(name string, from api.Source) error { return f.putSource(name, from, false) }

// Create is SetSource for a name that is not taken.
func (f *Fleet) Create(name string, from api.Source) error { return f.putSource(name, from, true) }

func (f *Fleet) putSource(name string, from api.Source, onlyIfNew bool) error {
	if err := f.checkSource(name, from); err != nil {
		return err
	}
	stored, err := f.seal(from)
	if err != nil {
		return err
	}
	return f.file.Update(func(tx *records.Tx) error {
		r, found := deployments.Get(tx, name)
		if found && onlyIfNew {
			return diag.Errorf(diag.Refused, "there is already a deployment named %s; choose another name, or set its source with PUT", name)
		}
		r.Origin = stored
		deployments.Put(tx, name, r)
		return nil
	})
}

func (f *Fleet) checkSource(name string, from api.Source) error {
	if name == api.Local {
		return diag.Errorf(diag.Refused, "%s is the deployment in the daemon's own folder, and takes no other source; choose another name", name)
	}
	if err := api.CheckName(name); err != nil {
		return err
	}
	return f.sources.Check(from)
}

func (f *Fleet) seal(from api.Source) (origin, error) {
	sealed, err := f.file.Seal(from)
	return origin{Shown: source.Redact(from), Sealed: sealed}, err
}

// prepare turns an order into a request. Only here does one get a path, which
// leads to the source until the result is released.
func (f *Fleet) prepare(ctx context.Context, name string, order queue.Order) (p prepared, err error) {
	p.request, p.Version.Time = workflow.CopyOf(order.Ask.Request), time.Now().UTC()
	if inputs := workflow.Part[workflow.Inputs](p.request); inputs != nil {
		inputs.Untrusted = order.Untrusted
	}
	if name == api.Local {
		if desired := workflow.Part[workflow.Desired](p.request); desired != nil {
			desired.Source = f.local.Service
		}
		if inputs := workflow.Part[workflow.Inputs](p.request); inputs != nil && inputs.Environment == nil {
			inputs.Environment = f.local.Environment
		}
		return p, nil
	}
	switch request := p.request.(type) {
	case *workflow.ApplyRequest:
		err = f.recallPlan(name, request.SavedPlan, &p)
	case *workflow.UndeployRequest:
		if request.Resume {
			// This picks up a mended playbook. Without a source, the stored ones serve.
			_ = f.fetch(ctx, name, api.Source{}, &p)
		}
	default:
		if order.Ask.ReadsSource() {
			err = f.fetch(ctx, name, order.Ask.From, &p)
		}
	}
	return p, err
}

// fetch gets the source that was brought, or else the deployment's.
func (f *Fleet) fetch(ctx context.Context, name string, from api.Source, p *prepared) (err error) {
	if from != (api.Source{}) {
		p.Brought, err = f.seal(from)
	} else {
		from, err = f.sourceOf(name)
	}
	if err != nil {
		return err
	}
	p.Version.Source = source.Describe(from)
	fetched, err := f.sources.Fetch(ctx, from)
	if err != nil {
		return err
	}
	*workflow.Part[workflow.Source](p.request), p.held = fetched.Source, fetched.Release
	p.Version.Source, p.Version.Revision = fetched.Name, fetched.Revision
	return nil
}

func (f *Fleet) sourceOf(name string) (from api.Source, err error) {
	r, err := f.record(name)
	if err != nil {
		return from, err
	}
	if r.Origin.Sealed == nil {
		// The path in an imported state is another machine's, and is not read here.
		return from, diag.Errorf(diag.Refused, "%s has no source on this daemon", name).With(diag.NameSource)
	}
	err = f.file.Unseal("the source of "+name, r.Origin.Sealed, &from)
	return from, err
}

func (f *Fleet) rememberPlan(name, id string, p savedPlan) error {
	return f.file.Update(func(tx *records.Tx) error {
		savedPlans.Put(tx, name+"/"+id, p)
		return nil
	})
}

func (f *Fleet) recallPlan(name, id string, p *prepared) error {
	err := f.file.View(func(tx *records.Tx) error {
		saved, found := savedPlans.Get(tx, name+"/"+id)
		if !found {
			return diag.Errorf(diag.Stale, "this plan was not saved for %s, or is more than a week old", name).With(diag.Replan)
		}
		p.Brought, p.Version.Source, p.Version.Revision = saved.Brought, saved.Version.Source, saved.Version.Revision
		return nil
	})
	if err == nil && p.Version.Revision != "" {
		p.held, err = f.sources.Hold(p.Version.Revision)
	}
	return err
}
