package bundle

import (
	"path"
	"slices"
	"strings"

	"opera/parser/csar"
	"opera/parser/yamldoc"
)

// A survey gathers what a playbook may need of the source around it: the usual
// folders, and the roles and files that it names by a relative path. That decides
// only what is staged. Whatever it overlooks makes the playbook fail.
type survey struct {
	*Recorder
	playbook string
	// seen holds the paths, from the playbook's folder, that have been tried.
	seen    map[string]bool
	reaches []string
}

func (r *Recorder) survey(playbook string) {
	if _, done := r.reaches[playbook]; done || csar.IsURL(playbook) {
		return
	}
	s := &survey{Recorder: r, playbook: playbook, seen: map[string]bool{}}
	folder := csar.Dir(playbook)
	if _, done := r.beside[folder]; !done {
		r.beside[folder] = nil
		for _, usual := range usualFolders {
			r.beside[folder] = append(r.beside[folder], s.offer(usual)...)
		}
	}
	s.follow(path.Base(playbook), ".")
	s.followTasks(r.beside[folder], ".", ".")
	slices.Sort(s.reaches)
	r.reaches[playbook] = s.reaches
}

// offer takes what lies at a path into the bundle, and returns it.
func (s *survey) offer(relative string) []csar.Entry {
	location := besideFile(s.playbook, relative)
	if location == "" {
		return nil
	}
	return s.Offer(location)
}

// reach stages a path that is not in the usual folders. home is the folder of the
// playbook that is being run there.
func (s *survey) reach(relative, home string) (found bool) {
	top, _, _ := strings.Cut(relative, "/")
	if name := path.Base(relative); name == "." || name == ".." || s.seen[relative] || slices.Contains(usualFolders, top) {
		return false
	}
	s.seen[relative] = true
	entries := s.offer(relative)
	if len(entries) > 0 {
		s.reaches = append(s.reaches, relative)
		s.followTasks(entries, relative, home)
	}
	return len(entries) > 0
}

var tasksPattern = pattern(`(^|/)(tasks|handlers|meta)/.*\.ya?ml$`)

// followTasks follows the files of tasks among the entries of the folder at a path.
func (s *survey) followTasks(entries []csar.Entry, relative, home string) {
	folder := besideFile(s.playbook, relative)
	for _, entry := range entries {
		if file := path.Join(relative, below(folder, entry.Location)); !entry.Mode.IsDir() && tasksPattern().MatchString(file) {
			s.follow(file, home)
		}
	}
}

// follow stages what a YAML file refers to.
func (s *survey) follow(file, home string) {
	for _, ref := range s.referencesAt(besideFile(s.playbook, file)) {
		for _, target := range ref.candidates(path.Dir(file), home) {
			if ref.kind != toRole {
				s.followOne(ref.kind, target, home)
			} else if s.isRole(target) {
				s.reach(target, home)
				break // a folder of the same name further on may be something else
			}
		}
	}
}

func (s *survey) followOne(kind referenceKind, target, home string) {
	switch {
	case !s.reach(target, home):
	case kind == toPlaybook:
		home = path.Dir(target)
		for _, usual := range usualFolders {
			s.reach(path.Join(home, usual), home)
		}
		s.follow(target, home)
	case kind == toYAML:
		s.follow(target, home)
	}
}

func (s *survey) isRole(relative string) bool {
	return slices.ContainsFunc([]string{"tasks", "meta", "defaults", "vars", "handlers"}, func(part string) bool {
		location := besideFile(s.playbook, path.Join(relative, part))
		if location == "" {
			return false
		}
		entries, _ := s.List(location) // most do not exist
		return slices.ContainsFunc(entries, func(entry csar.Entry) bool { return isYAML(entry.Location) })
	})
}

func isYAML(name string) bool {
	return strings.HasSuffix(name, ".yml") || strings.HasSuffix(name, ".yaml")
}

func (r *Recorder) referencesAt(location string) []reference {
	if found, done := r.references[location]; done {
		return found
	}
	r.references[location] = nil
	if content, err := r.Source.Open(location); err == nil { // capturing it reports the error
		defer content.Close()
		text, _ := yamldoc.ReadText(content)
		r.references[location] = referencesIn(text)
	}
	return r.references[location]
}

// candidates returns the paths that a reference may mean in a file of the folder
// here. For a computed name that is the folder which it lies in.
func (r reference) candidates(here, home string) (paths []string) {
	starts := []string{here, home}
	variable, rest := r.variable, r.rest
	switch {
	case variable == "playbook_dir":
		starts = []string{home}
	case variable == "role_path":
		starts = []string{path.Join(here, "..")}
	case variable != "", path.IsAbs(rest):
		return nil
	case r.kind == toRole:
		starts = []string{path.Join(home, "roles"), home}
		if name := path.Base(here); (name == "meta" || name == "tasks") && path.Dir(here) != home {
			starts = slices.Insert(starts, 1, path.Join(here, "../..")) // beside the role that names it
		}
	}
	if fixed, _, computed := strings.Cut(rest, "{"); computed {
		if rest, _ = path.Split(fixed); strings.Trim(rest, "./") == "" {
			return nil
		}
	}
	for _, start := range starts {
		// The data beside a playbook is staged by listing it, which cannot put it above.
		if target := path.Join(start, rest); r.kind < toTemplate || strings.HasPrefix(target, "../") {
			paths = append(paths, target)
		}
	}
	return paths
}
