package workflow

import (
	"context"
	"slices"

	"opera/internal/diag"
	"opera/workflow/plan"
)

// Plan says what a request would do. It runs nothing and takes no lock.
func (d *Deployment) Plan(ctx context.Context, request Request, options PlanOptions) (*Plan, error) {
	flat, err := flatten(request)
	if err != nil {
		return nil, err
	}
	if !slices.Contains([]Command{Deploy, Update, Redeploy, Rollback, Scale, Undeploy}, flat.Command) {
		return nil, refuse(diag.Invalid, "%s has no plan", flat.Command)
	}
	flat.SavePlan = options.Save
	s := d.newSession(ctx, flat, Controls{})
	defer s.close()
	plan, err := s.preview()
	return plan, asError(err)
}

// preview plans a request without the lock.
func (s *session) preview() (*Plan, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	if err := s.look(); err != nil {
		return nil, err
	}
	var shown *Plan
	switch command := s.request.Command; {
	case command == Undeploy:
		shown = s.show(s.removal())
	case command != Deploy && command != Update && !s.isLive():
		return nil, nothingDeployed()
	default:
		options, err := s.prepare()
		if err != nil {
			return nil, s.masked(err)
		}
		shown = s.show(plan.Make(s.world, s.wanted, options))
		shown.Warnings = s.goal.warnings
	}
	if err := s.world.Err(); err != nil || !s.request.SavePlan {
		return shown, err
	}
	return shown, s.savePlan(shown.ID)
}
