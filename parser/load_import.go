package parser

import (
	"cmp"
	"strings"

	"opera/parser/csar"
	"opera/parser/yamldoc"
)

type importation struct {
	*unit
	prefix string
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

func (u *unit) importFile(reference, repositoryName *yamldoc.Node) *unit {
	if !u.isName(reference) {
		return nil
	}
	var repository *Repository
	if repositoryName != nil {
		if repositoryName.Text == "unfurl" && len(u.lookup(symbol{repositoryKind, "unfurl"})) == 0 {
			u.refuseDialect(&yamldoc.Node{Kind: yamldoc.String, Text: "unfurl:", Position: repositoryName.Position}, importMarks)
			return nil
		}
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
	case repository == nil && dialectOf(reference.Text, importMarks) != "" && !u.exists(location):
		u.refuseDialect(reference, importMarks)
		return nil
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
	if csar.IsRemote(location) {
		return false
	}
	entries, err := p.files.List(location)
	return err == nil && len(entries) == 1 && entries[0].Location == location
}
