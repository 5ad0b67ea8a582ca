package workflow

import "opera/workflow/plan"

// forget drops a node that is gone, and those that it hosted.
func (s *session) forget() error {
	ids, err := s.resolve(s.request.Node)
	if err != nil {
		return err
	}
	var names []string
	for _, spec := range plan.Ordered(s.world.AsWanted()) {
		if ids[spec.ID] || ids[spec.HostedOn] {
			ids[spec.ID] = true
			names = append(names, s.name(spec.ID))
		}
	}
	s.begin()
	s.world.Drop(ids)
	if s.world.Len() == 0 && s.world.Deployment.Unfinished == unfinishedUndeploy {
		s.markUndeployed()
	}
	return s.done("Forgot %s. Nothing was run.", list(names))
}
