package fleet

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"opera/daemon/api"
	"opera/daemon/queue"
	"opera/daemon/records"
	"opera/internal/diag"
	"opera/workflow"
)

// An approval is an api.Approval with the version of the source that was planned.
// While it waits, its order lies in a file, which unlike a record can be erased.
type approval struct {
	api.Approval
	Pinned savedPlan       `json:"pinned"`
	From   workflow.Source `json:"from"`
	Hook   bool            `json:"hook,omitempty"`
	// Against is the revision that its plan starts from.
	Against int `json:"against"`
}

const approvals records.Table[approval] = "approvals"

const maxWaiting = 50

// ApprovalKey orders approvals, and is the cursor of their pages.
func ApprovalKey(a api.Approval) string { return a.Deployment + "/" + a.ID }

func (a approval) planID() string { return cmp.Or(a.Plan, &workflow.Plan{}).ID }

// follows reports whether an approval came from the same schedule or hook as a run.
func (a approval) follows(run api.Run, order queue.Order) bool {
	return run.Schedule != "" && a.Schedule == run.Schedule || order.Hook && a.Hook
}

func (f *Fleet) approvalsDir() string { return filepath.Join(f.file.Dir(), "approvals") }

func (f *Fleet) orderPath(a api.Approval) string {
	return filepath.Join(f.approvalsDir(), a.ID+"."+a.Deployment)
}

// await stores a change that is to wait, and returns its ID. A schedule or hook has one at a time.
func (f *Fleet) await(run api.Run, order queue.Order, asked approval) (id string, err error) {
	f.deciding.Lock()
	defer f.deciding.Unlock()
	all, err := f.approvals(run.Deployment + "/")
	if err != nil {
		return "", err
	}
	waiting := 0
	redeploy, _ := order.Ask.Request.(*workflow.RedeployRequest)
	for _, earlier := range all {
		isSame := earlier.follows(run, order) && earlier.planID() == asked.planID()
		switch {
		case earlier.Status == api.Rejected && isSame && run.Schedule != "" && redeploy != nil && redeploy.Mode == workflow.ModeUpdate:
			return "", diag.Errorf(api.NotTaken, "%s rejected this change, so the schedule waits for another", earlier.DecidedBy)
		case earlier.Status != api.Waiting:
		case isSame && run.Schedule != "":
			return "", diag.Errorf(api.NotTaken, "its change still waits for approval as %s", earlier.ID).With(diag.Approve.Named(earlier.ID))
		case isSame:
			return earlier.ID, nil
		case earlier.follows(run, order):
			err = errors.Join(err, f.settle(earlier, api.Outdated, ""))
		default:
			waiting++
		}
	}
	if waiting >= maxWaiting {
		return "", diag.Errorf(api.TooMany, "%s has reached the limit of %d changes that wait for approval; approve or reject some", run.Deployment, maxWaiting)
	}
	asked.ID = strings.ToLower(rand.Text()[:10])
	if err := cmp.Or(err, os.MkdirAll(f.approvalsDir(), 0o700)); err != nil {
		return "", err
	}
	if err := f.file.WriteSealed(f.orderPath(asked.Approval), func(w io.Writer) error { return json.NewEncoder(w).Encode(order) }); err != nil {
		return "", err
	}
	return asked.ID, f.putApproval(asked)
}

// Approvals lists those of a deployment or, with no name, of all, in order of ApprovalKey and without their plans.
func (f *Fleet) Approvals(name string) (list []api.Approval, err error) {
	prefix := ""
	if name != "" {
		prefix = name + "/"
	}
	all, err := f.approvals(prefix)
	for _, a := range all {
		a.Plan = nil
		list = append(list, a.Approval)
	}
	return list, err
}

// Approval returns one approval, by its ID or that of its plan.
func (f *Fleet) Approval(name, id string) (api.Approval, error) {
	found, err := f.approval(name, id)
	return found.Approval, err
}

// Approve accepts a change for a token that did not ask for it, and has submit queue its run.
func (f *Fleet) Approve(name, id, by string, submit func(queue.Submission) (api.Run, error)) (run api.Run, err error) {
	f.deciding.Lock()
	defer f.deciding.Unlock()
	a, err := f.waiting(name, id)
	if err != nil {
		return run, err
	}
	if a.Asker == by {
		return run, diag.Errorf(api.Forbidden, "the token %q asked for this change, so another must approve it", by)
	}
	var order queue.Order
	sealed, err := os.ReadFile(f.orderPath(a.Approval))
	if err == nil {
		err = f.file.Unseal("the change that waits", sealed, &order)
	}
	if err != nil {
		return run, err
	}
	order.Approval, order.Ask.OnlyIfIdle, order.NotAfter, order.NeverMadeUp = a.ID, false, time.Time{}, false
	// The run asks for the approval under this same lock, so it acts only once that is stored.
	if run, err = submit(queue.Submission{Deployment: name, By: a.By + ", approved by " + by, Schedule: a.Schedule, Order: order}); err != nil {
		return run, err
	}
	a.Run = run.ID
	return run, f.settle(a, api.Approved, by)
}

