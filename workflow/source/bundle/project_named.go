package bundle

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"opera/internal/ansiblecfg"
	"opera/internal/diag"
	"opera/parser/csar"
	"opera/topology"
)

// A repository may hold far more than Ansible reads: a virtualenv, logs, opera's own
// state. So beside the usual folders, a bundle takes only what some file names.

// maxNaming is the size above which a file is not searched for paths.
const maxNaming = 1 << 20

// otherPluginFolders are found beside a playbook, as the usualFolders are.
var otherPluginFolders = []string{"callback_plugins", "vars_plugins", "connection_plugins", "become_plugins", "strategy_plugins"}

// A naming is the search for the paths that a project's files name.
type naming struct {
	*Recorder
	// homes are the folders from which a relative path may start, beside that of its file.
	homes []string
	// homeFiles are those that lie in the homes themselves.
	homeFiles []string
	named     map[string]bool
	tried     map[string]bool
	pending   []csar.Entry
}

func (r *Recorder) findNamed(plays []*topology.Operation, problems *diag.List) {
	n := &naming{Recorder: r, named: map[string]bool{}, tried: map[string]bool{}}
	n.addHome(".")
	for _, folder := range slices.Concat(r.Project.RolesPath, r.inventoryFiles) {
		n.pending = append(n.pending, r.Offer(folder)...)
	}
	roles := map[[2]string]bool{}
	for _, operation := range plays {
		if play := operation.Play; play.Role == "" {
			n.addHome(path.Dir(operation.Primary.Location))
			n.take(operation.Primary.Location)
		} else if part := [2]string{play.Role, play.Tasks}; !roles[part] {
			roles[part] = true
			n.findRole(operation, problems)
		}
		for _, input := range operation.Inputs {
			input.Walk(func(part topology.Expr) { eachString(part.Value, func(text string) { n.search(text, ".") }) })
		}
	}
	for scanned := map[string]bool{}; len(n.pending) > 0; n.pending = n.pending[1:] {
		entry := n.pending[0]
		if scanned[entry.Location] || entry.Mode.IsDir() || entry.Size > maxNaming || !mayName(entry.Location) {
			continue
		}
		scanned[entry.Location] = true
		if text, _ := r.text(entry.Location); isYAML(entry.Location) || strings.Contains(text, "{{") || isWithin(entry.Location, r.inventoryFiles...) {
			n.search(text, path.Dir(entry.Location))
			n.followReferences(entry.Location)
		}
	}
	r.Project.Named = slices.Sorted(maps.Keys(n.named))
}

// mayName is false for what Ansible does not evaluate, or what stands on its own.
func mayName(location string) bool {
	return path.Ext(location) != ".md" && !slices.ContainsFunc(strings.Split(location, "/"), func(part string) bool {
		return part == "ansible_collections" || part == "molecule" || part == ".github"
	})
}

func (n *naming) addHome(folder string) {
	if !slices.Contains(n.homes, folder) {
		n.homes, n.homeFiles = append(n.homes, folder), append(n.homeFiles, n.filesIn(folder)...)
		for _, usual := range slices.Concat(usualFolders, otherPluginFolders) {
			n.take(path.Join(folder, usual))
		}
	}
}

// take adds what lies at a location, unless that is the root or outside it.
func (n *naming) take(location string) {
	if n.tried[location] || location == "." || !filepath.IsLocal(location) || slices.Contains(n.Project.Private, location) {
		return
	}
	n.tried[location] = true
	entries, _ := n.ListAll(location) // most do not exist
	if len(entries) == 0 || slices.ContainsFunc(entries, isNoSource) {
		return
	}
	n.named[location], n.pending = true, append(n.pending, n.Offer(location)...)
}

// isNoSource tells a virtualenv or a deployment's state, which a word may name by chance.
func isNoSource(entry csar.Entry) bool {
	name := path.Base(entry.Location)
	return name == "pyvenv.cfg" || name == "state.db"
}

