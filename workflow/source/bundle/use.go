package bundle

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"opera/executor"
	"opera/state"
)

const (
	// shortDigest is how many hex digits of a file's digest a Use keeps.
	shortDigest = 16
	// workingFolder is that folder's key in a Use.
	workingFolder = "./"

	// These stand for what has no digest and mode.
	builtinStamp = "built-in"
	presentStamp = "present"
)

// stamp is what a Use keeps of a file. A new opera may bring mended playbooks,
// which is no change in the service.
func (p *placed) stamp() string {
	switch {
	case p.isBuiltin():
		return builtinStamp
	case p.Folder:
		return fmt.Sprintf("folder %o", p.Permissions())
	}
	return fmt.Sprintf("%s %o", p.Digest[:shortDigest], p.Permissions())
}

// Observed returns what a run used, together with what an earlier run in place
// did. Where read is nil, all that is staged counts.
func (s *Stage) Observed(read *executor.Reads, earlier state.Use) state.Use {
	if s.kind == delivery {
		return s.delivered(read, earlier)
	}
	seen := map[string]bool{}
	if read != nil {
		for _, name := range read.Paths {
			seen[name] = true
		}
	}
	use := state.Use{Files: map[string]string{}, Modeless: s.modeless}
	if read == nil || seen["."] || earlier.Files[workingFolder] != "" {
		use.Files[workingFolder] = presentStamp
	}
	for name, p := range s.placed {
		if !p.untracked && (read == nil || seen[name] || p.claim == listed || earlier.Files[p.key] != "") {
			use.Files[p.key] = p.stamp()
		}
	}
	s.addIncluded(use, func(p *placed) bool { return read == nil || seen[p.Path] || earlier.Files[p.key] != "" })
	s.addUnseen(use)
	use.Near = s.judge(use).near()
	return use
}

// addIncluded adds the files of an inventory's variables, if the playbook also reads some as plain files.
func (s *Stage) addIncluded(use state.Use, wasRead func(*placed) bool) {
	if s.inventory == nil || !slices.ContainsFunc(s.judge(use).mentions().references, func(r reference) bool {
		return strings.Contains(r.rest, "group_vars") || strings.Contains(r.rest, "host_vars")
	}) {
		return
	}
	for _, p := range s.placed {
		if p.untracked && !p.Folder && wasRead(p) && isWithin(p.location, s.inventory.VariableFolders...) {
			use.Files[p.key] = p.stamp()
		}
	}
}

// addUnseen adds the files that can be used without a trace in the working folder.
func (s *Stage) addUnseen(use state.Use) {
	v := s.judge(use)
	for _, key := range v.near() {
		if p := s.placed[key]; p != nil && p.Size == 0 { // a copy need not read an empty file
			use.Files[key] = p.stamp()
		}
	}
	for _, file := range s.onHost { // what a create unpacks from there is the artifact
		p, m := s.placed[file.staged], v.mentions()
		if p != nil && !p.Folder && (m.hasName(path.Base(file.deployPath)) || slices.ContainsFunc(file.inputs, s.namer(m))) {
			use.Files[p.key] = p.stamp()
		}
	}
}

// A FileChange is one way in which a stage differs from a Use.
type FileChange struct {
	// Location is in the source, or on the host for a file that is no longer delivered.
	Location string
	// Old and New stand for content and mode, and are empty where the file is absent.
	Old, New string
	// IsVariable says that Location names a variable of the inventory, and that Old and New are JSON.
	IsVariable bool
}

// Changes says how the stage differs from what was used, in order of location.
// A zero Use differs in all that is staged. The caller must not alter the list.
func (s *Stage) Changes(use state.Use) []FileChange {
	if s.kind == delivery {
		return s.judge(use).changes(func() []FileChange { return s.deliveryChanges(use) })
	}
	if use.IsZero() {
		return s.compare(use, s.Observed(nil, use).Files)
	}
	return s.judge(use).changes(func() []FileChange { return s.operationChanges(use) })
}

func (s *Stage) operationChanges(use state.Use) []FileChange {
	now := map[string]string{}
	for _, p := range s.placed {
		if p.claim == listed || use.Files[p.key] != "" {
			now[p.key] = p.stamp()
		}
	}
	changes := s.compare(use, now)
	// An edited file may name files that were there before, which are then no news.
	if slices.ContainsFunc(changes, func(c FileChange) bool { return c.Old != "" && c.New != "" }) {
		return changes
	}
	old := state.Use{Files: maps.Clone(use.Files), Modeless: use.Modeless}
	for _, key := range use.Near {
		if old.Files[key] = presentStamp; s.withKey(key) != nil {
			now[key] = presentStamp
		}
	}
	for _, key := range s.judge(use).near() {
		now[key] = cmp.Or(now[key], s.withKey(key).stamp())
	}
	return s.compare(old, now)
}

// withKey returns the file that has a key in a Use, or nil.
func (s *Stage) withKey(key string) *placed {
	if s.kind == delivery {
		return s.byHostPath[key]
	}
	if p := s.placed[cmp.Or(strings.TrimSuffix(key, "/"), s.Primary)]; p != nil && p.key == key {
		return p
	}
	return nil
}

// compare holds the stamps of a Use against the present ones.
func (s *Stage) compare(use state.Use, now map[string]string) (changes []FileChange) {
	both := maps.Clone(now)
	maps.Copy(both, use.Files)
	delete(both, workingFolder)
	for key := range both {
		change, p := FileChange{Old: use.Files[key], New: now[key]}, s.withKey(key)
		isBuiltin := cmp.Or(change.Old, builtinStamp) == builtinStamp && cmp.Or(change.New, builtinStamp) == builtinStamp
		if change.Old == change.New || isBuiltin || (use.Modeless || s.modeless) && isUnknowable(key, p, change) {
			continue
		}
		if p != nil {
			change.Location = p.location
		} else {
			name, _, _ := strings.Cut(key, loneFile)
			change.Location = s.Location(strings.TrimSuffix(name, "/"))
		}
		changes = append(changes, change)
	}
	slices.SortFunc(changes, func(a, b FileChange) int {
		return cmp.Or(strings.Compare(a.Location, b.Location), strings.Compare(a.Old, b.Old), strings.Compare(a.New, b.New))
	})
	return slices.Compact(changes)
}

// isUnknowable reports a difference in what format 1 did not store: empty folders,
// the files that a playbook reaches, and all of a mode but whether it is executable.
func isUnknowable(key string, p *placed, change FileChange) bool {
	switch {
	case change.Old == "":
		return p.claim == reached || p.Folder && !p.holdsFile
	case strings.HasSuffix(key, "/"):
		return true
	}
	oldDigest, oldMode, _ := strings.Cut(change.Old, " ")
	newDigest, newMode, _ := strings.Cut(change.New, " ")
	return oldDigest == newDigest && strings.ContainsAny(oldMode, "1357") == strings.ContainsAny(newMode, "1357")
}
