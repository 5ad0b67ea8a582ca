package bundle

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"opera/internal/ansiblecfg"
	"opera/internal/diag"
	"opera/parser/csar"
	"opera/parser/yamldoc"
	"opera/state"
	"opera/topology"
)

// Made starts the locations of the files that opera adds to a bundle. No source has any there.
const Made = ".opera/"

const projectFile = Made + "project.json"

// variableFolders are those that Ansible reads beside an inventory or a playbook.
var variableFolders = []string{"group_vars", "host_vars"}

// A Project says which files make the source's root an Ansible project. A bundle
// stores it, so that each revision is staged in its own way.
type Project struct {
	// Roles and Collections are folders that the ansible.cfg does not name, such as
	// those of a library. Whoever adds one sees that its files are in the bundle.
	Roles       []string `json:"roles,omitempty"`
	Collections []string `json:"collections,omitempty"`

	// RolesPath holds the folders of the ansible.cfg's roles_path, and Configured the
	// others that it names, with the file itself.
	RolesPath  []string `json:"roles_path,omitempty"`
	Configured []string `json:"configured,omitempty"`
	// Named holds what else a role, or a playbook that runs where it lies, may need.
	Named []string `json:"named,omitempty"`
	// Private holds the files of keys and passwords, and Linked the paths that the
	// ansible.cfg names outside the source, or writes to. Neither kind is stored.
	Private []string `json:"private,omitempty"`
	Linked  []string `json:"linked,omitempty"`
}

// Config reads the project's ansible.cfg. It is nil if there is none.
func (r *Recorder) Config() ansiblecfg.Config {
	if !r.readConfig {
		r.readConfig = true
		if text, found := r.text(ansiblecfg.Name); found {
			r.config = ansiblecfg.Parse(text)
		}
	}
	return r.config
}

func (r *Recorder) text(location string) (text string, found bool) {
	content, err := r.open(location)
	if err != nil {
		return "", false
	}
	defer content.Close()
	text, _ = yamldoc.ReadText(content)
	return text, true
}

// Offer takes what lies at a location into the bundle, if anything does, and returns it.
func (r *Recorder) Offer(location string) []csar.Entry {
	entries, _ := r.ListAll(location) // most do not exist
	for _, entry := range entries {
		known, isKnown := r.needed[entry.Location]
		r.needed[entry.Location] = need{mode: entry.Mode, optional: !isKnown || known.optional, at: known.at}
	}
	return entries
}

// Add takes a file that is not the source's into the bundle. Its location starts with Made.
func (r *Recorder) Add(entry csar.Entry, open func() (io.ReadCloser, error)) {
	r.needed[entry.Location], r.added[entry.Location] = need{mode: entry.Mode}, open
}

// AddJSON is Add for data of opera's own.
func (r *Recorder) AddJSON(location string, data any) {
	text, _ := json.Marshal(data) // it holds nothing that JSON cannot
	r.Add(csar.Entry{Location: location}, func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(string(text))), nil })
}

// open reads a file without noting it.
func (r *Recorder) open(location string) (io.ReadCloser, error) {
	if open := r.added[location]; open != nil {
		return open()
	}
	return r.Source.Open(location)
}

// findProject gathers the project, for a service that has playbooks.
func (r *Recorder) findProject(nodes []*topology.Node, problems *diag.List) {
	var plays []*topology.Operation
	var hasPlaybooks, hasOwn bool
	for _, node := range nodes {
		for _, operation := range runnable(node) {
			hasPlaybooks = hasPlaybooks || operation.Kind == playbook
			hasOwn = hasOwn || operation.Kind == playbook && needsRoles(operation)
			if runsInPlace(operation) {
				plays = append(plays, operation)
			}
		}
	}
	if !hasPlaybooks {
		return
	}
	r.findConfigured(hasOwn, problems)
	if hasOwn {
		r.findRolesFromOutside()
	}
	for _, folder := range variableFolders {
		if hasOwn {
			r.Offer(folder)
		}
	}
	if plays != nil {
		r.findNamed(plays, problems)
	}
	for _, location := range slices.Concat(r.Project.Private, r.Project.Linked) {
		if r.needed[location].optional {
			delete(r.needed, location)
		}
	}
	if text, _ := json.Marshal(r.Project); string(text) != "{}" {
		r.AddJSON(projectFile, r.Project)
	}
}

// needsRoles is false for the playbooks that opera brings, but for a Role's.
func needsRoles(operation *topology.Operation) bool {
	return operation.Play.Role != "" || !strings.HasPrefix(operation.Primary.Location, csar.BuiltinRoot)
}

