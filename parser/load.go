package parser

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"opera/parser/csar"
	"opera/parser/diag"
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

type importation struct {
	*unit
	prefix string
}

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
		panic(overBudget{}) // it may have taken long, and so may the next
	}
	if p.values += yamldoc.CountValues(text); p.values > yamldoc.MaxValues && p.entry != nil {
		p.giveUp(importedAt, "the imports pass the limit of %d values", yamldoc.MaxValues)
	}
	root, problems := yamldoc.Parse(source)
	p.problems = append(p.problems, problems...)
	return root
}

func (p *parser) newUnit(location string, root *yamldoc.Node, builtIn bool) *unit {
	named := root.Get(versionKey)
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
	if !u.pedantic() {
		return
	}
	if key, _ := u.root.Entry(versionKey); key != &u.root.Children[0] {
		u.errorf(key.Position, "%s must be the first key of the file", versionKey).Hint("move it to the top")
	}
	if key, n := u.root.Entry("dsl_definitions"); n != nil {
		u.expect(key, n, yamldoc.Map)
	}
	if key, n := u.root.Get("metadata").Entry("template_name"); n.IsScalar() {
		u.expect(key, n, yamldoc.String)
	}
	// A profile may come with the services that implement its types, and no other.
	key, service := u.root.Entry("service_template")
	if service != nil && u.root.Get("profile") != nil && service.Get("substitution_mappings") == nil {
		u.errorf(key.Position, "a file that defines a profile may not have a service template").Hint("move it to a file that imports the profile")
	}
}

func (u *unit) readRepository(name, body *yamldoc.Node) *Repository {
	if body.IsScalar() {
		return &Repository{Header: u.headerOf(name, nil, Header{}), URL: u.textOf(name, body), from: u.location}
	}
	repository := &Repository{Header: u.headerOf(name, body, Header{}), from: u.location}
	if !u.fields(name, body, repositoryGrammar) || u.require(name, body, "url") == nil {
		return repository
	}
	repository.URL = u.text(body, "url")
	if key, n := body.Entry("credential"); n != nil && u.legacy() && u.fields(key, n, credentialGrammar) {
		u.files.Authorize(repository.URL, csar.Credential{User: u.text(n, "user"), Token: u.text(n, "token")})
	}
	return repository
}

func (u *unit) readImports() {
	before := len(u.problems)
	items := u.list(u.root, "imports")
	u.missingImport = u.missingImport || len(u.problems) > before
	if len(items) > maxFiles {
		u.giveUp(items[maxFiles].Position, "the imports pass the limit of %d files", maxFiles)
	}
	for i := range items {
		if imported := u.readImport(&items[i]); imported.unit != nil {
			u.imports = append(u.imports, imported)
		} else {
			u.missingImport = true
		}
	}
}

func (u *unit) readImport(n *yamldoc.Node) importation {
	// Before 1.3 an import could be given a name, which nothing refers to.
	if u.legacy() && n.Is(yamldoc.Map) && n.Len() == 1 && !u.allows(importGrammar, n.Children[0].Text) {
		n = &n.Children[1]
	}
	if !n.Is(yamldoc.Map) {
		return importation{unit: u.importFile(n, nil)}
	}
	u.fields(n, n, importGrammar)
	u.checkHeader(n)
	imported := importation{prefix: cmp.Or(u.text(n, "namespace"), u.text(n, "namespace_prefix"))}
	file, profile, repository := cmp.Or(n.Get("url"), n.Get("file")), n.Get("profile"), n.Get("repository")
	if imported.prefix == "tosca" && u.legacy() && u.strict() {
		u.errorf(n.Position, `the prefix "tosca" is reserved for the normative types`).Hint("choose another")
	}
	switch {
	case file == nil && profile == nil:
		u.errorf(n.Position, "this import names no file").Hint("give it %s", u.byVersion(`"file"`, `"url" or "profile"`))
	case file != nil && profile != nil:
		u.errorf(profile.Position, `an import takes "url" or "profile", not both`).Hint("remove one of them")
	case profile != nil && repository != nil:
		u.errorf(repository.Position, "a profile is not imported from a repository").Hint("remove this line")
	case profile != nil:
		imported.unit = u.importProfile(profile)
	default:
		imported.unit = u.importFile(file, repository)
	}
	return imported
}

// byVersion picks the wording for the file's version.
func (u *unit) byVersion(v1, v2 string) string {
	if u.version == tosca2 {
		return v2
	}
	return v1
}

func (u *unit) importFile(reference, repositoryName *yamldoc.Node) *unit {
	if !u.isName(reference) {
		return nil
	}
	var repository *Repository
	if repositoryName != nil {
		if repository = u.repository(repositoryName); repository == nil {
			return nil
		}
		if u.pedantic() && strings.Contains(reference.Text, "://") {
			u.errorf(repositoryName.Position, "an import with a full URL takes no repository").Hint("remove this line")
			return nil
		}
	}
	location, err := u.locate(reference.Text, repository)
	if err != nil {
		u.errorf(reference.Position, "%v", err)
		return nil
	}
	switch {
	case reference.Text == libraryName && repository == nil && !u.strict():
		location = libraryLocation
	case strings.HasPrefix(location, "../") && !u.exists(location):
		// A URL's dots stop at the root (RFC 3986, 5.2.4).
		location = location[strings.LastIndex(location, "../")+len("../"):]
	}
	return u.loadFile(location, reference.Position)
}

// locate returns the location of a file that this one refers to.
func (u *unit) locate(reference string, repository *Repository) (string, error) {
	from := u.location
	if repository != nil {
		from, reference = repository.from, csar.InRepository(repository.URL, reference)
	}
	if u.strict() {
		return csar.ResolveUnconfined(from, reference)
	}
	return csar.Resolve(from, reference)
}

// exists reports whether there is a file, not a folder, at location.
func (p *parser) exists(location string) bool {
	if csar.IsURL(location) {
		return false
	}
	entries, err := p.files.List(location)
	return err == nil && len(entries) == 1 && entries[0].Location == location
}
