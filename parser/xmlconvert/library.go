package xmlconvert

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"opera/parser/csar"
)

// A library is all the definitions around the file to convert.
type library struct {
	files *csar.Source
	// entry is the Definitions element of the file to convert.
	entry *element
	// shared says that the files are a repository, which holds more than this service needs.
	shared bool

	definitions []*element
	byKey       map[key]*element
	// byName serves references that lack a namespace.
	byName map[key]*element
	// implementations are found by their element's name and the type that they implement.
	implementations map[key][]*element

	loaded     map[string]*element
	spent      budget
	unreadable []Note
}

// A key finds a definition by its element's name, such as NodeType, and its own.
type key struct {
	element string
	qname
}

func openLibrary(source string) (*library, error) {
	root, entry := repositoryAround(source)
	files, err := csar.OpenFiles(root)
	if err != nil {
		return nil, err
	}
	l := &library{
		files: files, shared: entry != "", loaded: map[string]*element{},
		byKey: map[key]*element{}, byName: map[key]*element{}, implementations: map[key][]*element{},
	}
	if err := l.loadAll(cmp.Or(entry, files.Entry)); err != nil {
		files.Close()
		return nil, err
	}
	return l, nil
}

// repositoryAround recognises Winery's layout, KIND/NAMESPACE/NAME/Kind.tosca,
// given that file or its folder. For any other source the entry is empty.
func repositoryAround(source string) (root, entry string) {
	absolute, err := filepath.Abs(source)
	if err != nil {
		return source, ""
	}
	if inside, _ := os.ReadDir(absolute); len(inside) > 0 {
		if i := slices.IndexFunc(inside, func(e os.DirEntry) bool { return path.Ext(e.Name()) == ".tosca" }); i >= 0 {
			absolute = filepath.Join(absolute, inside[i].Name())
		}
	}
	kindFolder := filepath.Dir(filepath.Dir(filepath.Dir(absolute)))
	kind, isDefinitions := strings.CutSuffix(filepath.Base(absolute), ".tosca")
	if !isDefinitions || filepath.Base(kindFolder) != strings.ToLower(kind)+"s" {
		return source, ""
	}
	root = filepath.Dir(kindFolder)
	entry, _ = filepath.Rel(root, absolute)
	return root, filepath.ToSlash(entry)
}

func (l *library) loadAll(entry string) error {
	meta, err := l.files.ReadMeta()
	if err != nil {
		return err
	}
	if entry == "" && meta != nil && meta.EntryDefinitions != "" {
		if entry, err = csar.Resolve(".", meta.EntryDefinitions); err != nil {
			return err
		}
	}
	if entry != "" {
		if l.entry, err = l.load(entry); err != nil {
			return err
		}
	}
	// A lone file's folder may be anything, so only its imports are followed.
	if l.files.Kind != csar.Template || meta != nil {
		if err := l.loadFolder(); err != nil {
			return err
		}
	}
	if l.entry == nil {
		return l.findEntry()
	}
	return nil
}

func (l *library) loadFolder() error {
	entries, err := l.files.List(".")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		dir, extension := path.Dir(entry.Location), path.Ext(entry.Location)
		if extension == ".tosca" || extension == ".xml" && (dir == "." || strings.EqualFold(dir, "Definitions")) {
			if err := l.loadOrNote(entry.Location); err != nil {
				return err
			}
		}
	}
	return nil
}

// loadOrNote carries on past a file that is broken, since the service may not need it.
func (l *library) loadOrNote(location string) error {
	_, err := l.load(location)
	if errors.Is(err, errLimit) {
		return err
	}
	if err != nil {
		l.unreadable = append(l.unreadable, Note{File: location, Line: 1, Text: "not read: " + err.Error()})
	}
	return nil
}

func (l *library) load(location string) (*element, error) {
	if root, done := l.loaded[location]; done {
		return root, nil
	}
	l.loaded[location] = nil
	file, err := l.files.Open(location)
	if err != nil {
		return nil, err
	}
	root, err := readXML(location, file, &l.spent)
	file.Close()
	switch {
	case errors.Is(err, errLimit):
		return nil, fmt.Errorf("%s %w", l.files.Display(location), err)
	case err != nil && isYAML(location):
		return nil, fmt.Errorf("%s is YAML already, so there is nothing to convert", l.files.Display(location))
	case err != nil:
		return nil, fmt.Errorf("%s is not TOSCA 1.0 XML: %w", l.files.Display(location), err)
	case root.name != "Definitions":
		return nil, fmt.Errorf("%s is not TOSCA 1.0 XML: it starts with <%s>, not <Definitions>", l.files.Display(location), root.name)
	}
	l.loaded[location] = root
	for _, child := range root.children {
		l.index(child)
	}
	return root, l.loadImports(root)
}

