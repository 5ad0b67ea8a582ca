package bundle

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"opera/executor"
	"opera/internal/ansiblecfg"
	"opera/internal/value"
	"opera/topology"
)

const (
	// snapshotName and variablesName are sources of an inventory that a stage adds to a folder.
	snapshotName, variablesName = ".opera-inventory", ".opera-variables"
	// otherRoot is where the project lies for a playbook that is not the source's own.
	otherRoot = "../opera-project"
)

// rootFor returns the path of the project's root from an operation's working folder.
func rootFor(operation *topology.Operation) string {
	switch location := operation.Primary.Location; {
	case runsInPlace(operation):
		return "."
	case isLocal(location):
		return path.Clean(strings.Repeat("../", strings.Count(location, "/")))
	}
	return otherRoot
}

// placeProject adds the project to the files of a playbook.
func (s *Stage) placeProject(operation *topology.Operation) {
	project := s.bundle.Project()
	s.play, s.root = operation.Play, rootFor(operation)
	if s.play.Inventory != "" {
		s.placeInventory()
		defer s.removeDynamicSources()
	}
	if len(s.bundle.at(ansiblecfg.Name)) > 0 && slices.Contains(project.Configured, ansiblecfg.Name) {
		s.project.Config = path.Join(s.root, ansiblecfg.Name)
	}
	for _, location := range project.Configured {
		if needsRoles(operation) {
			s.placeAtRoot(location)
		} else { // no setting is meant to change what opera's own playbooks make
			s.placeUntracked(location)
		}
	}
	if needsRoles(operation) || s.inventory != nil {
		s.placeVariables()
	}
	if !needsRoles(operation) {
		return
	}
	for _, folder := range project.Collections {
		s.project.Collections = append(s.project.Collections, s.pathOf(folder))
		s.place(s.pathOf(folder), folder, reached)
	}
	roleFolders := slices.Concat(project.Roles, project.RolesPath)
	for _, location := range project.Named {
		switch {
		case !runsInPlace(operation), slices.Contains(roleFolders, location):
		case path.Base(location) == "roles":
			roleFolders = append(roleFolders, location)
		default:
			s.placeAtRoot(location)
		}
	}
	for _, folder := range project.Roles {
		s.project.Roles = append(s.project.Roles, s.pathOf(folder))
	}
	s.placeRoles(roleFolders)
}

// collectionPart returns the folder at the top of a collection that a location lies in, or "".
func collectionPart(location string) string {
	_, rest, _ := strings.Cut(location, "ansible_collections/")
	if parts := strings.SplitN(rest, "/", 4); len(parts) > 2 {
		return parts[2]
	}
	return ""
}

// isBallast reports the parts of a collection that no playbook reads, which are often most of its files.
func isBallast(location string) bool {
	return slices.Contains([]string{"tests", "docs", "changelogs", ".github", ".azure-pipelines"}, collectionPart(location))
}

// pathOf returns where a folder of the project is staged.
func (s *Stage) pathOf(location string) string {
	if isLocal(location) {
		return path.Join(s.root, location)
	}
	return path.Join(s.root, Made, "libraries", strconv.Itoa(slices.Index(s.bundle.Project().Roles, location)), "roles")
}

func (s *Stage) placeAtRoot(location string) { s.place(s.pathOf(location), location, reached) }

// placeUntracked stages files whose use is not told by their being read.
func (s *Stage) placeUntracked(location string) {
	s.placeAtRoot(location)
	for _, file := range s.bundle.at(location) {
		if p := s.placed[s.pathOf(file.Location)]; p != nil && p.location == file.Location && p.claim != listed {
			p.untracked = true
		}
	}
}

// placeEmpty stages a source with no hosts, which has Ansible read the variables beside it.
func (s *Stage) placeEmpty(staged string) string {
	s.placeOne(&placed{File: executor.File{Path: staged, Digest: noContent}, location: Made + variablesName, untracked: true})
	return staged
}

func (s *Stage) placeInventory() {
	s.inventory = s.bundle.Inventory(s.play.Inventory)
	for _, location := range s.inventory.locations() {
		s.placeUntracked(location)
	}
	for _, source := range s.inventory.Sources {
		s.project.Inventory = append(s.project.Inventory, s.pathOf(source))
	}
	for i, folder := range s.inventory.SnapshotFolders {
		staged := path.Join(s.root, folder, snapshotName)
		if s.project.Inventory = append(s.project.Inventory, staged); i > 0 {
			s.placeEmpty(staged)
			continue
		}
		if s.place(staged, SnapshotFile(s.play.Inventory), reached); s.placed[staged] != nil {
			s.placed[staged].untracked = true
		}
		if mixture := s.inventory.Mixture; mixture != nil {
			// The snapshot first gives the hosts their order, and then has the last word on values.
			for _, source := range mixture.Sources {
				s.project.Inventory = append(s.project.Inventory, s.pathOf(source))
			}
			s.project.Inventory = append(s.project.Inventory, staged)
		}
	}
}

