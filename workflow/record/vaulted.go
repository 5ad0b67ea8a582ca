package record

import (
	"slices"

	"opera/internal/value"
)

// LearnVaulted takes note of what an operation has read from one of Ansible's vaults, and reports whether any is new.
func (r *Records) LearnVaulted(secrets ...string) (learnt bool) {
	for _, secret := range secrets {
		r.vaulted.Learn("", true, secret)
		learnt = r.Secrets.Learn("", true, secret) || learnt
	}
	return learnt
}

// vaultedIn lists the parts of a result that show some of that. A later command opens no vault to find out.
func (r *Records) vaultedIn(result any) (parts []string) {
	value.Any(result, func(part any) bool {
		if text, isScalar := value.Print(part); isScalar && r.vaulted.Text(text) != text && !slices.Contains(parts, text) {
			parts = append(parts, text)
		}
		return false
	})
	slices.Sort(parts)
	return parts
}

// Revision is the one whose files the call runs from.
func (c *Call) Revision() int { return c.Spec.revisionOf(c.Name) }