// runsInPlace reports whether an operation's working folder is the project's root.
func runsInPlace(operation *topology.Operation) bool {
	return operation.Play.Role != "" || operation.Play.Whole && isLocal(operation.Primary.Location)
}

func (r *Recorder) findConfigured(withRoles bool, problems *diag.List) {
	config, project := r.Config(), &r.Project
	if config == nil {
		return
	}
	take := func(into *[]string, paths ...string) {
		for _, named := range paths {
			switch location := path.Clean(named); {
			case !ansiblecfg.IsRelative(named), path.Base(location) == ".", path.Base(location) == "..":
			case strings.HasPrefix(location, "../"):
				project.Linked = append(project.Linked, location)
			case r.Offer(location) != nil:
				*into = append(*into, location)
			}
		}
	}
	take(&project.Configured, ansiblecfg.Name)
	take(&project.Configured, config.Plugins()...)
	for _, folder := range config.Collections() {
		take(&project.Configured, path.Join(strings.TrimSuffix(path.Clean(folder), "ansible_collections"), "ansible_collections"))
	}
	if withRoles {
		take(&project.RolesPath, config.Roles()...)
	}
	for _, location := range project.Linked {
		problems.Warnf(diag.Position{}, "%s names %s, which lies outside the source, so opera notices no change there and cannot roll it back", ansiblecfg.Name, location).
			Hint("move it into the source, or list it in requirements.yml")
	}
	if ansiblecfg.IsRelative(config.Log()) {
		project.Linked = append(project.Linked, path.Clean(config.Log()))
	}
	project.Private = append(project.Private, RelativePaths(config.Credentials())...)
	project.Private = slices.Compact(slices.Sorted(slices.Values(project.Private)))
}

// findRolesFromOutside takes the folders of roles that lie in the source, though they
// are named by a path that does not start there, which would lead past the stored copy.
func (r *Recorder) findRolesFromOutside() {
	source, isOnDisk := r.Source.(*csar.Source)
	if !isOnDisk {
		return
	}
	folders := filepath.SplitList(os.Getenv("ANSIBLE_ROLES_PATH"))
	if len(folders) == 0 {
		folders = slices.DeleteFunc(r.Config().Roles(), ansiblecfg.IsRelative)
	}
	root, _ := filepath.Abs(source.Root) // without a working folder, nothing lies in it
	for _, folder := range folders {
		folder, _ = filepath.Abs(folder)
		if inside, err := filepath.Rel(root, folder); err == nil && inside != "." && filepath.IsLocal(inside) && r.Offer(inside) != nil {
			r.Project.Roles = append(r.Project.Roles, inside)
		}
	}
}

// RelativePaths returns, cleaned, those that start from the project.
func RelativePaths(paths []string) (relative []string) {
	for _, named := range paths {
		if ansiblecfg.IsRelative(named) && !strings.Contains(named, "{") {
			relative = append(relative, path.Clean(named))
		}
	}
	return relative
}

// Project returns that of the bundle.
func (b *Bundle) Project() *Project {
	if b.project == nil {
		b.project = &Project{}
		b.readJSON(projectFile, b.project)
	}
	return b.project
}

// readJSON reports whether there is such a file. One that is damaged fails the operation that misses it.
func (b *Bundle) readJSON(location string, into any) bool {
	content, err := b.Open(location)
	if err != nil {
		return false
	}
	defer content.Close()
	return json.NewDecoder(content).Decode(into) == nil
}

// Mending is Over, but keeps base's project and inventories, which say where its hosts are.
func (b *Bundle) Mending(base *Bundle) *Bundle {
	kept := map[string]bool{}
	for _, file := range base.at(strings.TrimSuffix(Made, "/")) {
		kept[file.Location] = true
		if id, isInventory := strings.CutPrefix(file.Location, inventories); isInventory && path.Ext(id) == ".json" {
			inventory := base.Inventory(strings.TrimSuffix(id, ".json"))
			for _, source := range slices.Concat(inventory.Sources, cmp.Or(inventory.Mixture, &Mixture{}).Sources) {
				kept[source] = true
			}
		}
	}
	sources := slices.Collect(maps.Keys(kept))
	mended := New(slices.Clone(b.files), b.contents)
	mended.files = slices.DeleteFunc(mended.files, func(file state.File) bool {
		return kept[file.Location] || !strings.Contains(file.Location, "_vars/") && isWithin(file.Location, sources...)
	})
	return mended.Over(base)
}

// isWithin reports whether a location is, or lies in, one of some others.
func isWithin(location string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		rest, found := strings.CutPrefix(location, folder)
		return found && (rest == "" || rest[0] == '/')
	})
}