func (l *library) index(definition *element) {
	if definition.name == "Import" || definition.name == "documentation" {
		return
	}
	l.definitions = append(l.definitions, definition)
	name := nameOf(definition)
	l.byKey[key{definition.name, name}] = cmp.Or(l.byKey[key{definition.name, name}], definition)
	l.byName[key{definition.name, qname{name: name.name}}] = definition
	if implemented := definition.ref("nodeType"); definition.name == "NodeTypeImplementation" {
		l.implementations[key{"NodeType", implemented}] = append(l.implementations[key{"NodeType", implemented}], definition)
	}
	if implemented := definition.ref("relationshipType"); definition.name == "RelationshipTypeImplementation" {
		l.implementations[key{"RelationshipType", implemented}] = append(l.implementations[key{"RelationshipType", implemented}], definition)
	}
}

// nameOf is the name by which a definition is referred to: a template's id, or a type's name.
func nameOf(definition *element) qname {
	name := definition.attr("name")
	if strings.HasSuffix(definition.name, "Template") {
		name = definition.attr("id")
	}
	return qname{cmp.Or(definition.attr("targetNamespace"), definition.parent.attr("targetNamespace")), name}
}

func (l *library) loadImports(root *element) error {
	for _, imported := range root.all("Import") {
		reference := imported.attr("location")
		if reference == "" || !strings.Contains(imported.attr("importType"), "docs.oasis-open.org/tosca") {
			continue
		}
		if err := l.loadOrNote(l.locate(root.file, reference)); err != nil {
			return err
		}
	}
	return nil
}

// locate finds a file that XML names by a URI, relative to the naming file or
// to the root, and escaped or not. It returns the likeliest place of a missing one.
func (l *library) locate(from, reference string) string {
	unescaped, err := url.PathUnescape(reference)
	if err != nil || csar.IsURL(reference) {
		unescaped = reference
	}
	for _, candidate := range [][2]string{{from, unescaped}, {".", unescaped}, {from, reference}, {".", reference}} {
		if location, err := csar.Resolve(candidate[0], candidate[1]); err == nil {
			if _, err := l.files.List(location); err == nil {
				return location
			}
		}
	}
	return unescaped
}

// findEntry settles on the only service template, where nothing names the entry.
func (l *library) findEntry() error {
	var services []string
	for _, definition := range l.definitions {
		if definition.name == "ServiceTemplate" {
			l.entry = definition.parent
			services = append(services, l.files.Display(definition.file))
		}
	}
	l.shared = strings.HasPrefix(l.entryFile(), "servicetemplates/")
	switch {
	case len(services) == 0 && len(l.unreadable) > 0:
		return errors.New(strings.TrimPrefix(l.unreadable[0].Text, "not read: "))
	case len(services) == 0:
		return fmt.Errorf("%s holds no ServiceTemplate in TOSCA 1.0 XML; give the file to convert", l.files.Root)
	case len(services) > 1:
		return fmt.Errorf("%s holds %d services; give one of them:\n  %s", l.files.Root, len(services), strings.Join(services, "\n  "))
	}
	return nil
}

func (l *library) entryFile() string {
	if l.entry == nil {
		return ""
	}
	return l.entry.file
}

// find returns the definition that a name refers to, marked as read, or nil.
func (l *library) find(elementName string, name qname) *element {
	definition := l.byKey[key{elementName, name}]
	if definition == nil && name.space == "" {
		definition = l.byName[key{elementName, name}]
	}
	if definition != nil {
		definition.read = true
	}
	return definition
}

// lineage returns a definition and those that it derives from, nearest first.
// base is the name at which that chain leaves the library, if it does.
func (l *library) lineage(elementName string, name qname) (definitions []*element, base qname) {
	for name.name != "" && len(definitions) < maxDepth {
		definition := l.find(elementName, name)
		if definition == nil {
			return definitions, name
		}
		if slices.Contains(definitions, definition) {
			break
		}
		definitions = append(definitions, definition)
		name = parentName(definition)
	}
	return definitions, qname{}
}

func parentName(definition *element) qname {
	parent := definition.child("DerivedFrom")
	return cmp.Or(parent.ref("typeRef"), parent.ref("nodeTypeImplementationRef"), parent.ref("relationshipTypeImplementationRef"))
}
