package bundle

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"opera/state"
)

// A verdict holds what has been worked out for one stage and one Use, which many
// instances of a template share.
type verdict struct {
	// mentions are those of the used files, as the stage now has them.
	mentions func() *mentions
	near     func() []string
	// outside reports a role or file from outside the stage, which may read any variable.
	outside func() bool

	compared bool
	changed  []FileChange
}

func (s *Stage) judge(use state.Use) *verdict {
	var key strings.Builder
	for _, name := range slices.Sorted(maps.Keys(use.Files)) {
		key.WriteString(name + "\x00" + use.Files[name] + "\x00")
	}
	if key.WriteString("\x00" + strings.Join(use.Near, "\x00")); use.Modeless {
		key.WriteString("\x00")
	}
	if v := s.verdicts[key.String()]; v != nil {
		return v
	}
	used := maps.Clone(use.Files)
	isUsed := func(p *placed) bool { return len(used) == 0 && !p.untracked || used[p.key] != "" }
	v := &verdict{}
	v.mentions = sync.OnceValue(func() *mentions {
		m := newMentions()
		for _, p := range s.placedFiles(func(p *placed) bool { return !p.Folder && (isUsed(p) || p.claim == listed) }) {
			m.add(s.mentionsOf(p))
		}
		return m
	})
	v.near = sync.OnceValue(func() []string { return s.near(used, v.mentions) })
	v.outside = sync.OnceValue(func() bool { return slices.ContainsFunc(v.mentions().references, s.isOutside) })
	s.verdicts[key.String()] = v
	return v
}

func (v *verdict) changes(compare func() []FileChange) []FileChange {
	if !v.compared {
		v.compared, v.changed = true, slices.Clip(compare())
	}
	return v.changed
}

// near lists the keys of the unused files whose mere presence may count: those in
// a folder that was listed or a role that was read, and those whose names occur.
func (s *Stage) near(used map[string]string, mentioned func() *mentions) (keys []string) {
	usedRoles, usedNames := map[string]bool{}, map[string]bool{}
	for _, p := range s.placed {
		if used[p.key] != "" && !p.Folder {
			usedRoles[s.roleOf(p.Path)], usedNames[path.Base(p.Path)] = true, true
		}
	}
	for _, p := range s.placedFiles(func(p *placed) bool { return used[p.key] == "" && !p.isBuiltin() && !p.untracked }) {
		name, role := path.Base(p.Path), s.roleOf(p.Path)
		var counts bool
		switch {
		case used[path.Dir(p.Path)+"/"] != "":
			counts = true
		case strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~"): // mostly an editor's
			counts = mentioned().hasName(name)
		case role != "" && usedRoles[role]:
			counts = !p.Folder || !p.holdsFile
		case role != "":
			counts = (role == p.Path || strings.HasPrefix(name, "main.")) && mentioned().hasName(path.Base(role))
		default:
			counts = usedNames[name] || s.mayBeMeant(p, mentioned())
		}
		if counts {
			keys = append(keys, p.key)
		}
	}
	slices.Sort(keys)
	return keys
}

// roleOf returns the path of the role that a staged path is or lies in, or "".
func (s *Stage) roleOf(staged string) string {
	for ; s.kind == playbook && s.placed[staged] != nil; staged = path.Dir(staged) {
		holds := func(name string) bool {
			return s.placed[staged+name+".yml"] != nil || s.placed[staged+name+".yaml"] != nil
		}
		if s.placed[staged].Folder && (path.Base(path.Dir(staged)) == "roles" || holds("/tasks/main") || holds("/meta/main")) {
			return staged
		}
	}
	return ""
}

// mayBeMeant reports whether a file outside any role is named, or is one that
// Ansible takes up unasked.
func (s *Stage) mayBeMeant(p *placed, m *mentions) bool {
	folder, name := path.Split(p.Path)
	extension := path.Ext(name)
	stem, parent := strings.TrimSuffix(name, extension), path.Base(folder)
	switch {
	case s.kind != playbook:
		return m.hasName(name) || extension == ".py" && m.words[stem]
	case p.Folder && slices.Contains(usualFolders, name):
		return m.anyFolder && name == "files" // the others' names occur anyway
	case p.Folder && parent != "group_vars" && parent != "host_vars":
		return m.hasName(name)
	case m.anyFile, name == "ansible.cfg", strings.HasSuffix(parent, "_plugins"):
		return true
	case parent == "group_vars" || parent == "host_vars":
		return m.hasName(name) || m.hasName(stem) || slices.Contains([]string{"all", "ungrouped", "opera", "localhost"}, stem)
	}
	return m.hasName(name) || parent == "library" && m.hasName(stem)
}
