package parser

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"opera/internal/diag"
	"opera/parser/csar"
	"opera/parser/yamldoc"
)

const (
	versionKey = "tosca_definitions_version"
	// maxFiles bounds an import tree, which a server could make endless.
	maxFiles = 10_000
	// libraryName imports opera's built-in node types, even beside the program of that name.
	libraryName     = "opera"
	libraryLocation = csar.BuiltinRoot + "types.yaml"
)

var (
	fileGrammar = grammar{
		what: "a TOSCA file",
		common: versionKey + " imports repositories dsl_definitions data_types artifact_types capability_types " +
			"interface_types relationship_types node_types group_types policy_types",
		v1: "topology_template namespace tosca_default_namespace template_name template_author template_version",
		v2: "service_template profile functions",
	}
	importGrammar     = grammar{"an import", "repository", "file namespace_uri namespace_prefix", "url profile namespace"}
	repositoryGrammar = grammar{"a repository", "url", "credential", ""}
	credentialGrammar = grammar{"a credential", "user token protocol token_type keys", "", ""}

	versions = map[string]version{
		"tosca_simple_yaml_1_0": "1.0", "tosca_simple_yaml_1_1": "1.1",
		"tosca_simple_yaml_1_2": "1.2", "tosca_simple_yaml_1_3": "1.3", "tosca_2_0": tosca2,
	}
)

// load reads the entry file and all that it reaches.
func (p *parser) load(entry string) bool {
	if p.loadFile(entry, diag.Position{}) == nil {
		return false
	}
	for _, location := range p.options.OtherDefinitions {
		p.loadFile(location, diag.Position{})
	}
	return true
}

// loadFile returns the unit at location, reading it if this is its first import.
func (p *parser) loadFile(location string, importedAt diag.Position) *unit {
	if u, known := p.byLocation[location]; known {
		return u
	}
	p.byLocation[location] = nil
	root := p.readFile(location, importedAt)
	if root == nil {
		return nil
	}
	u := p.newUnit(location, root, false)
	if u == nil {
		return nil
	}
	p.byLocation[location] = u
	p.entry = cmp.Or(p.entry, u)
	u.readHeader()
	u.declareAll()
	u.readImports()
	return u
}

func (p *parser) readFile(location string, importedAt diag.Position) *yamldoc.Node {
	if len(p.byLocation) > maxFiles {
		p.giveUp(importedAt, "the imports pass the limit of %d files", maxFiles)
	}
	file, err := p.files.Open(location)
	if errors.Is(err, fs.ErrNotExist) {
		p.errorf(importedAt, "the file %q does not exist", location).Hint("a path starts at the folder of the file that it is written in")
		return nil
	}
	if err != nil {
		p.errorf(importedAt, "cannot read the file: %v", err)
		return nil
	}
	defer file.Close()
	text, err := yamldoc.ReadText(file)
	source := &diag.File{Location: location, Text: text}
	if err != nil {
		p.errorf(diag.Position{File: source}, "%v", err)
		panic(overLimit{}) // it may have taken long, and so may the next
	}
	values := yamldoc.CountValues(text)
	if p.written += values; p.written > maxWritten && p.entry != nil {
		p.giveUp(importedAt, "the imports pass the limit of %d values", maxWritten)
	}
	p.deadline.Extend(time.Duration(values) * timePerValue)
	root, problems := yamldoc.Parse(source)
	problems = p.omitted.omit(location, root, problems)
	if p.problems = append(p.problems, problems...); strings.Contains(text, "!") {
		p.takeTags(root)
	}
	return root
}

func (p *parser) newUnit(location string, root *yamldoc.Node, builtIn bool) *unit {
	named := root.Get(versionKey)
	if p.refuseDialect(named, versionMarks) || p.refuseDialect(root.Get("apiVersion"), versionMarks) {
		return nil
	}
	if !named.IsScalar() {
		p.errorf(root.Position, "this is not a TOSCA file, since it has no %s", versionKey).
			Hint("start it with a line such as %q", versionKey+": tosca_simple_yaml_1_3")
		return nil
	}
	// TOSCA 1.x also names its versions by the URL of their namespace.
	name := strings.Replace(named.Text, "http://docs.oasis-open.org/tosca/ns/simple/yaml/1.", "tosca_simple_yaml_1_", 1)
	if short := strings.TrimSuffix(name, "_0"); versions[short] != "" && versions[short] != tosca2 {
		name = short // with a third number, as in tosca_simple_yaml_1_0_0
	}
	if versions[name] == "" {
		p.errorf(named.Position, "%q is no version of TOSCA", named.Text).Suggest(name, slices.Values(slices.Sorted(maps.Keys(versions))))
		return nil
	}
	u := &unit{parser: p, sorted: map[Kind][]string{}, location: location, root: root, version: versions[name], builtIn: builtIn}
	if u.version == tosca2 && root.Get("service_template") == nil {
		u.draft = builtIn || !u.strict() && (root.Get("topology_template") != nil || p.entry != nil && p.entry.draft)
	}
	p.units = append(p.units, u)
	p.byFile[root.Position.File] = u
	return u
}

func (u *unit) readHeader() {
	u.fields(u.root, u.root, fileGrammar)
	u.header = u.headerOf(&yamldoc.Node{Text: u.location, Position: u.root.Position}, u.root, Header{})
	u.isName(u.root.Get("profile"))
	if u.strict() {
		u.checkTop()
	}
}