// removeDynamicSources keeps Ansible from asking those that a file has named, in a folder that it reads.
func (s *Stage) removeDynamicSources() {
	if mixture := s.inventory.Mixture; mixture != nil {
		for _, location := range mixture.Dynamic {
			if isWithin(location, mixture.Sources...) {
				delete(s.placed, s.pathOf(location))
			}
		}
	}
}

// placeVariables gives the root's group_vars and host_vars to a playbook that lies elsewhere.
func (s *Stage) placeVariables() {
	for _, folder := range variableFolders {
		if s.root != "." && len(s.bundle.at(folder)) > 0 {
			s.placeAtRoot(folder)
			s.project.Variables = s.placeEmpty(path.Join(s.root, variablesName))
		}
	}
}

// placeRoles stages, of the roles in some folders, those whose names occur in what
// is staged. A role whose name is computed may be any.
func (s *Stage) placeRoles(folders []string) {
	left := map[string]string{} // the paths of the roles by their locations
	for _, folder := range folders {
		for _, file := range s.bundle.at(folder) {
			if name, _, _ := strings.Cut(below(folder, file.Location), "/"); name != "" {
				left[folder+"/"+name] = path.Join(s.pathOf(folder), name)
			}
		}
	}
	m, scanned := newMentions(), map[*placed]bool{}
	m.scan(s.play.Role, asScript)
	for found := len(left) > 0; found; {
		for _, p := range s.placed {
			if !p.Folder && !p.untracked && !p.isBuiltin() && !scanned[p] && mayName(p.location) && path.Base(p.Path) != ansiblecfg.Name {
				scanned[p] = true
				m.add(s.mentionsOf(p))
			}
		}
		isAny := slices.ContainsFunc(m.references, func(r reference) bool {
			return r.kind == toRole && (r.variable != "" || strings.Contains(r.rest, "{"))
		})
		found = false
		for _, location := range slices.Sorted(maps.Keys(left)) {
			if isAny || m.hasName(path.Base(location)) {
				s.place(left[location], location, reached)
				delete(left, location)
				found = true
			}
		}
	}
}

// The inputs by which a Role or a Playbook is told how to run. All that start alike count as used.
const (
	playPrefix = "opera_"
	// wholeVariables holds the variables where not even their names are known before the run.
	wholeVariables = playPrefix + "variables"
)

// Describe completes an operation on a host, which is known by name to an inventory, if at all.
func (s *Stage) Describe(operation *executor.Operation, host string) {
	operation.Project = s.project
	project := &operation.Project
	project.Root = s.root
	if whole, isGiven := operation.Inputs[wholeVariables].(map[string]any); isGiven && s.play.IsOwn() {
		operation.Inputs = maps.Clone(operation.Inputs)
		delete(operation.Inputs, wholeVariables)
		maps.Copy(operation.Inputs, whole)
	}
	if s.play.Whole {
		option := func(name string) string {
			var texts []string
			value.Any(operation.Inputs[playPrefix+name], func(part any) bool {
				if text, isScalar := value.Print(part); isScalar {
					texts = append(texts, text)
				}
				return false
			})
			return strings.Join(texts, ",")
		}
		project.Limit, project.Tags, project.SkipTags = option("limit"), option("tags"), option("skip_tags")
		project.Become = value.Equal(operation.Inputs[playPrefix+"become"], true)
	}
	if s.inventory == nil || host == "" {
		return
	}
	project.Limit, project.Facts = host+",", s.factsFor(host, operation.Inputs)
	if s.inventory.Variables[executor.LocalAddress] == nil { // then "hosts: all" does not mean it
		project.Limit += executor.LocalAddress
	}
}

// A Loan is a path of the project that is not stored, and where an operation wants it.
type Loan struct {
	// Location starts from the source's root, and may leave it.
	Location, Path string
	// Private says that it is a file of a key or password.
	Private bool
}

// Loans lists what a playbook needs from the source as that is when it runs.
func (s *Stage) Loans() (loans []Loan) {
	if s.kind != playbook {
		return nil
	}
	project := s.bundle.Project()
	for _, location := range project.Private {
		loans = append(loans, Loan{location, path.Join(s.root, location), true})
		if s.root != "." { // ssh starts from the working folder
			loans = append(loans, Loan{location, location, true})
		}
	}
	for _, location := range project.Linked {
		loans = append(loans, Loan{location, path.Join(s.root, location), false})
	}
	return loans
}
