package topology

import (
	"fmt"
	"strings"

	"opera/internal/value"
	"opera/parser"
)

// A pool is a list of candidates, with what spares each of many requirements a
// search through all of them.
type pool struct {
	candidates []candidate
	// byID holds the candidates by their ID or, if abstract, their inner prefix.
	byID map[string][]candidate
	// byValue splits the pool by the value of an expression, given by its
	// signature. A nil entry says that the values do not allow that.
	byValue map[string]map[any]*pool
	// columns holds the candidates' properties likewise.
	columns map[string]*column
	// asked counts the filters that would have used a column.
	asked map[string]int
	// full counts the leading candidates that have no room for another relationship.
	full int
	// refused counts the leading candidates that will never suit a demand.
	refused map[demand]int
}

// poolOf returns the pool of a need that has only one target to propose.
func poolOf(r *relationship) *pool { return &pool{candidates: []candidate{{r.target, r.capability}}} }

// withID returns the candidates on the node that has, or stands for, an ID.
func (p *pool) withID(id string) []candidate {
	if p.byID == nil {
		p.byID = make(map[string][]candidate, len(p.candidates))
		for _, c := range p.candidates {
			for _, alias := range c.node.aliases() {
				name := alias.String()
				p.byID[name] = append(p.byID[name], c)
				if c.node.abstract() {
					p.byID[innerPrefix(string(alias.Template), alias.Index, alias.Key)] = p.byID[name]
				}
			}
		}
	}
	for id != "" && p.byID[id] == nil {
		id = outerPrefix(id)
	}
	return p.byID[id]
}

// A demand is all that a need asks of a candidate, whichever node has the need.
type demand struct {
	source, relationship *parser.Type
	scope                *scope
	conditions           string
}

// demandBy is false for a need whose conditions depend on its own node.
func (b *builder) demandBy(d *need) (demand, bool) {
	var conditions strings.Builder
	general := sign(&conditions, d.Filter) && sign(&conditions, d.Definition.Filter)
	for property, amount := range d.Allocation.All() {
		conditions.WriteString(property)
		general = general && sign(&conditions, amount)
	}
	return demand{d.source.template.Type, d.RelationshipType(), d.source.scope, conditions.String()}, general
}

// sign writes a text that is the same for expressions that are. It is false for
// one that reads more than inputs and the candidate.
func sign(out *strings.Builder, e *parser.Expr) bool {
	if e == nil {
		return true
	}
	fmt.Fprintf(out, "(%d%T%s", e.Form, e.Literal, value.Encode(e.Literal))
	defer out.WriteByte(')')
	if e.Detail != nil {
		fmt.Fprintf(out, "%s%q%q", e.Function, e.Keys, e.Secret)
		if varies(e) || e.Calls("node_index") || e.Path != nil && !signPath(out, e.Path) {
			return false
		}
	}
	for _, arg := range e.Args {
		if !sign(out, arg) {
			return false
		}
	}
	return true
}

// varies tells whether a call's value changes as relationships are made.
func varies(e *parser.Expr) bool {
	return e.Calls("relationship_index") || e.Calls("available_allocation")
}

func signPath(out *strings.Builder, path *parser.Path) bool {
	for _, step := range path.Steps {
		if step.Kind != parser.ToTarget && step.Kind != parser.ToCapability {
			return false
		}
		fmt.Fprintf(out, "/%d%q%p", step.Kind, step.Name, step.Type)
	}
	return path.Start == parser.Self && len(path.Steps) > 0
}

// shortlistFor returns those of a scope's candidates that a need has to try.
func (b *builder) shortlistFor(d *need, s *scope) *pool {
	return b.shortlist(b.shortlist(b.pool(s, d.poolKey()), d, d.Definition.Filter), d, d.Filter)
}

// shortlist narrows a pool by the first clause of the need's filter that asks
// for a value to equal a constant.
func (b *builder) shortlist(whole *pool, d *need, clause *parser.Expr) *pool {
	if clause.Calls("and") {
		for _, part := range clause.Args {
			if short := b.shortlist(whole, d, part); short != whole {
				return short
			}
		}
	}
	var signature strings.Builder
	if !clause.Calls("equal") || !clause.Args[0].Calls("get_property") || !sign(&signature, clause.Args[0]) {
		return whole
	}
	wanted, ok := lookupKey(b.fold(context{self: d.propose(candidate{}).place(), mode: filtering}, clause.Args[1]))
	if !ok || wanted == nil || readsCandidate(clause.Args[1]) {
		return whole
	}
	split, ok := whole.byValue[signature.String()]
	if !ok {
		split = b.splitPool(whole, d, clause.Args[0])
		put(&whole.byValue, signature.String(), split)
	}
	if split == nil {
		return whole
	}
	if short := split[wanted]; short != nil {
		return short
	}
	return &pool{}
}

// readsCandidate tells whether e may depend on more than the source node.
func readsCandidate(e *parser.Expr) (found bool) {
	e.Walk(func(part *parser.Expr) {
		found = found || varies(part)
		if part.Form == parser.CallForm && part.Path != nil {
			steps := part.Path.Steps
			found = found || len(steps) != 1 || steps[0].Kind != parser.ToSource
		}
	})
	return found
}

func (b *builder) splitPool(whole *pool, d *need, by *parser.Expr) map[any]*pool {
	split := map[any]*pool{}
	for _, c := range whole.candidates {
		key, ok := lookupKey(b.fold(context{self: d.propose(c).place(), mode: filtering}, by))
		if !ok {
			return nil
		}
		if split[key] == nil {
			split[key] = &pool{}
		}
		split[key].candidates = append(split[key].candidates, c)
	}
	return split
}

// lookupKey is false for a value that may equal one which is not identical.
func lookupKey(e Expr) (any, bool) {
	switch v := e.Value.(type) {
	case value.Jinja, value.Spliced:
		return value.Verbatim(v), true
	case string, int64, bool:
		return v, true
	}
	return nil, isNil(e)
}
