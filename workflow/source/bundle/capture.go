package bundle

import (
	"cmp"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"opera/internal/ansiblecfg"
	"opera/internal/diag"
	"opera/parser/csar"
	"opera/state"
	"opera/topology"
)

// A Source is a *csar.Source or a *Bundle.
type Source interface {
	csar.Files
	// ListAll is List with the folders.
	ListAll(location string) ([]csar.Entry, error)
}

// A Recorder passes reads on to a source and notes what a bundle must hold.
type Recorder struct {
	Source
	// Project is completed by Find.
	Project Project

	mu     sync.Mutex
	needed map[string]need
	// folders says of each location that was looked for whether it is a folder.
	folders map[string]bool
	// beside holds what the usual folders beside a playbook hold, by its folder.
	beside map[string][]csar.Entry
	// reaches holds state.File.Reaches for each playbook that has been looked at.
	reaches map[string][]string
	// references holds those of each YAML file that has been looked at.
	references map[string][]reference
	verified   map[topology.Artifact]bool
	// added opens the files that are not the source's, and inventoryFiles holds the locations of the inventories.
	added          map[string]func() (io.ReadCloser, error)
	inventoryFiles []string
	config         ansiblecfg.Config
	readConfig     bool
}

// A need is a file for the bundle.
type need struct {
	mode fs.FileMode
	// optional files only lie beside a playbook, so may be unreadable.
	optional bool
	at       diag.Position
}

// Record starts to note what is read from source.
func Record(source Source) *Recorder {
	return &Recorder{
		Source: source, needed: map[string]need{}, folders: map[string]bool{},
		beside: map[string][]csar.Entry{}, reaches: map[string][]string{}, references: map[string][]reference{},
		verified: map[topology.Artifact]bool{}, added: map[string]func() (io.ReadCloser, error){},
	}
}

// Open implements csar.Files.
func (r *Recorder) Open(location string) (io.ReadCloser, error) {
	content, err := r.Source.Open(location)
	if err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.needed[location] = need{mode: r.needed[location].mode}
	}
	return content, err
}

// Find looks for the files that the nodes name. URLs are looked for only if
// fetch is set.
func (r *Recorder) Find(nodes []*topology.Node, fetch bool) diag.List {
	var problems diag.List
	find := func(file topology.File) {
		if fetch || !csar.IsURL(file.Location) {
			r.find(file, &problems)
		}
	}
	for _, node := range nodes {
		for _, operation := range runnable(node) {
			if operation.Kind == module {
				r.findModule(operation.Primary, &problems)
				continue
			}
			find(operation.Primary)
			if r.folders[operation.Primary.Location] {
				problems.Errorf(operation.Primary.At, "%q is a folder, and an operation needs a playbook or script", operation.Primary.Location)
			}
			for _, dependency := range operation.Dependencies {
				find(dependency)
			}
			if operation.Kind == playbook && !runsInPlace(operation) {
				r.survey(operation.Primary.Location)
			}
		}
		for _, artifact := range node.Artifacts {
			unused := len(node.Operations) == 0 && artifact.DeployPath == ""
			if artifact.External || csar.IsRemote(artifact.Location) && unused || csar.IsURL(artifact.Location) && !fetch {
				continue
			}
			find(artifact.File)
			r.verify(artifact, &problems)
		}
	}
	r.findProject(nodes, &problems)
	return problems
}

// FindFile is Find for one file.
func (r *Recorder) FindFile(file topology.File, isPlaybook bool, problems *diag.List) {
	if r.find(file, problems); isPlaybook {
		r.survey(file.Location)
	}
}

// Needed lists the locations of what has been opened and found.
func (r *Recorder) Needed() []string { return slices.Sorted(maps.Keys(r.needed)) }

// runnable lists the operations of a node and its relationships that opera can run.
func runnable(node *topology.Node) []*topology.Operation {
	var operations []*topology.Operation
	add := func(entity *topology.Entity) {
		for _, name := range slices.Sorted(maps.Keys(entity.Operations)) {
			if operation := entity.Operations[name]; operation.Unsupported == "" {
				operations = append(operations, operation)
			}
		}
	}
	add(&node.Entity)
	for _, relationship := range node.Relationships {
		add(&relationship.Entity)
	}
	return operations
}

