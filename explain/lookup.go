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

// A TypeAnswer is what a word means among the types of a service, of opera and of the standard.
type TypeAnswer struct {
	// Text is empty if the word names no type.
	Text string `json:"text"`
	// Exact is false if the word fits only in another case.
	Exact bool `json:"exact"`
	// Names are those of all types, from which to suggest one.
	Names []string `json:"names"`
}

// LookUpType explains the type that word names. A last name will do, so App and
// app find shop.nodes.App. Of several, it explains the likeliest and names the rest.
func LookUpType(service *parser.Definitions, word string) TypeAnswer {
	c := newCatalogue(service)
	found := c.find(word, false)
	answer := TypeAnswer{Exact: len(found) > 0}
	if !answer.Exact {
		found = c.find(word, true)
	}
	for _, t := range c.types {
		answer.Names = append(answer.Names, t.Name)
	}
	var p page
	var others [][]string
	for _, t := range found {
		// Types of two kinds may have one name, and then no other word would find the second.
		if t.Name != found[0].Name {
			others = append(others, []string{t.Name, kindOf(t)})
		} else if p.Len() == 0 {
			p.WriteString(typePage(t))
		} else {
			p.WriteString("\n" + typePage(t))
		}
	}
	p.section("Other types that go by that name:", others)
	answer.Text = p.String()
	return answer
}

type catalogue struct {
	sources []*parser.Definitions
	types   []*parser.Type
}

func newCatalogue(service *parser.Definitions) *catalogue {
	builtin := library()
	c := &catalogue{sources: []*parser.Definitions{service, builtin}, types: slices.Concat(service.Types, builtin.Types)}
	for _, name := range standardNames() {
		c.types = append(c.types, builtin.FindTypes(name)...)
	}
	return c
}

// find returns the types that word names: the service's own first, and node types before their parts.
func (c *catalogue) find(word string, anyCase bool) []*parser.Type {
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
	standard := slices.DeleteFunc(slices.Clone(found), func(t *parser.Type) bool { return !t.Normative() })
	return append(slices.DeleteFunc(found, (*parser.Type).Normative), standard...)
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

// ReadTypes passes over a service's problems, since whoever has one most needs its types explained.
func ReadTypes(service workflow.Source) *parser.Definitions {
	source, err := csar.Open(service.Path, csar.Options{ProfilePaths: service.ProfilePaths, Offline: service.Offline, Builtin: playbooks.FS})
	if err != nil {
		return &parser.Definitions{}
	}
	defer source.Close()
	definitions, _ := parser.Parse(source, source.Entry, parser.Options{ProfileFolders: source.ProfileFolders()})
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

// Index lists the concepts and opera's built-in types.
func Index() string {
	var p page
	p.line("opera explain WORD explains a concept, a type or a node. A good first word is TOSCA.")
	p.section("Concepts:", slices.Collect(slices.Chunk(Concepts(), 3)))
	var rows [][]string
	types := library().Types
	for _, t := range types {
		isParent := slices.ContainsFunc(types, func(child *parser.Type) bool { return child.Parent == t })
		if summary, _, _ := strings.Cut(t.Description, ". "); !isParent {
			rows = append(rows, []string{t.Name, strings.TrimRight(summary, ".\n")})
		}
	}
	p.section("Built-in types, which need no playbook (imports: [ opera ]):", rows)
	return p.String()
}
