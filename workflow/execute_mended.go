package workflow

import (
	"cmp"
	"encoding/json"

	"opera/topology"
	"opera/workflow/source/bundle"
	"opera/workflow/world"
)

// mendedSource is the recorded source, read again for an operation that takes a
// node down and has failed, so that a mended playbook is used.
type mendedSource struct {
	// always says to read it for every such operation.
	always  bool
	opened  bool
	service *service
}

// filesFor returns the files that an operation runs from.
func (s *session) filesFor(call *world.Call) *bundle.Bundle {
	_, attempted := s.world.Record(call.Node).Operations[call.Key]
	if call.Purpose != world.TearingDown || !attempted && !s.mended.always {
		return call.Spec.Bundle()
	}
	if !s.mended.opened {
		s.mended.opened = true
		s.mended.service = s.reopenSource()
	}
	// Where the source has moved on or gone, the stored copy still serves.
	if s.mended.service == nil {
		return call.Spec.Bundle()
	}
	node := &topology.Node{Entity: topology.Entity{Operations: map[string]*topology.Operation{call.Name: call.Operation}}}
	recorder := bundle.Record(s.mended.service.source)
	if recorder.Find([]*topology.Node{node}, true).HasErrors() {
		return call.Spec.Bundle()
	}
	mended, problems := recorder.Capture()
	if problems.HasErrors() {
		return call.Spec.Bundle()
	}
	return mended.Over(call.Spec.Bundle())
}

// reopenSource returns nil if the source cannot be read.
func (s *session) reopenSource() *service {
	var stored reading
	if revision := s.world.LastRevision(); revision == nil || json.Unmarshal(revision.Reading, &stored) != nil {
		return nil
	}
	source := Source{Path: cmp.Or(s.request.Source.Path, s.world.Deployment.Path), ProfilePaths: stored.ProfilePaths, Offline: true}
	reopened, _ := openService(source, false, s.options)
	return reopened
}
