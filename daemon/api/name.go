package api

import (
	"strings"

	"opera/internal/diag"
)

const maxNameLength = 63

// CheckName refuses what cannot name a deployment or token. Names become folder
// names, so they have no capitals, which some file systems do not tell apart.
func CheckName(name string) error {
	const starters = "abcdefghijklmnopqrstuvwxyz0123456789"
	if name == "" || len(name) > maxNameLength || !strings.Contains(starters, name[:1]) || strings.Trim(name, starters+"._-") != "" {
		return diag.Errorf(diag.Invalid, "%.80q is not a valid name; use up to %d lower-case letters, digits and . _ -, starting with a letter or digit",
			name, maxNameLength)
	}
	return nil
}
