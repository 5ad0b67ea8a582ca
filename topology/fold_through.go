package topology

import (
	"slices"

	"opera/internal/value"
	"opera/parser"
)

// readPicked reads a 1.x call that picks among the targets of a requirement, such
// as [ SELF, members, ALL, address ]. It is false for other calls.
func (b *builder) readPicked(c context, call *parser.Expr, n *node, args []Expr) (Expr, bool) {
	for ; call.Path.Loose && n != nil && len(args) > 2 && n.template.Type.Requirements.Has(nameOf(args[0])); args = args[1:] {
		relationships := b.outgoing(n, nameOf(args[0]))
		if found, picks := b.pickTargets(c, n, relationships, args[1]); picks {
			onward := &parser.Expr{Position: call.Position, Detail: &parser.Detail{
				Function: call.Function, Path: &parser.Path{Loose: true, Steps: []parser.Step{{Kind: parser.ToRelationship}}},
			}}
			return b.gather(found, func(p place) Expr { return b.readAt(c, onward, p, args[2:]) }), true
		}
		if len(relationships) == 0 {
			break
		}
		n = relationships[0].target
	}
	return Expr{}, false
}

// pickTargets is false if arg is not ALL, an index or a key.
func (b *builder) pickTargets(c context, n *node, among []*relationship, arg Expr) (selection, bool) {
	name, isName := value.String(arg.Value)
	_, isIndex := arg.Value.(int64)
	switch {
	case isUnknown(arg):
		return selection{unknown: true}, true
	case name == "ALL":
		return choose(b, c, parser.Index{All: true}, among, n.incomplete), true
	case isIndex:
		return choose(b, c, parser.Index{Expr: &parser.Expr{Position: c.at, Literal: arg.Value}}, among, n.incomplete), true
	case !isName || len(among) == 0 || among[0].target.keys == nil:
		return selection{}, false
	}
	if kind := among[0].target.template.Type; kind.Requirements.Has(name) || kind.Capabilities.Has(name) {
		return selection{}, false
	}
	if i := slices.IndexFunc(among, func(r *relationship) bool { return r.target.key == name || r.target.uncertain }); i >= 0 {
		return only(among[i].place()), true
	}
	return selection{unknown: !isNil(b.missing(c, c.at, "requirement %q of %q has no target with the key %s", among[0].need.Name, n.label(), show(arg)))}, true
}

// isPicked tells whether a path that has led to p is one that readPicked goes on with.
func isPicked(path *parser.Path, p place) bool {
	return path.Loose && len(path.Steps) > 0 && p.relationship != nil
}
