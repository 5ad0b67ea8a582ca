package run

import (
	"cmp"

	"opera/executor"
	"opera/workflow/record"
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

// passwordsFor returns the vault passwords that a playbook may need.
func (l *loop) passwordsFor(call *record.Call) []executor.VaultPassword {
	if call.Kind != string(executor.Playbook) {
		return nil
	}
	if l.vaults == nil {
		l.vaults, l.passwords = &source.Vaults{Records: l.Records, Service: l.Service, Path: l.lender().Path}, map[int][]executor.VaultPassword{}
	}
	revision := call.Revision()
	passwords, isKnown := l.passwords[revision]
	if !isKnown {
		passwords, _ = l.vaults.Passwords(revision) // describeFailure tells of those that are missed
		l.passwords[revision] = passwords
		for _, password := range passwords {
			l.Records.Secrets.Learn("", true, password.Text)
		}
	}
	return passwords
}