func (r *Recorder) find(file topology.File, problems *diag.List) {
	if _, found := r.folders[file.Location]; found {
		return
	}
	entries, err := r.ListAll(file.Location)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !csar.IsURL(file.Location):
		problems.Errorf(file.At, "the file %q does not exist", file.Location).
			Hint("%s", r.remedy(file.Location))
	case err != nil:
		problems.Errorf(file.At, "%v", err)
	}
	r.folders[file.Location] = err == nil && (len(entries) != 1 || entries[0].Location != file.Location || entries[0].Mode.IsDir())
	for _, entry := range entries {
		r.needed[entry.Location] = need{mode: entry.Mode, at: file.At}
	}
}

// remedy suggests a file like the missing one.
func (r *Recorder) remedy(location string) string {
	entries, _ := r.List(".") // with no list there is no suggestion
	byName := map[string]string{}
	for _, entry := range entries {
		if name := path.Base(entry.Location); byName[name] == "" || path.Dir(entry.Location) == path.Dir(location) {
			byName[name] = entry.Location
		}
	}
	if name := diag.Closest(path.Base(location), slices.Values(slices.Sorted(maps.Keys(byName)))); name != "" {
		return `did you mean "` + byName[name] + `"?`
	}
	return "a path is relative to the file that it is written in"
}

func (r *Recorder) verify(artifact topology.Artifact, problems *diag.List) {
	if _, exists := r.needed[artifact.Location]; !exists || artifact.Checksum == "" || r.verified[artifact] {
		return
	}
	r.verified[artifact] = true
	hash := newHash(artifact.ChecksumAlgorithm)
	if hash == nil {
		problems.Errorf(artifact.At, "the checksum of artifact %q uses the unknown algorithm %q", artifact.Name, artifact.ChecksumAlgorithm).
			Hint("use SHA-256, SHA-384, SHA-512, SHA-1 or MD5")
		return
	}
	sum, _, err := r.sum(artifact.Location, hash)
	if err != nil {
		problems.Errorf(artifact.At, "%v", err)
	} else if !strings.EqualFold(sum, artifact.Checksum) {
		problems.Errorf(artifact.At, "artifact %q does not match its checksum", artifact.Name).
			Hint("the template says %s, but the file has %s", artifact.Checksum, sum)
	}
}

func newHash(algorithm string) hash.Hash {
	switch strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(algorithm)) {
	case "sha256", "":
		return sha256.New()
	case "sha384":
		return sha512.New384()
	case "sha512":
		return sha512.New()
	case "sha1":
		return sha1.New()
	case "md5":
		return md5.New()
	}
	return nil
}

func (r *Recorder) sum(location string, hash hash.Hash) (string, int64, error) {
	content, err := r.open(location)
	if err != nil {
		return "", 0, err
	}
	defer content.Close()
	size, err := io.Copy(hash, content)
	return hex.EncodeToString(hash.Sum(nil)), size, err
}

// Capture returns the bundle of all that was opened and found. Until it is
// saved, its contents are read from the source.
func (r *Recorder) Capture() (*Bundle, diag.List) {
	var problems diag.List
	var files []state.File
	contents := sourceContents{open: r.open, locations: map[string]string{}}
	for _, location := range slices.Sorted(maps.Keys(r.needed)) {
		need := r.needed[location]
		if need.mode.IsDir() {
			files = append(files, state.File{Location: location, Digest: noContent, Folder: true, Mode: cmp.Or(need.mode.Perm(), usualFolderMode), Reaches: r.reaches[location]})
			continue
		}
		digest, size, err := r.sum(location, sha256.New())
		switch {
		case err == nil:
			files = append(files, state.File{Location: location, Digest: digest, Size: size, Mode: cmp.Or(need.mode, usualMode), Reaches: r.reaches[location]})
			contents.locations[digest] = location
		case need.optional:
			problems.Warnf(need.at, "a file beside a playbook is left out: %v", err)
		default:
			problems.Errorf(need.at, "%v", err)
		}
	}
	return New(files, contents), problems
}

// sourceContents reads a source by digest.
type sourceContents struct {
	open      func(location string) (io.ReadCloser, error)
	locations map[string]string
}

func (c sourceContents) Open(digest string) (io.ReadCloser, error) {
	return c.open(c.locations[digest])
}
