package parser

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"opera/internal/diag"
	"opera/parser/yamldoc"
)

// Other 1.x tools read a type only once a template uses it, so shared catalogues hold
// broken types. The service is read again without these. If it is then none the
// worse, nothing uses them, and their faults are one warning.

// maxRounds bounds how often that is tried, since leaving out one type may break another.
const maxRounds = 10

// runByOpera names the operations that run though nothing calls them.
const runByOpera = "create configure start stop delete check pre_configure_source pre_configure_target " +
	"post_configure_source post_configure_target add_target add_source remove_target remove_source target_changed"

// A piece is a type, or with a section and a name one of its parts.
type piece struct {
	location      string
	symbol        symbol
	section, name string
}

func (p piece) quotedName() string { return strconv.Quote(cmp.Or(p.name, p.symbol.name)) }

// omissions holds the pieces that are left out, each with its faults.
type omissions map[piece]diag.List

// withoutUnusedFaults returns the outcome of reading the service without the faulty
// pieces that nothing uses, or first if there are none.
func withoutUnusedFaults(first *parser, entry string) *parser {
	p, omitted, needed := first, omissions{}, map[piece]bool{}
	for round := 0; p.revise(omitted, needed); round++ {
		if round == maxRounds || len(omitted) == 0 {
			return first
		}
		p = newParser(p.files, p.options, p.deadline)
		p.omitted = omitted
		p.parse(entry)
	}
	faults := slices.Concat(slices.Collect(maps.Values(omitted))...)
	if len(faults) == 0 {
		return first
	}
	// Each round has read the files anew, so positions are compared by what they say.
	warning := *slices.MinFunc(faults, func(a, b *diag.Diagnostic) int {
		x, y := a.Position, b.Position
		return cmp.Or(cmp.Compare(x.File.Location, y.File.Location), cmp.Compare(x.Line, y.Line), cmp.Compare(x.Column, y.Column), cmp.Compare(a.Summary, b.Summary))
	})
	warning.Severity, warning.Summary = diag.SeverityWarning, "in a definition that nothing uses, "+warning.Summary
	warning.CountAlike(len(faults) - 1)
	p.problems = append(p.problems, &warning)
	return p
}

// revise omits the pieces that p found dispensable or, if there are no more, puts back
// for good those that its errors name. It reports whether it changed anything.
func (p *parser) revise(omitted omissions, needed map[piece]bool) bool {
	before := len(omitted)
	for piece, faults := range p.dispensable {
		if !needed[piece] {
			omitted[piece] = faults
		}
	}
	if len(omitted) > before {
		return true
	}
	for piece := range omitted {
		if slices.ContainsFunc(p.problems, func(d *diag.Diagnostic) bool {
			return d.Severity == diag.SeverityError && strings.Contains(d.Summary, piece.quotedName())
		}) {
			delete(omitted, piece)
			needed[piece] = true
		}
	}
	return len(omitted) < before
}

// omit takes the omitted pieces out of a file's tree, and returns the problems of its YAML that are left.
func (o omissions) omit(location string, root *yamldoc.Node, problems diag.List) diag.List {
	if len(o) == 0 || root == nil {
		return problems
	}
	repeats := repeatedKeys(problems)
	gone := map[*diag.Diagnostic]bool{}
	for _, d := range repeats.within(root) {
		gone[d] = true
	}
	o.cut(location, root)
	for _, d := range repeats.within(root) {
		delete(gone, d)
	}
	return slices.DeleteFunc(problems, func(d *diag.Diagnostic) bool { return gone[d] })
}

func (o omissions) cut(location string, root *yamldoc.Node) {
	for piece := range o {
		types := root.Get(piece.symbol.kind.String() + "_types")
		switch {
		case piece.location != location || types == nil:
		case piece.section == "":
			*types = without(types, piece.symbol.name)
		case types.Get(piece.symbol.name) != nil:
			// The nodes on the way may be shared with an alias.
			types.Children = slices.Clone(types.Children)
			body := types.Get(piece.symbol.name)
			body.Children = slices.Clone(body.Children)
			*body.Get(piece.section) = without(body.Get(piece.section), piece.name)
		}
	}
}

// without returns a map, or a list of maps with one key, less the entry of that name.
func without(n *yamldoc.Node, name string) yamldoc.Node {
	rest := *n
	rest.Children = nil
	for key, entry := range n.Entries() {
		if key.Text != name {
			rest.Children = append(rest.Children, *key, *entry)
		}
	}
	for item := range n.Items() {
		if item.Get(name) == nil {
			rest.Children = append(rest.Children, *item)
		}
	}
	return rest
}

