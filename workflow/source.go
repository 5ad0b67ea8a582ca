package workflow

import (
	"cmp"
	"path/filepath"
	"strings"

	"opera/internal/diag"
	"opera/parser"
	"opera/parser/csar"
	"opera/topology"
	"opera/workflow/source/bundle"
	"opera/workflow/source/vault"
)

// A Source is a template, folder or CSAR on this machine.
type Source struct {
	Path string `json:"path"`
	// Name is how the user knows it, if not by Path: an upload's name or a URL.
	Name         string   `json:"name,omitempty"`
	ProfilePaths []string `json:"profile_paths,omitempty"`
	Offline      bool     `json:"offline,omitempty"`
}

// absolute returns the source in a form that holds in any working folder.
func (s Source) absolute() (Source, error) {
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

// reading is how a source is read. It is stored with each revision, so that the
// stored copy is read the same way.
type reading struct {
	Entry            string            `json:"entry"`
	Kind             csar.Kind         `json:"kind"`
	Meta             *csar.Meta        `json:"meta,omitempty"`
	ProfilePaths     []string          `json:"profile_paths,omitempty"`
	Offline          bool              `json:"offline,omitempty"`
	TemplateMetadata *templateMetadata `json:"template_metadata,omitempty"`
}

// A service is a source that is being read.
type service struct {
	reading
	files *bundle.Recorder
	// source is nil where the files are a stored copy.
	source *csar.Source
	// display says how to spell a location in a message.
	display  func(location string) string
	assigned assignments
	graph    *topology.Graph
	problems diag.List
	// complete is Options.CompleteBuiltin, and obstacles what it returned.
	complete  func(*topology.Graph) diag.List
	obstacles diag.List
}

func openService(source Source, standard bool, options Options) (*service, error) {
	opened, err := csar.Open(source.Path, csar.Options{
		ProfilePaths: source.ProfilePaths, Builtin: options.Builtin, Offline: source.Offline, Standard: standard,
	})
	if err != nil {
		// Where a daemon keeps an upload means nothing to whoever sent it.
		rename := strings.NewReplacer(source.Path, cmp.Or(source.Name, source.Path)).Replace
		refusal := refuse(diag.Invalid, "%s", rename(err.Error()))
		for _, remedy := range diag.AsError(err).Remedies {
			remedy.Text = rename(remedy.Text)
			refusal.With(remedy)
		}
		return nil, refusal
	}
	s := &service{files: bundle.Record(opened), source: opened, complete: options.CompleteBuiltin}
	s.reading = reading{Entry: opened.Entry, Kind: opened.Kind, Meta: opened.Meta, ProfilePaths: source.ProfilePaths, Offline: source.Offline}
	if source.Name == "" || source.Name == source.Path {
		s.display = opened.Display
	} else if opened.Kind == csar.Template && filepath.Ext(opened.Entry) == "" {
		// A daemon keeps a lone template under a name of its own.
		s.display = func(location string) string {
			return cmp.Or(map[string]string{opened.Entry: source.Name}[location], location)
		}
	}
	return s, nil
}

func (s *service) close() {
	if s != nil && s.source != nil {
		s.source.Close()
	}
}

func (s *service) decrypter() parser.Decrypter {
	var project vault.Project
	if s.source != nil {
		project.Root = s.source.Root
	}
	return project.Decrypt
}

func (s *service) parse(standard bool) *parser.Definitions {
	options := parser.Options{Standard: standard, ProfileFolders: len(s.ProfilePaths), Decrypt: s.decrypter()}
	if s.Meta != nil {
		options.OtherDefinitions, options.Winery = s.Meta.OtherDefinitions, strings.HasPrefix(s.Meta.CreatedBy, "Winery")
	}
	definitions, problems := parser.Parse(s.files, s.Entry, options)
	s.problems = append(s.problems, problems...)
	s.TemplateMetadata = metadataOf(func(key string) string { return definitions.Metadata[key] })
	return definitions
}

// build parses the service and makes its graph. inputs may be nil.
func (s *service) build(inputs *Inputs, options topology.Options) {
	definitions := s.parse(false)
	s.assigned.applyTo(definitions.Service)
	if inputs != nil {
		s.problems = append(s.problems, inputs.applyTo(&options, definitions.Service, s.decrypter())...)
	}
	graph, problems := topology.Build(definitions, options)
	s.graph, s.problems = graph, append(s.problems, problems...)
	if s.complete != nil {
		s.obstacles = s.complete(graph)
	}
}

// check looks for what only a deployment would need: files, what the built-in
// playbooks ask for, and a way to run each operation of the lifecycle.
func (s *service) check(fetch bool) {
	s.problems = append(s.problems, s.obstacles...)
	s.problems = append(s.problems, s.files.Find(s.graph.Nodes, fetch)...)
	refuseUnsupported := func(entity *topology.Entity) {
		for name, operation := range entity.Operations {
			if operation.Unsupported != "" && (strings.HasPrefix(name, "Standard.") || strings.HasPrefix(name, "Configure.")) {
				s.problems.Errorf(operation.Primary.At, "%s of %s cannot be run: %s", name, entity.Type, operation.Unsupported)
			}
		}
	}
	for _, node := range s.graph.Nodes {
		refuseUnsupported(&node.Entity)
		for _, relationship := range node.Relationships {
			refuseUnsupported(&relationship.Entity)
		}
	}
}

// verdict returns the warnings, or an error that holds all the problems.
func (s *service) verdict(inputs *Inputs) ([]Problem, error) {
	problems := s.problems.Reports()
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
	if s.problems.HasErrors() {
		return nil, asError(diag.Invalidated(problems))
	}
	return problems, nil
}
