package fleet

import (
	"cmp"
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
	// Untried says that it was set, and that no run has acted on it since.
	Untried bool `json:"untried,omitempty"`
}

// A savedPlan remembers which source a plan was made from.
type savedPlan struct {
	// Brought is the source that the deployment gets by applying the plan, if any.
	Brought origin      `json:"brought,omitzero"`
	Version api.Attempt `json:"version"`
	// Branch says that it was made from another ref than the deployment follows, and
	// Unreviewed that this was named by someone who may not bring templates.
	Branch     bool `json:"branch,omitempty"`
	Unreviewed bool `json:"unreviewed,omitempty"`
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
		r.Origin, r.Origin.Untried = stored, true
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
	p = f.unfetched(name, order)
	if name == api.Local {
		return p, nil
	}
	switch request := p.request.(type) {
	case *workflow.ApplyRequest:
		if err = f.recallPlan(name, request.SavedPlan, &p); err == nil && p.Unreviewed && order.Untrusted {
			p.release()
			return prepared{request: p.request}, unreviewedPlan()
		}
	case *workflow.UndeployRequest:
		if request.Resume {
			// This picks up a mended playbook. Without a source, the stored ones serve.
			_ = f.fetch(ctx, name, api.Source{}, &p)
		}
	default:
		if order.Ask.ReadsSource() {
			p.Unreviewed = order.Untrusted && order.Ask.From != api.Source{}
			err = f.fetch(ctx, name, order.Ask.From, &p)
		}
	}
	return p, err
}

// unfetched is prepare, but for the source of a deployment other than the local one.
func (f *Fleet) unfetched(name string, order queue.Order) (p prepared) {
	p.request, p.Version.Time = workflow.CopyOf(order.Ask.Request), time.Now().UTC()
	if inputs := workflow.Part[workflow.Inputs](p.request); inputs != nil {
		if inputs.Untrusted = order.Untrusted; !order.Scope.IsAll() {
			inputs.MayRead = order.Scope.Has
		}
	}
	if name == api.Local {
		if desired := workflow.Part[workflow.Desired](p.request); desired != nil {
			desired.Source = f.local.Service
			desired.Source.Standing = workflow.Followed
		}
		if inputs := workflow.Part[workflow.Inputs](p.request); inputs != nil && inputs.Environment == nil {
			inputs.Environment = f.local.Environment
		}
	}
	return p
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
	reviewed := ""
	if r, _ := f.record(name); p.Unreviewed {
		reviewed = cmp.Or(r.Origin.Shown.Ref, "HEAD")
	}
	fetched, err := f.sources.FetchBranch(ctx, from, reviewed)
	if err != nil {
		return err
	}
	*workflow.Part[workflow.Source](p.request), p.held = fetched.Source, fetched.Release
	if p.Brought.Sealed == nil {
		err = f.rank(name, workflow.Part[workflow.Source](p.request))
	}
	p.Version.Source, p.Version.Revision = fetched.Name, fetched.Revision
	return err
}

// rank says how far a request that names no source asks for the deployment's. An
// upload never gets newer, so it is wanted again only once it has been set again.
func (f *Fleet) rank(name string, from *workflow.Source) error {
	r, err := f.record(name)
	switch {
	case r.Origin.Untried:
	case r.Origin.Shown.Upload != "":
		from.Standing = workflow.Unasked
	default:
		from.Standing = workflow.Followed
	}
	return err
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
		saved.Version.Time = p.Version.Time
		p.savedPlan = saved
		return nil
	})
	if err == nil && p.Version.Revision != "" {
		p.held, err = f.sources.Hold(p.Version.Revision)
	}
	return err
}

// checkSavedPlan refuses at once what prepare would.
func (f *Fleet) checkSavedPlan(name string, order queue.Order) error {
	apply, isSaved := order.Ask.Request.(*workflow.ApplyRequest)
	if !isSaved || !order.Untrusted {
		return nil
	}
	return f.file.View(func(tx *records.Tx) error {
		if saved, _ := savedPlans.Get(tx, name+"/"+apply.SavedPlan); saved.Unreviewed {
			return unreviewedPlan()
		}
		return nil
	})
}

func unreviewedPlan() error {
	return diag.Errorf(api.Forbidden, "this plan is of a branch that no admin has brought; have an admin apply it, or merge the branch")
}
