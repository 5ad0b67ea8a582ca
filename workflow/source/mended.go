package source

import (
	"cmp"

	"opera/topology"
	"opera/workflow/record"
	"opera/workflow/source/bundle"
)

// A Mender reads the files of an operation that has failed on the way down from
// the source again, so that a mended playbook is used.
type Mender struct {
	Records *record.Records
	// Path is where the source is, if not where it is recorded.
	Path    string
	Options Options

	opened  bool
	service *Service
}

// Files returns the files to run from. Where the source has moved on or gone, the
// stored copy still serves.
func (m *Mender) Files(call *record.Call) *bundle.Bundle {
	stored := call.Spec.Files(call.Name)
	if !m.opened {
		m.opened = true
		if reading, err := readingOf(m.Records.LastRevision()); err == nil {
			m.service, _ = Open(Source{Path: cmp.Or(m.Path, m.Records.Deployment.Path), ProfilePaths: reading.ProfilePaths, Offline: true}, false, m.Options)
		}
		if m.service != nil {
			m.service.earlier = stored
			m.service.require(false)
		}
	}
	if m.service == nil {
		return stored
	}
	node := &topology.Node{Entity: topology.Entity{Operations: map[string]*topology.Operation{call.Name: call.Operation}}}
	recorder := bundle.Record(m.service.source)
	if recorder.Find([]*topology.Node{node}, true).HasErrors() {
		return stored
	}
	mended, problems := recorder.Capture()
	if problems.HasErrors() {
		return stored
	}
	return mended.Mending(stored)
}

// Close closes the source, if it was opened.
func (m *Mender) Close() { m.service.Close() }
