package parser

import (
	"slices"

	"opera/internal/diag"
	"opera/parser/yamldoc"
)

// Functions and repositories are named and imported as types are.
const (
	functionKind = kindCount + iota
	repositoryKind
)

type symbol struct {
	kind Kind
	name string
}

func (s symbol) noun() string {
	switch s.kind {
	case functionKind:
		return "function"
	case repositoryKind:
		return "repository"
	}
	return s.kind.String() + " type"
}

type declaration struct {
	unit     *unit
	position diag.Position
	item     any // a *Type, *Function or *Repository
}

// declareAll enters the names that the file defines.
func (u *unit) declareAll() {
	for name, body := range u.section(u.root, "repositories") {
		u.declare(repositoryKind, name, u.readRepository(name, body))
	}
	for kind := range kindCount {
		for name, body := range u.section(u.root, kind.String()+"_types") {
			if kind == DataKind && hasWord(reservedTypes, name.Text) && !u.legacy() {
				u.errorf(name.Position, "%q is a built-in type and cannot be defined again", name.Text).Hint("choose another name")
				continue
			}
			t := u.newType(kind, name, body)
			u.declare(kind, name, t)
			if !u.builtIn {
				u.types = append(u.types, t)
			}
		}
	}
	if u.version == tosca2 {
		u.declareFunctions()
	}
}

func (u *unit) declare(kind Kind, name *yamldoc.Node, item any) {
	s := symbol{kind, name.Text}
	u.declarations[s] = append(u.declarations[s], &declaration{u, name.Position, item})
}

// reportDuplicates complains of each name that two files bring into the entry
// file's namespace. TOSCA 2.0 lets a file hide a name that it imports.
func (p *parser) reportDuplicates() {
	for s, all := range p.declarations {
		if len(all) == 1 {
			continue
		}
		p.entry.reportSharedPrefix(s)
		all = slices.DeleteFunc(slices.Clone(all), func(d *declaration) bool { return p.entry.distanceTo(d.unit) == unreachable })
		slices.SortStableFunc(all, func(a, b *declaration) int { return p.entry.distanceTo(a.unit) - p.entry.distanceTo(b.unit) })
		for i := 1; i < len(all); i++ {
			first, again := all[0], all[i]
			switch hides := first.unit.version == tosca2 && s.kind < kindCount && first.unit.distanceTo(again.unit) != unreachable; {
			case again.unit.builtIn || first.unit.builtIn || s.kind == repositoryKind && !p.entry.pedantic():
			case hides:
				p.warnf(first.position, "this hides the imported %s %q", s.noun(), s.name).
					Hint("rename it, or give the import a namespace").See(again.position, "imported from here")
			default:
				p.errorf(again.position, "the %s %q is defined twice", s.noun(), s.name).
					Hint("rename one, or give its import a %s", p.entry.byVersion("namespace_prefix", "namespace")).See(first.position, "also defined here")
			}
		}
	}
}

// reportSharedPrefix complains of a name that two imports bring into one named
// namespace of TOSCA 2.0, whether or not it is used.
func (u *unit) reportSharedPrefix(s symbol) {
	first := map[string]*declaration{}
	for _, imported := range u.imports {
		if imported.prefix == "" || !u.pedantic() {
			continue
		}
		for _, d := range imported.visible(s) {
			if earlier := first[imported.prefix]; earlier == nil {
				first[imported.prefix] = d
			} else if earlier != d {
				u.errorf(d.position, "the %s %q is defined twice in the namespace %q", s.noun(), s.name, imported.prefix).
					Hint("give each import a namespace of its own").See(earlier.position, "also defined here")
			}
		}
	}
}
