// Package source reads a service and its inputs into a goal: what is wanted, with
// a copy of every file that it needs, as a revision that the state can keep.
package source

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"opera/executor"
	"opera/internal/diag"
	"opera/parser"
	"opera/parser/csar"
	"opera/topology"
	"opera/workflow/source/bundle"
	"opera/workflow/source/galaxy"
	"opera/workflow/source/vault"
)

// Options are what reading needs from the program around it.
type Options struct {
	// Builtin holds the built-in node types and their playbooks.
	Builtin fs.FS
	// CompleteBuiltin adds to a new graph what the built-in types know of their
	// nodes, and returns what would stop those from being deployed.
	CompleteBuiltin func(*topology.Graph) diag.List
	NoCode          NoCode
	// only is as in csar.Options.
	only map[string]bool
}

// A Source is a template, folder or CSAR on this machine.
type Source struct {
	Path string `json:"path"`
	// Name is how the user knows it, if not by Path: an upload's name or a URL.
	Name         string   `json:"name,omitempty"`
	ProfilePaths []string `json:"profile_paths,omitempty"`
	Offline      bool     `json:"offline,omitempty"`
	// Version, such as a commit, and Standing are set by a daemon.
	Version  string   `json:"version,omitempty"`
	Standing Standing `json:"standing,omitempty"`
	// Unreviewed says that nobody who may bring templates has named it. It is planned with
	// NoCode, learns nothing of the deployed secrets, and fetches no new library.
	Unreviewed bool `json:"-"`
}

// Absolute returns the source in a form that holds in any working folder.
func (s Source) Absolute() (Source, error) {
	s.Name = cmp.Or(s.Name, s.Path)
	paths := append([]string{s.Path}, s.ProfilePaths...)
	for i, path := range paths {
		if path == "" {
			continue
		}
		var err error
		if paths[i], err = filepath.Abs(path); err != nil {
			return s, err
		}
	}
	if s.Path = paths[0]; len(paths) > 1 {
		s.ProfilePaths = paths[1:]
	}
	return s, nil
}

// Reading is how a source is read. It is stored with each revision, so that the
// stored copy is read the same way.
type Reading struct {
	Entry            string            `json:"entry"`
	Kind             csar.Kind         `json:"kind"`
	Meta             *csar.Meta        `json:"meta,omitempty"`
	ProfilePaths     []string          `json:"profile_paths,omitempty"`
	PackedProfiles   int               `json:"packed_profiles,omitempty"`
	Offline          bool              `json:"offline,omitempty"`
	Version          string            `json:"version,omitempty"`
	TemplateMetadata *TemplateMetadata `json:"template_metadata,omitempty"`
	Vault            *vault.Keyring    `json:"vault,omitempty"`
}

// A Service is a source that is being read.
type Service struct {
	Reading
	NoCode NoCode
	// unreviewed is as in Source.
	unreviewed bool
	files      *bundle.Recorder
	// source is nil where the files are a stored copy.
	source *csar.Source
	// display says how to spell a location in a message.
	display    func(location string) string
	assigned   Assignments
	references references
	Graph      *topology.Graph
	Problems   diag.List
	// complete is Options.CompleteBuiltin, and obstacles what it returned.
	complete  func(*topology.Graph) diag.List
	obstacles diag.List
	// earlier is the bundle of the last revision, or nil. reading, unless nil, ends the programs that read an inventory.
	earlier *bundle.Bundle
	reading context.Context
	// refusal is why the service cannot be read without running code.
	refusal  error
	required galaxy.Mount
	// givenPasswords, once the service is being built, returns the vault passwords among its inputs.
	givenPasswords func() []executor.VaultPassword
}

// Open opens a source. standard leaves out all that opera adds to the standard.
func Open(source Source, standard bool, options Options) (*Service, error) {
	opened, err := csar.Open(source.Path, csar.Options{
		ProfilePaths: source.ProfilePaths, Builtin: options.Builtin, Offline: source.Offline, Only: options.only, Standard: standard,
	})
	if err != nil {
		// Where a daemon keeps an upload means nothing to whoever sent it.
		rename := strings.NewReplacer(source.Path, cmp.Or(source.Name, source.Path)).Replace
		refusal := diag.Errorf(diag.Invalid, "%s", rename(err.Error()))
		for _, remedy := range diag.AsError(err).Remedies {
			remedy.Text = rename(remedy.Text)
			refusal = refusal.With(remedy)
		}
		return nil, refusal
	}
	s := newService(opened, source, options)
	s.Vault = vault.Take(opened)
	return s, nil
}

