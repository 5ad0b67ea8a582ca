package parser

import (
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"opera/internal/diag"
	"opera/parser/normative"
	"opera/parser/yamldoc"
)

const (
	unreachable = math.MaxInt32
	maxPrefixes = 100 // namespaces within one name
)

// distanceTo counts the imports without a prefix that lead from u to other.
func (u *unit) distanceTo(other *unit) int {
	if u.distances == nil {
		u.distances = map[*unit]int{u: 0}
		for queue := []*unit{u}; len(queue) > 0; queue = queue[1:] {
			u.grow(1, u.header.Position)
			for _, next := range queue[0].imports {
				if _, reached := u.distances[next.unit]; next.prefix == "" && !reached {
					u.distances[next.unit] = u.distances[queue[0]] + 1
					queue = append(queue, next.unit)
				}
			}
		}
	}
	if distance, reached := u.distances[other]; reached {
		return distance
	}
	return unreachable
}

// visible returns the nearest declarations that s names through the imports.
func (u *unit) visible(s symbol) []*declaration {
	if found, known := u.found[s]; known {
		return found
	}
	u.onTime(u.header.Position)
	found := u.nearest(u.declarations[s])
	if prefixes := strings.Count(s.name, ":"); len(found) == 0 && prefixes > 0 && prefixes <= maxPrefixes {
		found = u.prefixed(s)
	}
	if u.found == nil {
		u.found = map[symbol][]*declaration{}
	}
	u.found[s] = found
	return found
}

func (u *unit) nearest(all []*declaration) []*declaration {
	var found []*declaration
	best := unreachable - 1
	for _, d := range all {
		if d.unit == u {
			return []*declaration{d}
		}
	}
	for _, d := range all {
		if distance := u.distanceTo(d.unit); distance < best {
			found, best = []*declaration{d}, distance
		} else if distance == best {
			found = append(found, d)
		}
	}
	return found
}

// prefixed follows the namespace prefix of a name: through the file's own
// imports, or else those of the files that share its namespace.
func (u *unit) prefixed(s symbol) []*declaration {
	found := u.throughImports(s, nil)
	if len(found) > 0 {
		return found
	}
	for _, other := range u.units {
		if u.distanceTo(other) != unreachable {
			found = other.throughImports(s, found)
		}
	}
	return found
}

func (u *unit) throughImports(s symbol, found []*declaration) []*declaration {
	u.onTime(u.header.Position)
	for _, imported := range u.imports {
		if rest, ok := strings.CutPrefix(s.name, imported.prefix+":"); ok && imported.prefix != "" {
			for _, d := range imported.visible(symbol{s.kind, rest}) {
				if !slices.Contains(found, d) {
					found = append(found, d)
				}
			}
		}
	}
	return found
}

// lookup returns what s may mean in this file: more than one if it is ambiguous.
func (u *unit) lookup(s symbol) []*declaration {
	if !u.builtIn || u.version == tosca2 {
		if found := u.visible(s); len(found) > 0 {
			return found
		}
	}
	if d := u.normativeNames(u.version)[s]; d != nil {
		return []*declaration{d}
	}
	u.onTime(u.header.Position)
	// A 2.0 file sees the normative types that its 1.x imports see.
	for _, imported := range u.imports {
		if imported.prefix == "" && u.version == tosca2 && u.normativeNames(imported.version)[s] != nil {
			return imported.lookup(s)
		}
	}
	if u.strict() {
		return nil
	}
	// xOpera and Winery use one namespace for all files, whatever they import.
	if found := u.declarations[s]; len(found) > 0 || u.version == tosca2 {
		return found
	}
	// They also know the same normative types whichever 1.x version a file names.
	for _, other := range []version{"1.3", "1.2", "1.1", "1.0"} {
		if strings.HasPrefix(s.name, "tosca") && u.normativeNames(other)[s] != nil {
			return []*declaration{u.normativeNames(other)[s]}
		}
	}
	return nil
}

