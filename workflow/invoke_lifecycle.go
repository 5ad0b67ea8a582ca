package workflow

import (
	"opera/topology"
	"opera/workflow/plan"
	"opera/workflow/world"
)

// deployWorkflow returns the workflow that takes the place of the first deploy, or nil.
func (s *session) deployWorkflow() *topology.Workflow {
	if s.world.Deployment.Applied != 0 {
		return nil
	}
	return programs{Workflows: s.goal.Graph.Workflows}.workflow(string(Deploy))
}

// deployByWorkflow runs a workflow in place of the default deploy. Afterwards the
// nodes count as deployed, so that later plans start from what they are now.
func (c *change) deployByWorkflow(workflow *topology.Workflow) error {
	inputs, err := c.workflowInputs(workflow, Inputs{})
	if err != nil {
		return err
	}
	w, wanted := c.world, c.wanted
	for _, spec := range plan.Ordered(wanted) {
		done := plan.Set{}
		if record := w.Record(spec.ID); record != nil {
			for key := range record.Operations {
				done[key] = true
			}
		}
		w.Begin(wanted, spec, done, true)
	}
	script := c.newScript(wanted, programs{Workflows: c.goal.Graph.Workflows}, world.Deploying)
	if _, err := script.Workflow(workflow, inputs, nil); err != nil {
		return err
	}
	if err := c.execute(script.Tracks, nil); err != nil {
		return err
	}
	for _, spec := range wanted.Specs {
		made := w.Record(spec.ID).Exists || len(spec.Operations) == 0
		reached := w.Record(spec.ID).State
		c.acceptAsDeployed(spec)
		if !made {
			w.Presume(spec.ID, false, false)
			w.SetState(spec.ID, reached)
		}
	}
	return nil
}

// acceptAsDeployed records a node as having been through its lifecycle.
func (s *session) acceptAsDeployed(spec *world.Spec) {
	s.world.Begin(s.wanted, spec, nil, true)
	for _, call := range s.wanted.Lifecycle(spec, world.Deploying) {
		s.world.Accept(call, s.wanted)
	}
	s.world.Finish(s.wanted, spec)
}

// undeployByWorkflow runs a workflow in place of the default undeploy. What the
// workflow leaves standing is no longer opera's.
func (s *session) undeployByWorkflow(programs programs, workflow *topology.Workflow) error {
	inputs, err := s.workflowInputs(workflow, Inputs{})
	if err != nil {
		return err
	}
	deployed := s.world.AsWanted()
	script := s.newScript(deployed, programs, world.TearingDown)
	if s.world.Deployment.Applied == 0 || s.mended.always {
		// They speak of a whole service, and a part of one must still come down.
		unconditional := *workflow
		unconditional.Preconditions, workflow = nil, &unconditional
	}
	if _, err := script.Workflow(workflow, inputs, nil); err != nil {
		return err
	}
	if err := s.execute(script.Tracks, nil); err != nil {
		return err
	}
	all := plan.Set{}
	var left []string
	for _, spec := range deployed.Specs {
		if all[spec.ID] = true; !script.Touched[spec.ID] && s.world.Record(spec.ID).Exists && len(spec.Teardown()) > 0 {
			left = append(left, s.name(spec.ID))
		}
	}
	if left != nil {
		s.warn("the undeploy workflow has no step for %s, so nothing was run to take that down", list(left))
	}
	s.world.Drop(all)
	return nil
}
