package run

import (
	"slices"

	"opera/executor"
	"opera/workflow/record"
	"opera/workflow/source"
	"opera/workflow/source/vault"
)

// vaults holds what the playbooks of a run are given to open Ansible's.
type vaults struct {
	*source.Vaults
	// given holds that by the revision that runs and the one before it.
	given map[[2]int]executor.Project
}

// giveVaults gives a playbook the passwords that it may need. The hosts may still show what
// an earlier revision's vaults held, so it also gets those, to tell what must be masked.
func (l *loop) giveVaults(launched *launch, recorded *record.Record) {
	call := launched.attempt.Call
	if call.Kind != string(executor.Playbook) {
		return
	}
	if l.vaults.Vaults == nil {
		l.vaults = vaults{&source.Vaults{Records: l.Records, Service: l.Service, Path: l.lender().Path}, map[[2]int]executor.Project{}}
	}
	now, before := call.Revision(), l.Records.Deployment.Applied
	if recorded != nil && recorded.Revision != now {
		before = recorded.Revision
	}
	given, isKnown := l.vaults.given[[2]int{now, before}]
	if !isKnown {
		given.Vault, _ = l.vaults.Passwords(now) // describeFailure tells of those that are missed
		if before != 0 && before != now && l.Records.Revision(before) != nil {
			given.Superseded = source.Superseded(l.Records.Bundle(before), call.Spec.Files(call.Name))
		}
		if given.Superseded != nil {
			earlier, _ := l.vaults.Passwords(before)
			given.Vault = vault.Add(slices.Clip(given.Vault), earlier...)
		}
		for _, password := range given.Vault {
			l.Records.Secrets.Learn("", true, password.Text)
		}
		l.vaults.given[[2]int{now, before}] = given
	}
	launched.operation.Project.Vault, launched.operation.Project.Superseded = given.Vault, given.Superseded
}
