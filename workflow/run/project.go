package run

import (
	"cmp"

	"opera/workflow/source"
)

// giveProject completes an operation with its Ansible project.
func (l *loop) giveProject(launched *launch) {
	call, project := launched.attempt.Call, &launched.operation.Project
	l.lender().Describe(&launched.operation, launched.stage, call.Operation)
	if call.Play.IsOwn() || project.Inventory != nil {
		project.Seed = l.Records.Deployment.Resolved.Hash([]byte("generated passwords")) // no value is encoded so
	}
}

// lender returns what gives the operations of this plan their Ansible project.
func (l *loop) lender() *source.Lender {
	if l.lent == nil {
		l.lent = &source.Lender{Path: cmp.Or(l.Service.Root(), l.Records.Deployment.Path), Run: l.nonce}
		if l.Mender != nil && l.Service.Root() == "" {
			l.lent.Path = cmp.Or(l.Mender.Path, l.lent.Path)
		}
	}
	return l.lent
}
