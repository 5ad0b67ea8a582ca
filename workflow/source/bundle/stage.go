package bundle

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"opera/executor"
	"opera/parser/csar"
	"opera/state"
	"opera/topology"
)

const (
	playbook = string(executor.Playbook)
	delivery = string(executor.Delivery)

	usualMode, usualFolderMode = 0o644, 0o755
)

// usualFolders come along if they lie beside a playbook.
var usualFolders = []string{
	"roles", "templates", "files", "vars", "tasks", "handlers", "group_vars", "host_vars", "collections",
	"library", "module_utils", "action_plugins", "filter_plugins", "lookup_plugins", "test_plugins",
}

// besideFile returns the location of a path that starts from a file's folder, or
// "" if the source can have none.
func besideFile(file, relative string) string {
	location, err := csar.Resolve(file, relative)
	if err != nil || csar.IsURL(file) || csar.IsURL(location) {
		return ""
	}
	return location
}

// A Stage is the content of an operation's working folder.
type Stage struct {
	Primary string
	// Files are in order of path, and include every folder.
	Files []executor.File

	bundle *Bundle
	kind   string
	placed map[string]*placed
	// modeless says that the files were stored without modes and empty folders.
	modeless bool
	// onHost lists the artifacts that the operation finds on its host.
	onHost []deliveredFile
	// targets holds the deploy_path of each folder of a delivery.
	targets []string
	// reaches holds each path on the host at which a delivery may put something.
	reaches map[string]bool
	// byHostPath holds a delivery's files by key.
	byHostPath map[string]*placed

	// root is the path of the project's root, and project what an executor is told of that.
	root      string
	project   executor.Project
	play      topology.Play
	inventory *Inventory
	// evaluable is a Use of all the files in which Ansible may meet Jinja, once that has been needed.
	evaluable state.Use

	verdicts map[string]*verdict
}

// placed is a file or folder in a Stage.
type placed struct {
	executor.File
	location string
	claim    claim
	// key stands for it in a state.Use.
	key string
	// holdsFile is set for a folder with a file somewhere below it.
	holdsFile bool
	// untracked is set for one that does not count as used for being read, such as an inventory.
	untracked bool
}

// A claim is why a file is staged.
type claim int

const (
	reached claim = iota
	// offered are the node's artifacts, and the usual folders beside a playbook.
	offered
	// listed are the primary, the dependencies and what is delivered.
	listed
)

// A deliveredFile is a staged artifact that has a deploy_path.
type deliveredFile struct {
	staged, deployPath string
	// inputs names those that hold deployPath.
	inputs []string
}

// Stage lays out an operation's files: the primary, the dependencies and the
// artifacts flat by base name, over what lies around a playbook.
func (b *Bundle) Stage(operation *topology.Operation, artifacts []topology.Artifact) *Stage {
	onHost := deliveredFiles(operation, artifacts)
	key := stageKey(operation, artifacts, onHost)
	if stage := b.stages[key]; stage != nil {
		return stage
	}
	s := &Stage{bundle: b, kind: operation.Kind, placed: map[string]*placed{}, onHost: onHost, verdicts: map[string]*verdict{}}
	switch operation.Kind {
	case delivery:
		s.placeDeliveries(artifacts)
	case module:
		s.placeModule(operation.Primary)
	default:
		s.placeOperation(operation, artifacts)
	}
	if operation.Kind == playbook {
		s.placeProject(operation)
	}
	for _, name := range slices.Sorted(maps.Keys(s.placed)) {
		s.Files = append(s.Files, s.placed[name].File)
	}
	b.stages[key] = s
	return s
}

func deliveredFiles(operation *topology.Operation, artifacts []topology.Artifact) (files []deliveredFile) {
	for _, artifact := range artifacts {
		if artifact.External || artifact.DeployPath == "" {
			continue
		}
		file := deliveredFile{staged: artifact.BaseName(), deployPath: path.Clean(artifact.DeployPath)}
		if strings.HasSuffix(artifact.DeployPath, "/") {
			file.deployPath = path.Join(file.deployPath, file.staged)
		}
		for name, input := range operation.Inputs {
			input.Walk(func(part topology.Expr) {
				eachString(part.Value, func(text string) {
					if text == artifact.DeployPath || strings.Contains(text, file.deployPath) {
						file.inputs = append(file.inputs, name)
					}
				})
			})
		}
		slices.Sort(file.inputs)
		files = append(files, file)
	}
	return files
}

func stageKey(operation *topology.Operation, artifacts []topology.Artifact, onHost []deliveredFile) string {
	parts := []string{operation.Kind, operation.Primary.Location, fmt.Sprint(operation.Play)}
	for _, dependency := range operation.Dependencies {
		parts = append(parts, dependency.Location, stagedName(dependency))
	}
	for _, artifact := range artifacts {
		parts = append(parts, "", artifact.Name, artifact.Location, stagedName(artifact.File), artifact.DeployPath)
	}
	for _, file := range onHost {
		parts = append(append(parts, ""), file.inputs...)
	}
	return strings.Join(parts, "\x00")
}

func stagedName(file topology.File) string {
	if file.Apart {
		return file.PathApart()
	}
	return file.BaseName()
}

