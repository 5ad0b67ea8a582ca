package run

import (
	"cmp"

	"opera/workflow/source"
)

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