var (
	commentPattern = pattern(`(?m)^[ \t]*#[^{\n]*$`)
	// wordPathPattern matches a name without a dot or a slash, where one is sure to be a file's.
	wordPathPattern = pattern(`(?:(?:\b|_)(?:src|file|dir|script|path|folder)[:=] *['"]?|(?:file|template|fileglob|filetree|password)['"] *, *['"])([\w-]+)`)
	// readingPattern matches the lines in which any word may be a file's name.
	readingPattern = pattern(`(?m)(?:\b(?:command|shell|cmd|local_action|src|with_\w+)[:=]|\b(?:lookup|query|q)\().*`)
	// looseNamePattern matches a file's name with a wildcard or Jinja in it, and no folder of its own before it.
	looseNamePattern = pattern(`(?m)(?:^|[\s'"=]|(?:\}\}|['"]|\.)/)([\w.-]*(?:(?:\{\{[^{}\n]*\}\}|\*)[\w.-]*)+\.\w+)`)
	loosePartPattern = pattern(`\{\{.*?\}\}`)
)

// search takes the paths that occur in a text. Of one that is computed, that is the folder which it lies in.
func (n *naming) search(text, here string) {
	try := func(name string) {
		for _, start := range append([]string{here}, n.homes...) {
			n.take(path.Join(start, name))
		}
	}
	text = commentPattern().ReplaceAllString(text, "")
	seen := map[string]bool{}
	eachToken(text, "./-+@*}", func(token string) {
		if seen[token] || !strings.ContainsAny(token, "./") {
			return
		}
		seen[token] = true
		if at := strings.LastIndex(token, "}/"); at >= 0 { // "{{ playbook_dir }}/x"
			token = token[at+len("}/"):]
		}
		if fixed, _, isPattern := strings.Cut(token, "*"); isPattern {
			token, _ = path.Split(fixed)
		}
		if token = strings.TrimRight(token, ".}"); strings.Trim(token, "./") != "" && !strings.Contains(token, "}") {
			try(strings.TrimPrefix(token, "/")) // it may be joined on: playbook_dir + '/x'
		}
	})
	isInRole := isWithin(here, n.roleFolders()...)
	for line := range strings.Lines(text) {
		if containsAny(line, "src", "file", "dir", "script", "path", "folder", "template", "password") {
			for _, match := range wordPathPattern().FindAllStringSubmatch(line, -1) {
				try(match[1])
			}
		}
		n.searchHomes(line, isInRole)
	}
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// searchHomes takes the files beside a playbook, or at the root, that a line may mean by a word or by a loose name.
// A role means its own files by a loose name, unless it says where to start.
func (n *naming) searchHomes(line string, isInRole bool) {
	var reading string
	if containsAny(line, "command", "shell", "cmd", "local_action", "src", "with_", "(") {
		reading = readingPattern().FindString(line)
	}
	var names []string
	eachToken(reading, "./-", func(word string) { names = append(names, word) })
	if containsAny(line, "{{", "*") && (!isInRole || strings.Contains(line, "_dir")) && (reading != "" || containsAny(line, ".yml", ".yaml", ".json")) {
		for _, match := range looseNamePattern().FindAllStringSubmatch(line, -1) {
			names = append(names, loosePartPattern().ReplaceAllString(match[1], "*"))
		}
	}
	for _, name := range names {
		for _, file := range n.homeFiles {
			if matches, _ := path.Match(name, path.Base(file)); matches { // no name has a bracket
				n.take(file)
			}
		}
	}
}

// filesIn lists those that lie in a folder itself, and are not hidden.
func (n *naming) filesIn(folder string) (files []string) {
	var locations []string
	if source, isOnDisk := n.Source.(*csar.Source); isOnDisk && folder == "." {
		locations = source.Top() // the rest may be vast
	} else {
		entries, _ := n.List(folder) // it holds a playbook that has been read
		for _, entry := range entries {
			locations = append(locations, entry.Location)
		}
	}
	for _, location := range locations {
		if path.Dir(location) == folder && !strings.HasPrefix(path.Base(location), ".") {
			if content, err := n.open(location); err == nil {
				files = append(files, location)
				content.Close()
			}
		}
	}
	return files
}

// followReferences takes the roles that lie in no folder of roles, and what lies beside imported playbooks.
func (n *naming) followReferences(location string) {
	if !isYAML(location) {
		return
	}
	for _, ref := range n.referencesAt(location) {
		for _, home := range n.homes {
			for _, target := range ref.candidates(path.Dir(location), home) {
				switch {
				case ref.kind == toPlaybook && n.named[target]:
					n.addHome(path.Dir(target))
				case ref.kind == toRole && !isWithin(target, n.roleFolders()...) && n.holdsRole(target):
					n.take(target)
				}
			}
		}
	}
}

func (n *naming) roleFolders() []string {
	folders := slices.Concat(n.Project.RolesPath, n.Project.Roles)
	for _, home := range n.homes {
		folders = append(folders, path.Join(home, "roles"))
	}
	return folders
}

func (n *naming) holdsRole(location string) bool {
	return filepath.IsLocal(location) && (&survey{Recorder: n.Recorder, playbook: ansiblecfg.Name}).isRole(location)
}

// findRole looks for the role of an operation where Ansible will, and then in the libraries.
func (n *naming) findRole(operation *topology.Operation, problems *diag.List) {
	play, at := operation.Play, operation.Primary.At
	holds := func(location string) bool {
		for needed := range n.needed {
			if strings.HasPrefix(needed, location+"/") {
				return true
			}
		}
		return false
	}
	folders := slices.Concat([]string{"roles"}, n.Project.Roles, n.Project.RolesPath)
	var role string
	if i := slices.IndexFunc(folders, func(folder string) bool { return holds(folder + "/" + play.Role) }); i >= 0 {
		role = folders[i] + "/" + play.Role
	} else if role = path.Clean(play.Role); n.holdsRole(role) {
		n.take(role)
	} else if role = n.findInLibraries(play.Role); role == "" {
		switch {
		case strings.Count(play.Role, ".") >= 2: // a collection's
		case n.mayBeInstalled(play.Role):
			problems.Warnf(at, "the role %q is not in the source, so opera notices no change to it and cannot roll it back", play.Role).
				Hint("copy it into roles, or list it in requirements.yml")
		default:
			problems.Errorf(at, "the role %q is not in %s", play.Role, strings.Join(slices.Compact(folders), ", ")).
				Hint("put it there, name its folder as roles_path in ansible.cfg, or list it in requirements.yml").Suggest(play.Role, slices.Values(n.childrenOf(folders...)))
		}
		return
	}
	if play.Tasks != "" && !slices.ContainsFunc([]string{"", ".yml", ".yaml", ".json"}, func(extension string) bool {
		_, found := n.needed[role+"/tasks/"+path.Clean(play.Tasks)+extension]
		return found
	}) {
		problems.Errorf(at, "the role %q has no tasks/%s.yml", play.Role, strings.TrimSuffix(play.Tasks, ".yml")).
			Suggest(play.Tasks+".yml", slices.Values(n.childrenOf(role+"/tasks")))
	}
}

// childrenOf lists the names of what the bundle takes from some folders.
func (n *naming) childrenOf(folders ...string) (names []string) {
	for location := range n.needed {
		if slices.Contains(folders, csar.Dir(location)) {
			names = append(names, path.Base(location))
		}
	}
	slices.Sort(names)
	return names
}

// LibraryRoles returns the folders of roles that an imported file may bring: the one beside it, and the one at the top of its library.
func LibraryRoles(imported string) []string {
	if !csar.IsLibrary(imported) || csar.IsURL(imported) {
		return nil
	}
	return slices.Compact([]string{besideFile(imported, "roles"), besideFile(imported, "/roles")})
}

func (n *naming) findInLibraries(role string) string {
	for _, location := range n.Needed() {
		if n.needed[location].optional {
			continue
		}
		for _, folder := range LibraryRoles(location) {
			if entries, _ := n.List(folder + "/" + role); len(entries) > 0 {
				n.Offer(folder)
				n.Project.Roles = append(n.Project.Roles, folder)
				return folder + "/" + role
			}
		}
	}
	return ""
}

// mayBeInstalled reports whether Ansible may find a role on this machine, outside the source.
func (n *naming) mayBeInstalled(role string) bool {
	configured := n.Config().Roles()
	_, hasOwnConfig := os.LookupEnv("ANSIBLE_CONFIG")
	home, _ := os.UserHomeDir()
	if _, err := os.Stat(filepath.Join(home, ".ansible.cfg")); hasOwnConfig || err == nil && n.Config() == nil {
		return true
	}
	return slices.ContainsFunc(slices.Concat(filepath.SplitList(os.Getenv("ANSIBLE_ROLES_PATH")), configured, ansiblecfg.DefaultRoles, []string{"/"}), func(folder string) bool {
		if rest, inHome := strings.CutPrefix(folder, "~"); inHome {
			folder = home + rest
		}
		_, err := os.Stat(filepath.Join(os.ExpandEnv(folder), role, "tasks"))
		return err == nil || strings.HasPrefix(path.Clean(folder), "..")
	})
}
