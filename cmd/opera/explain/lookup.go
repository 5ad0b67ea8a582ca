package explain

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"opera/parser"
	"opera/parser/csar"
	"opera/parser/normative"
	"opera/parser/yamldoc"
	"opera/playbooks"
	"opera/workflow"
)

// A Catalogue holds the types of a service, of opera and of the standard.
type Catalogue struct {
	sources []*parser.Definitions
	types   []*parser.Type
}

// NewCatalogue leaves the service out if it cannot be read.
func NewCatalogue(service workflow.Source) *Catalogue {
	builtin := library()
	c := &Catalogue{sources: []*parser.Definitions{read(service), builtin}}
	c.types = slices.Concat(c.sources[0].Types, builtin.Types)
	for _, name := range standardNames() {
		c.types = append(c.types, builtin.FindTypes(name)...)
	}
	return c
}

// Names lists the types' full names.
func (c *Catalogue) Names() []string {
	var names []string
	for _, t := range c.types {
		names = append(names, t.Name)
	}
	return names
}

// Find returns the types that word names, node types before their parts. A last name will do,
// so that App finds shop.nodes.App; with anyCase, so will app.
func (c *Catalogue) Find(word string, anyCase bool) []*parser.Type {
	var found []*parser.Type
	add := func(t *parser.Type) {
		// A standard type comes once from each source, perhaps in two spellings.
		same := func(other *parser.Type) bool {
			return other.Name == t.Name && other.Kind == t.Kind || t.DerivesFrom(other) && other.DerivesFrom(t)
		}
		if !slices.ContainsFunc(found, same) {
			found = append(found, t)
		}
	}
	for _, source := range c.sources {
		for _, t := range source.FindTypes(word) {
			add(t)
		}
	}
	for _, t := range c.types {
		if last := t.Name[strings.LastIndex(t.Name, ".")+1:]; t.Name == word || last == word || anyCase && strings.EqualFold(last, word) {
			add(t)
		}
	}
	slices.SortStableFunc(found, func(a, b *parser.Type) int { return cmp.Compare(b.Kind, a.Kind) })
	return found
}

func standardNames() []string {
	var names []string
	for _, file := range normative.Files("1.3") {
		root, _ := yamldoc.Read(file.Name, strings.NewReader(file.Text))
		for section, types := range root.Entries() {
			for name := range types.Entries() {
				if strings.HasSuffix(section.Text, "_types") {
					names = append(names, name.Text)
				}
			}
		}
	}
	return names
}

// read passes over a service's problems, since whoever has one most needs its types explained.
func read(service workflow.Source) *parser.Definitions {
	source, err := csar.Open(service.Path, csar.Options{ProfilePaths: service.ProfilePaths, Offline: service.Offline, Builtin: playbooks.FS})
	if err != nil {
		return &parser.Definitions{}
	}
	defer source.Close()
	definitions, _ := parser.Parse(source, source.Entry, parser.Options{ProfileFolders: len(service.ProfilePaths)})
	return definitions
}

// library returns opera's built-in types, through which the standard's are reached too.
func library() *parser.Definitions {
	definitions, _ := parser.Parse(builtinFiles{}, csar.BuiltinRoot+"types.yaml", parser.Options{})
	return definitions
}

// builtinFiles is the csar.Files of a service with no files of its own.
type builtinFiles struct{}

func (builtinFiles) Open(location string) (io.ReadCloser, error) {
	return playbooks.FS.Open(strings.TrimPrefix(location, csar.BuiltinRoot))
}

func (builtinFiles) List(location string) ([]csar.Entry, error) {
	return []csar.Entry{{Location: location}}, nil
}

func (builtinFiles) Authorize(string, csar.Credential) {}

// Index lists the concepts and opera's built-in node types.
func Index() string {
	var p page
	p.line("opera explain WORD explains a concept, a type or a node. A good first word is TOSCA.")
	p.section("Concepts:", slices.Collect(slices.Chunk(Concepts(), 3)))
	var rows [][]string
	for _, t := range library().Types {
		if summary, _, _ := strings.Cut(t.Description, ". "); t.Kind == parser.NodeKind {
			rows = append(rows, []string{t.Name, strings.TrimRight(summary, ".\n")})
		}
	}
	p.section("Built-in node types, which need no playbook (imports: [ opera ]):", rows)
	return p.String()
}