// Reject drops a change that waits. Whoever asked for it may do that too.
func (f *Fleet) Reject(name, id, by string) (api.Approval, error) {
	f.deciding.Lock()
	defer f.deciding.Unlock()
	a, err := f.waiting(name, id)
	if err == nil {
		err = f.settle(a, api.Rejected, by)
	}
	if err != nil {
		return api.Approval{}, err
	}
	return f.Approval(name, a.ID)
}

// recallApproved ties a run to the version and the plan that were approved for it.
func (f *Fleet) recallApproved(run api.Run, id string, p *prepared) (err error) {
	f.deciding.Lock()
	a, err := f.approval(run.Deployment, id)
	f.deciding.Unlock()
	if err != nil || a.Run != run.ID {
		return cmp.Or[error](err, diag.Errorf(diag.Refused, "the approval %s was not stored; give it again", id))
	}
	if consent := workflow.Part[workflow.Consent](p.request); consent != nil {
		consent.Approved = a.planID()
	}
	if from := workflow.Part[workflow.Source](p.request); from != nil {
		*from = a.From
	}
	p.savedPlan = a.Pinned
	if p.Version.Time = time.Now().UTC(); p.Version.Revision != "" {
		p.held, err = f.sources.Hold(p.Version.Revision)
	}
	return err
}

// outdateApproved ends an approved change whose plan no longer holds, and returns that as an error.
func (f *Fleet) outdateApproved(name, id string) error {
	f.deciding.Lock()
	defer f.deciding.Unlock()
	a, err := f.approval(name, id)
	if err == nil {
		err = f.settle(a, api.Outdated, "")
	}
	return cmp.Or[error](err, diag.Errorf(diag.Stale, "an input or the deployment has changed since the change %s was planned, so nothing was done; ask for it again", id))
}

// outdate ends the waiting changes of a deployment or, with no name, of all, that have been overtaken.
func (f *Fleet) outdate(name string, overtaken func(approval) bool) error {
	f.deciding.Lock()
	defer f.deciding.Unlock()
	all, err := f.approvals(strings.TrimPrefix(name+"/", "/"))
	for _, a := range all {
		if a.Status == api.Waiting && overtaken(a) {
			err = errors.Join(err, f.settle(a, api.Outdated, ""))
		}
	}
	return err
}

func (f *Fleet) settle(a approval, status api.ApprovalStatus, by string) error {
	a.Status, a.DecidedBy, a.Decided = status, by, time.Now().UTC()
	if err := f.putApproval(a); err != nil {
		return err
	}
	return os.RemoveAll(f.orderPath(a.Approval))
}

func (f *Fleet) putApproval(a approval) error {
	return f.file.Update(func(tx *records.Tx) error {
		approvals.Put(tx, ApprovalKey(a.Approval), a)
		r, found := deployments.Get(tx, a.Deployment)
		r.Waiting = slices.DeleteFunc(r.Waiting, func(id string) bool { return id == a.ID })
		if a.Status == api.Waiting {
			r.Waiting = append(r.Waiting, a.ID)
		}
		if found {
			deployments.Put(tx, a.Deployment, r)
		}
		return nil
	})
}

func (f *Fleet) waiting(name, id string) (approval, error) {
	a, err := f.approval(name, id)
	switch {
	case err != nil || a.Status == api.Waiting:
		return a, err
	case a.Status == api.Outdated:
		return a, diag.Errorf(diag.Stale, "the change %s is outdated: a newer one came, the deployment has changed, or a week has passed; ask for it again", a.ID)
	}
	return a, diag.Errorf(diag.Refused, "the change %s was already %s by %s", a.ID, a.Status, a.DecidedBy)
}

func (f *Fleet) approval(name, id string) (approval, error) {
	all, err := f.approvals(name + "/")
	var planned []approval
	for _, a := range all {
		if a.ID == id {
			return a, nil
		}
		if a.Status == api.Waiting && a.planID() == id && id != "" {
			planned = append(planned, a)
		}
	}
	if len(planned) == 1 {
		return planned[0], nil
	}
	return approval{}, cmp.Or[error](err, diag.Errorf(diag.NotFound, "%s has no change %.40q to approve; the list of approvals has their IDs", name, id))
}

func (f *Fleet) approvals(prefix string) (all []approval, err error) {
	err = f.file.View(func(tx *records.Tx) error {
		for _, a := range approvals.All(tx, prefix) {
			all = append(all, a)
		}
		return nil
	})
	return all, err
}

// approvalWarning tells of a change that waits.
func approvalWarning(a api.Approval) workflow.Problem {
	return workflow.Problem{Severity: "warning", Summary: fmt.Sprintf("the %s that %s asked for waits for approval as %s", a.Command, a.By, a.ID)}
}