// resolveName returns what name means as one of the kinds, or reports why not.
func (u *unit) resolveName(name *yamldoc.Node, kinds ...Kind) any {
	for _, kind := range kinds {
		s := symbol{kind, name.Text}
		found := u.lookup(s)
		if len(found) > 1 && u.entry.distanceTo(found[1].unit) == unreachable {
			u.errorf(name.Position, "%q may mean more than one %s", s.name, s.noun()).Hint("write it with the prefix of its import").
				See(found[0].position, "this one").See(found[1].position, "or this one")
		}
		if len(found) > 0 {
			if from := found[0].unit; from.builtIn && u.version != tosca2 && from.version != tosca2 && from.version != u.version {
				u.advisef(slipOtherVersion, name.Position, "%q is a type of TOSCA %s, and this file is %s", s.name, from.version, u.version).
					Hint("correct the file's %s", versionKey)
			}
			return found[0].item
		}
	}
	if !u.missingImport || kinds[0] == repositoryKind {
		u.explainUnknown(symbol{kinds[0], name.Text}, name.Position)
	}
	return nil
}

func (u *unit) explainUnknown(s symbol, at diag.Position) {
	problem := u.errorf(at, "there is no %s %q", s.noun(), s.name)
	if elsewhere := u.declarations[s]; len(elsewhere) > 0 {
		problem.Hint("import its file, and write the import's prefix if it has one").See(shown(elsewhere[0].position), "defined here")
		return
	}
	if dialect := dialectOf(s.name, typeMarks); dialect != "" {
		problem.Hint("it is built into %s, whose dialect of TOSCA opera does not read; define it, or import the file that does", dialect)
		return
	}
	if hint := u.builtinHint(s); hint != "" {
		problem.Hint("%s", hint)
		return
	}
	for kind := range kindCount {
		if len(u.lookup(symbol{kind, s.name})) > 0 {
			problem.Hint("%q is among the %s types", s.name, kind)
			return
		}
	}
	if u.version == tosca2 && u.simple == nil && u.normativeNames("1.3")[s] != nil {
		problem.Hint(`TOSCA 2.0 has no types of its own: define it, or import "profile: %s" and use its short name`, normative.SimpleProfile)
		return
	}
	problem.Hint("define it, or import the file that does").Suggest(s.name, u.namesOf(s.kind))
	u.absentTypes[problem] = !strings.HasPrefix(problem.Remedy, "did you mean")
}

// namesOf yields the names of one kind that a suggestion may draw on.
func (u *unit) namesOf(kind Kind) iter.Seq[string] {
	return func(yield func(string) bool) {
		if _, known := u.sorted[kind]; !known {
			u.sorted[kind] = u.sortedNames(kind)
		}
		slices.Values(u.sorted[kind])(yield)
	}
}

func (u *unit) sortedNames(kind Kind) []string {
	var names []string
	if kind == DataKind {
		names = slices.Collect(maps.Keys(primitives()))
	}
	for s := range u.declarations {
		if s.kind == kind {
			names = append(names, s.name)
		}
	}
	for s := range u.normativeNames(u.version) {
		if s.kind == kind && strings.HasPrefix(s.name, "tosca.") {
			names = append(names, s.name)
		}
	}
	u.onTime(u.header.Position)
	slices.Sort(names)
	return names
}

// findType returns the type that name means, or nil, and reports nothing.
func (u *unit) findType(kind Kind, name string) *Type {
	found := u.lookup(symbol{kind, name})
	if len(found) == 0 {
		return nil
	}
	return found[0].item.(*Type).link()
}

// typeNamed returns the type of one of the kinds that n names. Its ancestors
// are known, but its fields only after a call of complete.
func (u *unit) typeNamed(n *yamldoc.Node, kinds ...Kind) *Type {
	if !u.isName(n) {
		return nil
	}
	if t := u.primitive(n.Text); t != nil && kinds[0] == DataKind && (hasWord(reservedTypes, n.Text) && !u.legacy() || len(u.visible(symbol{DataKind, n.Text})) == 0) {
		if t.Units != nil && !u.legacy() {
			u.advisef(slipUnitType, n.Position, "%q is a type of TOSCA 1.x", n.Text).Hint("TOSCA 2.0 defines it as a data type derived from scalar")
		}
		return t
	}
	t, _ := u.resolveName(n, kinds...).(*Type)
	return t.link()
}

func (u *unit) repository(name *yamldoc.Node) *Repository {
	if !u.isName(name) {
		return nil
	}
	repository, _ := u.resolveName(name, repositoryKind).(*Repository)
	return repository
}
