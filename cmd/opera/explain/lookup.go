package explain

import (
	"io"
	"slices"
	"strings"

	"opera/parser"
	"opera/parser/csar"
	"opera/playbooks"
	"opera/workflow"
)

// FindTypes returns the types that word names: in the service if it can be read,
// or else among opera's and the standard's. known is for suggestions.
func FindTypes(word string, service workflow.Source) (found []*parser.Type, known []string) {
	found, known = search(word, read(service))
	if len(found) > 0 {
		return found, known
	}
	found, more := search(word, library())
	return found, append(known, more...)
}

// search also takes a type's last name, so that App finds shop.nodes.App.
func search(word string, definitions *parser.Definitions) (found []*parser.Type, known []string) {
	if definitions == nil {
		return nil, nil
	}
	for _, t := range definitions.Types {
		known = append(known, t.Name)
		if t.Name == word || strings.HasSuffix(t.Name, "."+word) {
			found = append(found, t)
		}
	}
	if exact := definitions.FindTypes(word); len(exact) > 0 {
		found = exact
	}
	return found, known
}

// read passes over a service's problems, since whoever has one most needs its types explained.
func read(service workflow.Source) *parser.Definitions {
	source, err := csar.Open(service.Path, csar.Options{ProfilePaths: service.ProfilePaths, Offline: service.Offline, Builtin: playbooks.FS})
	if err != nil {
		return nil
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
	var rows [][]string
	for names := range slices.Chunk(Concepts(), 3) {
		rows = append(rows, names)
	}
	p.section("Concepts:", rows)
	rows = nil
	for _, t := range library().Types {
		if summary, _, _ := strings.Cut(t.Description, ". "); t.Kind == parser.NodeKind {
			rows = append(rows, []string{t.Name, strings.TrimRight(summary, ".\n")})
		}
	}
	p.section("Built-in node types, which need no playbook (imports: [ opera ]):", rows)
	return p.String()
}
