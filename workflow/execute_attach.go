package workflow

import (
	"opera/executor"
	"opera/internal/diag"
	"opera/workflow/schedule"
	"opera/workflow/world"
)

// place says where the executor's operations go on if opera dies, or is empty.
func (d *Deployment) place() string {
	if remote, isRemote := d.options.Executor.(executor.Remote); isRemote {
		return remote.Place()
	}
	return ""
}

// attach waits for the operations that a dead run left to workers, and stores
// their results. Planning without those could make a machine twice, or lose one.
func (s *session) attach() error {
	if s.request.Command == Forget || s.request.CleanState {
		return nil
	}
	var tracks []*schedule.Track
	for _, record := range s.world.Records() {
		for _, key := range sortedKeys(record.Operations) {
			place := record.Operations[key].Place
			if place == "" {
				continue
			}
			if remote, isRemote := s.options.Executor.(executor.Remote); !isRemote || !remote.Reaches(place) {
				return refuse(diag.Refused, "an operation on %s was left to a worker, and may have run or still be running", s.name(record.ID)).
					With(diag.ReachWorkers.Named(place), diag.Forget.Of(s.name(record.ID)))
			}
			if call := s.deployedCall(record.ID, key); call != nil {
				tracks = append(tracks, &schedule.Track{Node: record.ID, Order: record.Order, Steps: []schedule.Step{{Call: call}}})
			}
		}
	}
	if tracks == nil {
		return nil
	}
	s.begin()
	e := s.newExecution(tracks)
	e.keepGoing, e.retries = true, 0
	err := e.run(nil)
	if s.report.Failures != nil && s.ctx.Err() == nil {
		// Those have been shown, and are now failed operations like any other.
		s.report.Failures, s.report.NotStarted = nil, nil
		return s.world.Err()
	}
	return err
}

// deployedCall finds a lifecycle operation by the key of its record. One that a
// workflow called is not found: it is picked up when that workflow is resumed.
func (s *session) deployedCall(id, key string) *world.Call {
	if s.wanted == nil {
		s.wanted = s.world.AsWanted()
	}
	spec := s.wanted.Spec(id)
	calls := append(s.wanted.Lifecycle(spec, world.Deploying), spec.Teardown()...)
	for _, relationship := range spec.Relationships {
		calls = append(calls, spec.Call(relationship, world.TargetChanged, world.Deploying))
	}
	for _, call := range calls {
		if call != nil && call.Key == key {
			return call
		}
	}
	return nil
}
