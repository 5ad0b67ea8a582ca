package workflow

import (
	"cmp"
	"maps"
	"slices"

	"opera/internal/diag"
	"opera/state"
	"opera/workflow/plan"
)

// What Deployment.Unfinished may hold.
const (
	unfinishedDeploy   = "deploy"
	unfinishedUpdate   = "update"
	unfinishedScale    = "scale"
	unfinishedUndeploy = "undeploy"
	// unfinishedRecreate is the first half of a recreate; the second is a deploy.
	unfinishedRecreate = "recreate"
)

// change carries out every command that moves a deployment to a revision.
func (s *session) change() error {
	if err := s.admit(); err != nil {
		return err
	}
	options, err := s.prepare()
	if err != nil {
		return err
	}
	if len(s.goal.warnings) > 0 {
		s.emit(Event{Kind: Warned, Problems: s.goal.warnings})
	}
	if s.request.CleanState {
		if err := s.clean(); err != nil {
			return err
		}
	}
	c := &change{session: s, options: options, consented: plan.Set{}, handled: plan.Set{}, tally: map[Action]plan.Set{}}
	first := plan.Make(s.world, s.wanted, options)
	shown := s.show(first)
	if err := c.approve(first, shown); err != nil {
		return err
	}
	if s.isUpToDate(shown) {
		s.report.Untouched = s.names(first.Untouched)
		return s.done("Nothing to do: the service is up to date.")
	}
	err = c.apply(first, shown)
	if err != nil && s.record != nil {
		return c.failed(err)
	}
	return err
}

// admit refuses a command that does not suit the deployment's status.
func (s *session) admit() error {
	r, deployment := s.request, s.world.Deployment
	switch {
	case r.CleanState:
		return s.confirmClean(s.world.Len() > 0 || deployment.Status == "" && hasXOperaNodes(s.dir))
	case r.Command != Deploy && !s.isLive() && r.SavedPlan == "":
		return nothingDeployed()
	case deployment.Unfinished == unfinishedUndeploy && r.Command != Update:
		return refuse(diag.Refused, "an undeploy has not finished").With(RetryWith(&UndeployRequest{}), UpdateWith(&UpdateRequest{}))
	case r.Command == Scale && !canScale(deployment):
		return refuse(diag.Refused, "other changes have yet to be applied, and scaling would apply them too").
			With(UpdateWith(&UpdateRequest{}), diag.Rollback)
	case r.Command == Deploy && deployment.Status == state.Errored && !r.Resume && r.Approved == "":
		return refuse(diag.Refused, "the last run failed, and part of the service may be running").
			With(RetryWith(&DeployRequest{Resume: true}), diag.Undeploy)
	}
	return nil
}

func (s *session) confirmClean(hasNodes bool) error {
	if hasNodes && !s.request.Force {
		return refuse(diag.NeedsForce, "This makes opera forget what is deployed, without taking it down. Go on?").With(diag.Force)
	}
	return nil
}

// clean starts from an empty state, once the new source is known to be good.
func (s *session) clean() error {
	backup, err := s.writer.Reset()
	if err != nil {
		return err
	}
	if backup != "" {
		s.note("The old state is kept in %s.", backup)
	}
	if err := s.load(); err != nil {
		return err
	}
	s.goal.Wanted = s.world.Want(s.goal.Graph, s.goal.files, s.goal.revision.Number)
	s.wanted = s.goal.Wanted
	return nil
}

// prepare loads the goal, and turns the request into the planner's options.
func (s *session) prepare() (options plan.Options, err error) {
	if err := s.loadGoal(); err != nil {
		return options, err
	}
	r, unfinished := &s.request, s.world.Deployment.Unfinished
	if r.Command == Redeploy && unfinished == unfinishedRecreate {
		r.Mode = ModeRecreate
	}
	named := slices.DeleteFunc(slices.Clone(r.Rerun), func(name string) bool { return name == "all" })
	var errs [4]error
	options.Target, errs[0] = s.resolve(r.Target...)
	options.Replace, errs[1] = s.resolve(r.Replace...)
	options.Repeat, errs[2] = s.resolve(named...)
	options.Keep, errs[3] = s.resolve(r.Keep...)
	if err := cmp.Or(errs[:]...); err != nil {
		return options, err
	}
	for _, id := range sortedKeys(s.known) {
		if options.Replace[id] && (options.Repeat[id] || options.Keep[id]) || options.Repeat[id] && options.Keep[id] {
			return options, refuse(diag.Refused, "%s is named by more than one of replace, rerun and keep", s.name(id))
		}
	}
	if len(r.Target) == 0 {
		options.Target = nil
	}
	if r.Command == Scale {
		s.spareFromScale(options.Keep)
	}
	options.Again = maps.Clone(options.Repeat)
	if len(named) < len(r.Rerun) {
		options.Repeat = s.known
	}
	switch r.Mode {
	case ModeHeal:
		options.Again, options.WhyAgain = plan.Set{}, "it has drifted"
	case ModeReapply:
		options.Again = maps.Clone(s.known)
	case ModeRecreate:
		options.Replace = maps.Clone(s.known)
	}
	maps.DeleteFunc(options.Again, func(id string, _ bool) bool { return options.Keep[id] })
	options.FinishOnly = r.Command == Deploy && unfinished == unfinishedDeploy && !r.CleanState
	return options, nil
}

// isUpToDate reports whether there is nothing to run and nothing to store.
func (s *session) isUpToDate(shown *Plan) bool {
	deployment := s.world.Deployment
	moved := s.goal.isNew || deployment.Path != s.goal.path || deployment.Behind
	return shown.Empty() && deployment.Status == state.Deployed && s.request.Mode != ModeHeal && (s.request.Command == Deploy || !moved)
}
