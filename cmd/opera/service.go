package main

import (
	"cmp"
	"context"

	"opera/playbooks"
	"opera/workflow"
)

// A subject is the service that a command describes: a deployment, or else a template.
type subject struct {
	deployment deployment
	source     workflow.Source
	inputs     *workflow.Inputs
}

// findSubject returns the service that args name or, if they name none, the
// deployed one, or else the one in this folder.
func (a *app) findSubject(ctx context.Context, f *serviceFlags, args []string) (*subject, error) {
	if err := f.setSource(args, false); err != nil {
		return nil, err
	}
	inputs, err := f.inputs.readIfGiven()
	if err != nil {
		return nil, err
	}
	s := &subject{source: f.Source, inputs: inputs}
	if s.source.Path != "" {
		return s, nil
	}
	if a.server+a.name == "" && a.serverURL() != "" {
		// OPERA_SERVER alone names no deployment.
		s.source.Path = "."
		return s, nil
	}
	d, err := a.open()
	if err != nil {
		return nil, err
	}
	summary, err := d.Summary(ctx)
	if err != nil {
		return nil, err
	}
	s.source.Path = cmp.Or(summary.Path, ".")
	if live := summary.Status != "" && summary.Status != "undeployed"; live && inputs == nil || a.serverURL() != "" {
		s.deployment = d
	}
	return s, nil
}

// describe returns all the nodes in brief or, if node is not empty, that one in full.
func (s *subject) describe(ctx context.Context, node string) (*workflow.Service, error) {
	if s.deployment != nil {
		return s.deployment.Outlook(ctx, node)
	}
	return workflow.Describe(ctx, s.source, s.inputs, node, workflow.Options{Builtin: playbooks.FS, CompleteBuiltin: playbooks.Complete})
}
