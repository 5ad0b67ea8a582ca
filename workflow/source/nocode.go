package source

import "opera/internal/diag"

// NoCode says that a service is to be read without starting anything that it or its
// inputs name or configure: an inventory script or plugin, a vault password script,
// a !command, ansible-galaxy, tofu. Its ansible.cfg counts as code, since that can
// name plugins. Nor are this machine's other files or its environment read for it.
// It is for the plans of someone who may not run code here.
//
// Whatever would run something does without it if what is deployed can stand in,
// and then calls Service.Skip. Otherwise it fails with Forbid's error.
type NoCode bool

// Forbid returns the refusal of what, such as "the inventory script hosts.py", or nil if code may run.
func (n NoCode) Forbid(what string) error {
	if !n {
		return nil
	}
	return diag.Errorf(diag.Refused, "this plan runs no code, and cannot be made without %s", what).Advise("have an admin make the plan")
}

// Skip warns that a plan does without what, and says what it goes by instead, such as "the deployed hosts".
func (s *Service) Skip(at diag.Position, what, instead string) {
	s.Problems.Warnf(at, "this plan runs no code, so %s is left out", what).Hint("it goes by %s", instead)
}