func newService(opened *csar.Source, source Source, options Options) *Service {
	s := &Service{NoCode: options.NoCode, files: bundle.Record(opened), source: opened, complete: options.CompleteBuiltin}
	s.Reading = Reading{Entry: opened.Entry, Kind: opened.Kind, Meta: opened.Meta, ProfilePaths: source.ProfilePaths, Offline: source.Offline, Version: source.Version}
	s.PackedProfiles = opened.ProfileFolders() - len(source.ProfilePaths)
	if source.Name == "" || source.Name == source.Path {
		s.display = opened.Display
	} else if opened.Kind == csar.Template && filepath.Ext(opened.Entry) == "" {
		// A daemon keeps a lone template under a name of its own.
		s.display = func(location string) string {
			return cmp.Or(map[string]string{opened.Entry: source.Name}[location], location)
		}
	}
	return s
}

// Close does nothing for a nil Service.
func (s *Service) Close() {
	if s != nil && s.source != nil {
		s.source.Close()
		s.required.Close()
	}
}

func (s *Service) parserOptions(standard bool) parser.Options {
	options := parser.Options{Standard: standard, ProfileFolders: len(s.ProfilePaths) + s.PackedProfiles, Decrypt: s.decrypter()}
	if s.Meta != nil {
		options.OtherDefinitions, options.Winery = s.Meta.OtherDefinitions, strings.HasPrefix(s.Meta.CreatedBy, "Winery")
	}
	return options
}

// Parse reads the definitions.
func (s *Service) Parse(standard bool) *parser.Definitions {
	definitions, problems := parser.Parse(s.files, s.Entry, s.parserOptions(standard))
	s.Problems = append(s.Problems, problems...)
	s.TemplateMetadata = MetadataOf(func(key string) string { return definitions.Metadata[key] })
	return definitions
}

// Build parses the service and makes its graph. inputs may be nil.
func (s *Service) Build(inputs *Inputs, options topology.Options) {
	if kept := options.Kept; inputs != nil {
		s.givenPasswords = sync.OnceValue(func() []executor.VaultPassword { return s.passwordsAmong(inputs, kept) })
	}
	definitions := s.Parse(false)
	if !s.Problems.HasErrors() {
		s.require(s.references.resolver != nil)
	}
	s.assigned.applyTo(definitions.Service)
	inventories := s.inventories()
	defer inventories.close()
	options.Members = inventories.members
	if inputs != nil {
		s.Problems = append(s.Problems, inputs.applyTo(&options, definitions.Service, s.decrypter())...)
	}
	graph, problems := s.buildGraph(definitions, inputs, options)
	s.Graph, s.Problems = graph, append(s.Problems, problems...)
	if s.complete != nil {
		s.obstacles = s.complete(graph)
	}
	inventories.attach(graph)
}

// Check looks for what only a deployment would need: files, what the built-in
// playbooks ask for, and a way to run each operation of the lifecycle.
func (s *Service) Check(fetch bool) {
	s.Problems = append(s.Problems, s.obstacles...)
	s.Problems = append(s.Problems, s.files.Find(s.Graph.Nodes, fetch)...)
	refuseUnsupported := func(entity *topology.Entity) {
		for name, operation := range entity.Operations {
			if operation.Unsupported != "" && (strings.HasPrefix(name, "Standard.") || strings.HasPrefix(name, "Configure.")) {
				s.Problems.Errorf(operation.Primary.At, "%s of %s cannot be run: %s", name, entity.Type, operation.Unsupported)
			}
		}
	}
	for _, node := range s.Graph.Nodes {
		refuseUnsupported(&node.Entity)
		for _, relationship := range node.Relationships {
			refuseUnsupported(&relationship.Entity)
		}
	}
}

// Verdict returns the warnings, or an error that holds all the problems.
func (s *Service) Verdict(inputs *Inputs) ([]diag.Report, error) {
	if s.refusal != nil {
		return nil, s.refusal
	}
	problems := s.Problems.Reports()
	show := func(excerpt *diag.Excerpt) {
		if s.display != nil && excerpt.File != "" && (inputs == nil || excerpt.File != inputs.FileName) {
			excerpt.File = s.display(excerpt.File)
		}
	}
	for i := range problems {
		show(&problems[i].Excerpt)
		for j := range problems[i].Related {
			show(&problems[i].Related[j])
		}
	}
	if s.Problems.HasErrors() {
		return nil, diag.Invalidated(problems)
	}
	return problems, nil
}

// Capture takes a copy of all that has been read, and of the files that Check has found.
func (s *Service) Capture() *bundle.Bundle {
	files, problems := s.files.Capture()
	s.Problems = append(s.Problems, problems...)
	return files
}

// Missed explains a failure about a file that lies in the source but was not staged, or returns "".
func (s *Service) Missed(stage *bundle.Stage, message string) string {
	if s == nil || s.source == nil {
		return ""
	}
	return stage.Missed(message, s.source)
}

// Assignments holds property values by node template and name.
type Assignments map[string]map[string]any

func (a Assignments) applyTo(service *parser.Service) {
	for name, properties := range a {
		for _, property := range slices.Sorted(maps.Keys(properties)) {
			if template := service.Nodes.Get(name); template != nil {
				template.Assign(property, properties[property])
			}
		}
	}
}
