package parser

import (
	"fmt"
	"slices"

	"opera/parser/yamldoc"
)

var groupGrammar = grammar{"a group", "type properties attributes members", "interfaces targets", ""}

func (r serviceReader) declareGroups(parent *yamldoc.Node) {
	for name, body := range r.section(parent, "groups") {
		if !r.claim(groupNoun, name) {
			continue
		}
		if e, ok := r.entity(name, body, groupGrammar, GroupKind); ok {
			g := &Group{Entity: e}
			g.readMembers = func(within []*Group) { r.readMembers(g, body, within) }
			r.service.Groups.set(name.Text, g)
			r.then(func() { r.readGroup(g, body) })
		}
	}
}

func (r serviceReader) readGroup(g *Group, body *yamldoc.Node) {
	r.readEntity(&g.Entity, body)
	r.checkRequired(&g.Entity, func() string { return fmt.Sprintf("the group %q", g.Name) })
	g.Interfaces = r.interfaceAssignments(body, g.Type)
	g.nodes(nil)
}

// nodes returns the group's Members, reading them first if need be. Within holds
// the groups that wait for them.
func (g *Group) nodes(within []*Group) []*NodeTemplate {
	if read := g.readMembers; read != nil {
		g.readMembers = nil
		read(append(within, g))
	}
	return g.Members
}

func (r serviceReader) readMembers(g *Group, body *yamldoc.Node, within []*Group) {
	held := map[*NodeTemplate]bool{}
	for _, name := range append(r.names(body, "members"), r.names(body, "targets")...) {
		for _, n := range r.member(g, name, within) {
			if r.grow(1, name.Position); !held[n] {
				g.Members, held[n] = append(g.Members, n), true
			}
		}
	}
}

// member returns the node that a name in a group means, or those of the group
// that it means. TOSCA 1.x has groups in a group only where its type says so.
func (r serviceReader) member(g *Group, name *yamldoc.Node, within []*Group) []*NodeTemplate {
	groupTypes := ofKind(g.Type.Members, GroupKind)
	if r.has(nodeNoun, name) || !r.has(groupNoun, name) || r.legacy() && r.strict() && len(groupTypes) == 0 {
		if n := r.node(name); n != nil && r.admits(&g.Entity, name, n.Type) {
			return []*NodeTemplate{n}
		}
		return nil
	}
	inner := r.service.Groups.Get(name.Text)
	r.onTime(name.Position)
	if i := slices.Index(within, inner); i >= 0 {
		r.errorf(name.Position, "a group cannot be its own member: %s", cyclePath(namesIn(within[i:]))).Hint("remove it from the list")
		return nil
	}
	if inner == nil || len(groupTypes) > 0 && !r.admits(&g.Entity, name, inner.Type) {
		return nil
	}
	nodes := inner.nodes(within)
	for _, n := range nodes {
		if len(groupTypes) == 0 && !r.admits(&g.Entity, &yamldoc.Node{Text: n.Name, Position: name.Position}, n.Type) {
			return nil
		}
	}
	return nodes
}
