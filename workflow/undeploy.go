package workflow

import (
	"opera/internal/diag"
	"opera/state"
	"opera/workflow/plan"
)

func (s *session) undeploy() error {
	if !s.isLive() {
		return s.done("Nothing is deployed here, so there is nothing to undeploy.")
	}
	if s.request.Approved != "" && s.request.Approved != s.show(s.removal()).ID {
		return refuse(diag.Stale, "the deployment has changed since this plan was made").With(diag.Replan)
	}
	nodes := s.world.Len()
	err := s.takeDown(unfinishedUndeploy)
	if err == nil {
		s.markUndeployed()
		return s.done("Undeployed %s in %s.", count(nodes, "node"), s.took())
	}
	failure := AsError(err)
	if failure.Kind == diag.Interrupted {
		return failure.With(RetryWith(&UndeployRequest{}))
	}
	if s.record != nil {
		s.world.Deployment.Status = state.Errored
	}
	if failures := s.report.Failures; failures != nil {
		return failure.With(RetryWith(&UndeployRequest{Resume: true}), diag.Forget.Of(failures[0].Name))
	}
	return failure
}

func (s *session) removal() *plan.Plan { return plan.Removal(s.world, s.world.IDs()) }

// takeDown deletes every node. unfinished names the work, should it stop.
func (s *session) takeDown(unfinished string) error {
	deployment := &s.world.Deployment
	programs, err := storedPrograms(s.world.LastRevision())
	if err != nil {
		return err
	}
	s.mended.always = s.request.Resume && deployment.Status != state.Deployed || deployment.Unfinished == unfinishedUndeploy
	s.begin()
	deployment.Status, deployment.Unfinished = state.Undeploying, unfinished
	if workflow := programs.workflow(string(Undeploy)); workflow != nil {
		err = s.undeployByWorkflow(programs, workflow)
	} else {
		err = s.execute(s.removal().Tracks, nil)
	}
	if err == nil {
		deployment.Applied, deployment.HostKeys = 0, nil
	}
	return err
}

func (s *session) markUndeployed() {
	deployment := &s.world.Deployment
	deployment.Status, deployment.Applied, deployment.Unfinished = state.Undeployed, 0, ""
}
