package bundle

import (
	"path"
	"slices"
	"strings"

	"opera/executor"
	"opera/internal/value"
	"opera/state"
)

// Inputs returns, in order, the names among values that the operation uses. For a
// script those are the ones that it names. A zero Use stands for all staged files.
func (s *Stage) Inputs(use state.Use, values map[string]any) []string {
	if len(values) == 0 || s.kind == delivery {
		return nil
	}
	return slices.DeleteFunc(s.named(use, s.withInventory(values)), func(name string) bool {
		_, isGiven := values[name]
		return !isGiven
	})
}

// named is Inputs for values that hold all that may lead from one name to another.
func (s *Stage) named(use state.Use, values map[string]any) []string {
	v := s.judge(use)
	m := v.mentions()
	isNamed := s.namer(m)
	var names []string
	for name := range values {
		if isNamed(name) {
			names = append(names, name)
		}
	}
	if s.kind == playbook && len(names) < len(values) {
		names = followValues(names, values, m.anyVariable || v.outside() || startsOutside(m.references, values))
	}
	slices.Sort(names)
	return names
}

// Mentions reports whether a word occurs in any staged file, also as a key.
func (s *Stage) Mentions(word string) bool {
	return s.kind != delivery && s.judge(state.Use{}).mentions().hasWord(word)
}

// namer returns the test of whether the operation names an input.
func (s *Stage) namer(m *mentions) func(string) bool {
	if s.kind == module { // like a script it is passed all, and the one that it names tells what it acts on
		return func(name string) bool { return name == executor.IdentityInput }
	}
	if s.kind == playbook {
		// Ansible itself reads those that start with ansible_, and a name that is no word cannot be told.
		return func(name string) bool {
			return m.words[name] || m.anyName && m.hasWord(name) || strings.HasPrefix(name, "ansible_") || asWord(name) != name ||
				s.play.IsOwn() && strings.HasPrefix(name, playPrefix)
		}
	}
	return func(name string) bool { return m.words[asWord(name)] || m.words["_"+asWord(name)] || m.names[name] }
}

// asWord spells a name as a shell script gets it.
func asWord(name string) string {
	return strings.Map(func(r rune) rune {
		if isWordPart(r) {
			return r
		}
		return '_'
	}, name)
}

// followValues adds the names that occur in the values of those in use.
func followValues(names []string, values map[string]any, all bool) []string {
	used := make(map[string]bool, len(values))
	for _, name := range names {
		used[name] = true
	}
	add := func(name string) {
		if _, given := values[name]; given && !used[name] {
			used[name], names = true, append(names, name)
		}
	}
	for i := 0; i < len(names) && !all; i++ {
		eachString(values[names[i]], func(text string) {
			eachToken(text, "", add)
			all = all || strings.ContainsAny(text, "{/") && namesAnyVariable(text)
		})
	}
	for name := range values {
		if all {
			add(name)
		}
	}
	return names
}

// eachString yields the strings in a value, whatever marks they bear.
func eachString(v any, yield func(string)) {
	value.Any(v, func(part any) bool {
		if text, is := value.String(part); is {
			yield(text)
		}
		return false
	})
}

func isAbsolute(name string) bool { return path.IsAbs(name) || strings.HasPrefix(name, "~") }

// isOutside reports whether Ansible takes tasks or Jinja from outside the stage.
func (s *Stage) isOutside(r reference) bool {
	variable, rest := r.variable, r.rest
	if variable == playPrefix+"role" {
		variable, rest = "", s.play.Role
	}
	switch {
	case r.kind == toData:
		return false
	case variable == "" && isAbsolute(rest), variable == "lookup", variable == "ansible_env":
		return true
	case r.kind == toRole:
		name := path.Base(rest)
		if parts := strings.Split(name, "."); len(parts) == 3 && s.placedFiles(func(p *placed) bool {
			return p.Folder && strings.HasSuffix(p.Path, path.Join("ansible_collections", parts[0], parts[1]))
		}) != nil {
			return false
		}
		return s.placed["roles/"+rest] == nil &&
			!slices.ContainsFunc(s.placedFiles(func(p *placed) bool { return p.Folder && path.Base(p.Path) == name }),
				func(p *placed) bool { return s.roleOf(p.Path) == p.Path })
	case r.kind == toPlaybook && variable == "":
		return !isYAML(rest) // a collection's
	}
	// A folder that a variable stands for may be anywhere.
	return variable != "" && variable != "playbook_dir" && variable != "role_path" && strings.HasPrefix(rest, "/")
}

// startsOutside reports a reference that an input turns into an absolute path.
func startsOutside(references []reference, values map[string]any) (outside bool) {
	for _, r := range references {
		if r.kind != toData && r.variable != "" {
			eachString(values[r.variable], func(text string) { outside = outside || isAbsolute(text) })
		}
	}
	return outside
}