// faultFinder holds the errors by where they start.
type faultFinder map[diag.Position]diag.List

func (f faultFinder) within(nodes ...*yamldoc.Node) (faults diag.List) {
	for _, n := range nodes {
		// A map starts where its first key does.
		if len(n.Children) == 0 || startOf(n.Children[0].Position) != startOf(n.Position) {
			faults = append(faults, f[startOf(n.Position)]...)
		}
		for i := range n.Children {
			faults = append(faults, f.within(&n.Children[i])...)
		}
	}
	return faults
}

// repeatedKeys finds each key that a map has twice by the first one, since the tree lacks the second.
func repeatedKeys(problems diag.List) faultFinder {
	finder := faultFinder{}
	for _, d := range problems {
		if first, repeats := yamldoc.FirstOfRepeatedKey(d); repeats {
			finder[startOf(first)] = append(finder[startOf(first)], d)
		}
	}
	return finder
}

func startOf(at diag.Position) diag.Position {
	at.Length = 0
	return at
}

// findDispensable lists the faulty pieces that the service might do without.
func (p *parser) findDispensable() {
	if p.options.Standard || !p.problems.HasErrors() || p.missingImport {
		return
	}
	finder := faultFinder{}
	for _, d := range p.problems {
		if d.Severity == diag.SeverityError {
			finder[startOf(d.Position)] = append(finder[startOf(d.Position)], d)
		}
	}
	repeats := repeatedKeys(p.problems)
	p.dispensable = omissions{}
	for _, t := range p.types {
		if u := t.unit; u.lenient() && u.location != libraryLocation {
			p.onTime(t.Position)
			u.findDispensableIn(t, finder, repeats)
		}
	}
}

func (u *unit) findDispensableIn(t *Type, finder, repeats faultFinder) {
	whole := piece{location: u.location, symbol: symbol{t.Kind, t.Name}}
	// A repeated key may hide what a part does, so it excuses only a whole type.
	faults := slices.Concat(finder.within(t.name, t.body), repeats.within(t.name, t.body))
	// Without one of two types of a name, the other would silently take its place.
	sought := func(other *unit) bool { return other.found[whole.symbol] != nil }
	if (len(faults) > 0 || t.broken) && u != u.entry && !t.used && (len(u.declarations[whole.symbol]) == 1 || !slices.ContainsFunc(u.units, sought)) {
		u.dispensable[whole] = faults
		return
	}
	if len(faults) == 0 {
		return
	}
	for _, section := range []string{"properties", "attributes", "capabilities", "requirements", "interfaces"} {
		parts := []*yamldoc.Node{t.body.Get(section)}
		for _, holder := range slices.AppendSeq(parts, parts[0].Items()) {
			for name, body := range holder.Entries() {
				// In the user's own file, a fault is far likelier a slip of the hand.
				faults := finder.within(name, body)
				excusable := u != u.entry || !slices.ContainsFunc(faults, func(d *diag.Diagnostic) bool { return !u.absentTypes[d] })
				if len(faults) > 0 && excusable && t.canSpare(section, name.Text, body) {
					u.dispensable[piece{u.location, whole.symbol, section, name.Text}] = faults
				}
			}
		}
	}
}

// canSpare reports whether a part of t does nothing until something names it.
func (t *Type) canSpare(section, name string, body *yamldoc.Node) bool {
	parent := cmp.Or(t.Parent, &Type{})
	switch section {
	case "properties":
		d := t.Properties.Get(name)
		return !parent.Properties.Has(name) && d != nil && !d.Required && t.Kind != DataKind && !actedOn(name)
	case "attributes":
		return !parent.Attributes.Has(name) && !actedOn(name)
	case "capabilities":
		return !parent.Capabilities.Has(name) && name != "scalable"
	case "interfaces":
		// Its type may be unknown, so only its operations tell whether opera would run it.
		for _, operations := range []*yamldoc.Node{body, body.Get("operations")} {
			for operation := range operations.Entries() {
				if hasWord(runByOpera, operation.Text) {
					return false
				}
			}
		}
		return !parent.Interfaces.Has(name)
	}
	d := t.Requirements.Get(name)
	return !parent.Requirements.Has(name) && d != nil && d.Count.Min == 0
}

// actedOn reports whether opera may read a value though no function names it.
func actedOn(name string) bool {
	return hasWord(readByOpera, name) || hasWord(hostSettings, name)
}

// markUsed notes that a template is of type t.
func (t *Type) markUsed() {
	for ; t != nil && !t.used; t = t.Parent {
		t.used = true
	}
}
