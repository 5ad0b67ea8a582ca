package bundle

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"net/url"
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
)

// neighbourFolders lists where Ansible would look beside a playbook.
func neighbourFolders(playbook string) []string {
	if csar.IsURL(playbook) {
		return nil
	}
	folders := []string{
		"roles", "templates", "files", "vars", "tasks", "handlers", "group_vars", "host_vars", "collections",
		"library", "module_utils", "action_plugins", "filter_plugins", "lookup_plugins", "test_plugins",
	}
	beside, _ := path.Split(playbook)
	for i, folder := range folders {
		folders[i] = beside + folder
	}
	return folders
}

// A Stage is the content of an operation's working folder.
type Stage struct {
	Primary string
	// Files are in order of path.
	Files []executor.File

	bundle *Bundle
	kind   string
	digest string
	placed map[string]placed
	names  map[string]bool
	usages map[string]*Usage
	// delivered holds the staged name of each artifact by its path on the host.
	delivered map[string]string
}

// placed is a file in a Stage.
type placed struct {
	executor.File
	location string
	// listed says that the operation names the file as primary or dependency.
	listed bool
}

// Stage lays out an operation's files: the primary, the dependencies and the
// artifacts flat by base name, over the folders beside a playbook.
func (b *Bundle) Stage(operation *topology.Operation, artifacts []topology.Artifact) *Stage {
	key := stageKey(operation, artifacts)
	if stage := b.stages[key]; stage != nil {
		return stage
	}
	s := &Stage{bundle: b, kind: operation.Kind, placed: map[string]placed{}, usages: map[string]*Usage{}, delivered: map[string]string{}}
	if operation.Kind == delivery {
		s.placeDeliveries(artifacts)
	} else {
		s.placeOperation(operation, artifacts)
	}
	for _, name := range slices.Sorted(maps.Keys(s.placed)) {
		s.Files = append(s.Files, s.placed[name].File)
	}
	s.digest = digestOf(s.Files)
	b.stages[key] = s
	return s
}

func stageKey(operation *topology.Operation, artifacts []topology.Artifact) string {
	parts := []string{operation.Kind, operation.Primary.Location}
	for _, dependency := range operation.Dependencies {
		parts = append(parts, dependency.Location)
	}
	for _, artifact := range artifacts {
		parts = append(parts, "", artifact.Name, artifact.Location, artifact.DeployPath)
	}
	return strings.Join(parts, "\x00")
}

// placeOperation goes from the strongest claim on a name to the weakest.
func (s *Stage) placeOperation(operation *topology.Operation, artifacts []topology.Artifact) {
	s.Primary = baseName(operation.Primary.Location)
	isFolder := map[string]bool{}
	place := func(location string, listed bool) {
		name := baseName(location)
		for _, file := range s.bundle.at(location) {
			inFolder := file.Location != location
			if wasFolder, taken := isFolder[name]; taken && wasFolder != inFolder {
				return
			}
			isFolder[name] = inFolder
			s.place(path.Join(name, below(location, file)), file, listed, "")
		}
	}
	place(operation.Primary.Location, true)
	for _, artifact := range slices.Backward(artifacts) {
		if !artifact.External {
			place(artifact.Location, false)
		}
		if !artifact.External && artifact.DeployPath != "" {
			s.delivered[path.Clean(artifact.DeployPath)] = baseName(artifact.Location)
		}
	}
	for _, dependency := range slices.Backward(operation.Dependencies) {
		place(dependency.Location, true)
	}
	if operation.Kind == playbook {
		for _, folder := range neighbourFolders(operation.Primary.Location) {
			if _, isFile := s.bundle.search(folder); !isFile {
				place(folder, false)
			}
		}
	}
}

func (s *Stage) placeDeliveries(artifacts []topology.Artifact) {
	for _, artifact := range artifacts {
		if artifact.DeployPath == "" || artifact.External {
			continue
		}
		for _, file := range s.bundle.at(artifact.Location) {
			rest := below(artifact.Location, file)
			destination := path.Join(artifact.DeployPath, rest)
			if rest == "" && strings.HasSuffix(artifact.DeployPath, "/") {
				destination = path.Join(destination, baseName(file.Location))
			}
			s.place(path.Join(url.PathEscape(artifact.Name), baseName(artifact.Location), rest), file, true, destination)
		}
	}
}

func (s *Stage) place(name string, file state.File, listed bool, deployPath string) {
	p, taken := s.placed[name]
	if !taken {
		p.location = file.Location
		p.File = executor.File{Path: name, Digest: file.Digest, Size: file.Size, Executable: file.Executable, DeployPath: deployPath}
	}
	p.listed = p.listed || listed
	s.placed[name] = p
}

// below returns the path of a file within the folder at location.
func below(location string, file state.File) string {
	if location == "." {
		return file.Location
	}
	return strings.TrimPrefix(strings.TrimPrefix(file.Location, location), "/")
}

func baseName(location string) string {
	if csar.IsURL(location) {
		if address, err := url.Parse(location); err == nil {
			location = address.Path
		}
	}
	return path.Base(location)
}

// Location returns where a staged file lies in the source.
func (s *Stage) Location(staged string) string {
	if file, found := s.placed[staged]; found {
		return file.location
	}
	return staged
}

// Digest names all the files that a node's operations could be given. It is
// empty for a node that has none.
func (b *Bundle) Digest(node *topology.Node) string {
	operations := runnable(node)
	if len(operations) == 0 && len(node.Artifacts) == 0 {
		return ""
	}
	hash := sha256.New()
	for _, operation := range append(operations, &topology.Operation{Kind: delivery}) {
		hash.Write([]byte(b.Stage(operation, node.Artifacts).digest))
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// OwnDigest is like Digest, but leaves out the built-in playbooks. It is empty
// for a node that has none of those.
func (b *Bundle) OwnDigest(node *topology.Node) string {
	isBuiltin := func(location string) bool { return strings.HasPrefix(location, csar.BuiltinRoot) }
	operations := runnable(node)
	if !slices.ContainsFunc(operations, func(o *topology.Operation) bool { return isBuiltin(o.Primary.Location) }) {
		return ""
	}
	var own []executor.File
	for _, operation := range append(operations, &topology.Operation{Kind: delivery}) {
		stage := b.Stage(operation, node.Artifacts)
		for _, file := range stage.Files {
			if !isBuiltin(stage.Location(file.Path)) {
				own = append(own, file)
			}
		}
	}
	return digestOf(own)
}

// DigestAt names the content of a file or folder, wherever that lies.
func (b *Bundle) DigestAt(location string) string {
	var files []executor.File
	for _, file := range b.at(location) {
		files = append(files, executor.File{Path: below(location, file), Digest: file.Digest})
	}
	return digestOf(files)
}