// placeOperation goes from the strongest claim on a name to the weakest. Folders
// of one name are merged, but for those of two artifacts.
func (s *Stage) placeOperation(operation *topology.Operation, artifacts []topology.Artifact) {
	if s.Primary = operation.Primary.BaseName(); operation.Play.Whole && runsInPlace(operation) {
		s.Primary = operation.Primary.Location
	}
	s.place(s.Primary, operation.Primary.Location, listed)
	named := []topology.File{operation.Primary}
	for _, artifact := range slices.Backward(artifacts) {
		if artifact.External {
			continue
		}
		if named = append(named, artifact.File); s.placed[stagedName(artifact.File)] == nil {
			s.place(stagedName(artifact.File), artifact.Location, offered)
		}
	}
	for _, dependency := range slices.Backward(operation.Dependencies) {
		named = append(named, dependency)
		s.place(stagedName(dependency), dependency.Location, listed)
	}
	if i, found := s.bundle.search(operation.Primary.Location); found && operation.Kind == playbook && !runsInPlace(operation) {
		for _, folder := range usualFolders {
			location := besideFile(operation.Primary.Location, folder)
			if files := s.bundle.at(location); len(files) > 0 && (files[0].Folder || files[0].Location != location) {
				s.place(folder, location, offered)
			}
		}
		for _, relative := range s.bundle.files[i].Reaches {
			s.place(relative, besideFile(operation.Primary.Location, relative), reached)
		}
	}
	s.placeNamesakes(named, operation.Dependencies)
}

// placeNamesakes also puts the files that share a base name at their paths in the
// source or, where those are taken, apart.
func (s *Stage) placeNamesakes(files, dependencies []topology.File) {
	first, shared := map[string]string{}, map[string]bool{}
	for _, file := range files {
		name := stagedName(file)
		first[name] = cmp.Or(first[name], file.Location)
		shared[name] = shared[name] || first[name] != file.Location
	}
	for _, file := range files {
		name := stagedName(file)
		if !shared[name] || file.Location == s.Location(s.Primary) {
			continue
		}
		why := offered
		if slices.Contains(dependencies, file) {
			why = listed
		}
		if isLocal(file.Location) && s.placed[file.Location] == nil {
			s.place(file.Location, file.Location, why)
		}
		if s.Location(name) != file.Location && (s.placed[file.Location] == nil || s.Location(file.Location) != file.Location) {
			s.place(file.PathApart(), file.Location, why)
		}
	}
}

// place stages the file or folder at location, as far as its paths are free.
func (s *Stage) place(name, location string, why claim) {
	for _, file := range s.bundle.at(location) {
		if why != listed && isBallast(file.Location) {
			continue
		}
		s.modeless = s.modeless || file.Mode == 0
		staged := path.Join(name, below(location, file.Location))
		s.placeOne(&placed{
			File:     executor.File{Path: staged, Digest: file.Digest, Size: file.Size, Folder: file.Folder, Mode: file.Permissions()},
			location: file.Location, claim: why,
		})
	}
}

// placeOne adds the folders above a file too, and reports whether its path then
// holds a file of its kind.
func (s *Stage) placeOne(p *placed) bool {
	if name := path.Base(p.Path); name == "." || name == ".." {
		return true
	}
	if taken := s.placed[p.Path]; taken != nil {
		if taken.location == p.location || taken.Folder && p.Folder {
			taken.claim = max(taken.claim, p.claim)
		}
		return taken.Folder == p.Folder
	}
	parent := path.Dir(p.Path)
	if !s.placeOne(&placed{File: executor.File{Path: parent, Digest: noContent, Folder: true}, location: csar.Dir(p.location), claim: p.claim}) {
		return false
	}
	for ; !p.Folder && s.placed[parent] != nil; parent = path.Dir(parent) {
		s.placed[parent].holdsFile = true
	}
	switch {
	case s.kind == delivery:
	case p.Folder:
		p.key = p.Path + "/"
	case p.Path != s.Primary:
		p.key = p.Path
	}
	s.placed[p.Path] = p
	return true
}

// placedFiles returns, in order of path, those that keep accepts.
func (s *Stage) placedFiles(keep func(*placed) bool) (files []*placed) {
	for _, file := range s.Files {
		if p := s.placed[file.Path]; keep(p) {
			files = append(files, p)
		}
	}
	return files
}

func (p *placed) isBuiltin() bool { return strings.HasPrefix(p.location+"/", csar.BuiltinRoot) }

// below returns the path of a location within a folder.
func below(folder, location string) string {
	if path.Base(folder) == "." { // a root
		folder = strings.TrimSuffix(folder, ".")
	}
	return strings.TrimPrefix(strings.TrimPrefix(location, folder), "/")
}

// Location returns where a staged file lies in the source, or would lie.
func (s *Stage) Location(staged string) string {
	if file := s.placed[staged]; file != nil {
		return file.location
	}
	if parent := path.Dir(staged); parent != "." && parent != "/" && s.placed[parent] != nil {
		return strings.TrimPrefix(strings.TrimSuffix(s.placed[parent].location, "/.")+"/"+path.Base(staged), "./")
	}
	if rest, inProject := strings.CutPrefix(path.Clean(staged), s.root+"/"); inProject || s.root == "." {
		return rest
	}
	top, _, _ := strings.Cut(staged, "/")
	if primary := s.placed[s.Primary]; primary != nil && s.kind == playbook && (top == ".." || slices.Contains(usualFolders, top)) {
		return cmp.Or(besideFile(primary.location, staged), staged)
	}
	return staged
}
