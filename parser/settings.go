package parser

import (
	"slices"
	"strings"

	"opera/internal/diag"
	"opera/parser/yamldoc"
)

// settingPrefix starts the keys of metadata that are addressed to opera.
const settingPrefix = "opera."

// The settings, by whose metadata opera reads them from.
const (
	typeSettings     = "repeatable reload"
	templateSettings = "reload moved_from"
	hostSettings     = "ssh_user ssh_port ssh_key_file ssh_jump_host worker_queue"
)

// settingsOf lists those that a node template of type t may have.
func settingsOf(t *Type) string {
	if t == nil || t.broken || t.Is(Compute) {
		return templateSettings + " " + hostSettings
	}
	return templateSettings
}

// checkSettings refuses a setting that opera would pass over: one that is not among
// those allowed in this place, or that has no plain value.
func (u *unit) checkSettings(metadata *yamldoc.Node, allowed string) {
	for key, entry := range metadata.Entries() {
		name, ours := strings.CutPrefix(key.Text, settingPrefix)
		if !ours || u.options.Standard {
			continue
		}
		const misplaced = "%q means nothing here"
		switch {
		case hasWord(allowed, name) && !entry.IsScalar():
			u.errorf(key.Position, "%q must be one value, not %s", key.Text, entry.Kind)
		case hasWord(allowed, name):
			if hasWord(typeSettings, name) && yamldoc.KindOf(strings.ToLower(entry.Text)) != yamldoc.Bool {
				u.errorf(entry.Position, "%s must be true or false, not %q", key.Text, entry.Text)
			}
		case hasWord(typeSettings, name):
			u.errorf(key.Position, misplaced, key.Text).Hint("move it to the metadata of a node type")
		case hasWord(templateSettings, name):
			u.errorf(key.Position, misplaced, key.Text).Hint("move it to the metadata of a node template")
		case hasWord(hostSettings, name):
			u.errorf(key.Position, misplaced, key.Text).Hint("move it to the metadata of a Compute's node template")
		default:
			known := slices.Compact(strings.Fields(typeSettings + " " + templateSettings + " " + hostSettings))
			meant := diag.Closest(name, slices.Values(known))
			problem := u.errorf(key.Position, "opera has no setting %q", key.Text)
			if problem.Hint("choose from: %s%s", settingPrefix, strings.Join(known, ", "+settingPrefix)); meant != "" {
				problem.Hint("did you mean %q?", settingPrefix+meant)
			}
		}
	}
}
