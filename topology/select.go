package topology

import (
	"fmt"
	"slices"

	"opera/parser"
)

// makeSelections settles the "select" templates of a scope.
func (b *builder) makeSelections(s *scope) {
	var created []*node
	for template := range s.service.Nodes.Values() {
		if !template.Selects() {
			continue
		}
		if anyVaries(template.Filter) {
			b.allocateNamed(s)
		}
		f := s.families[template]
		if members := b.instances(f); len(members) > 0 && members[0].family == f {
			s.nodes, created = append(s.nodes, members...), append(created, members...)
		}
	}
	for _, n := range created {
		b.listNeeds(n)
	}
	clear(s.pools)
}

// allocateNamed fulfils the needs that allocate from a known target, so that a
// filter sees what they leave.
func (b *builder) allocateNamed(s *scope) {
	for _, n := range s.nodes {
		for _, d := range n.needs {
			if targets := s.families[d.Target]; targets != nil && targets.stage == done && d.Allocation.Len() > 0 && !d.Optional {
				b.fulfil(d)
			}
		}
	}
}

// selectNodes makes a "select" template stand for nodes made elsewhere. It is
// false if the template is to be instantiated after all.
func (b *builder) selectNodes(f *family) bool {
	if handed := f.scope.handed[parser.RequirementTarget{Node: f.template}]; len(handed) > 0 {
		for _, r := range handed {
			f.members = append(f.members, r.target)
		}
		return true
	}
	count := 1
	if f.template.Count != nil {
		count = b.countOf(f, f.template.Count)
	}
	found, misses := b.selectable(f, count)
	if len(found) < count && (f.template.Abstract() || slices.Contains(f.template.Directives, "create")) {
		return false
	}
	f.members, f.uncertain = found, f.uncertain || len(found) < count
	if len(found) < count && !f.scope.exposes(f.template, "") && !f.scope.service.Incomplete {
		problem := b.errorf(f.template.Position, "no node can be selected as %q, which needs one of type %s", f.name, f.template.Type.Name)
		if count > 1 {
			problem.Summary = fmt.Sprintf("%q needs %d nodes of type %s, and only %d can be selected", f.name, count, f.template.Type.Name, len(found))
		}
		explain(problem.Hint("add such a node to the service: opera selects only among its nodes"), misses)
	}
	return true
}

// selectable returns the first nodes that a "select" template may stand for.
func (b *builder) selectable(f *family, count int) (found []*node, misses []miss) {
	for s := f.scope; s != nil; s = s.parent() {
		for _, c := range b.pool(s, poolKey{nodeType: f.template.Type}).candidates {
			if len(found) == count {
				return found, nil
			}
			if why := b.unselectable(f, c.node); why != nil {
				misses = addMiss(misses, c.node, why)
			} else {
				found = append(found, c.node)
			}
		}
	}
	return found, misses
}

func (b *builder) unselectable(f *family, n *node) reason {
	b.onTime()
	if slices.ContainsFunc(n.template.Requirements, func(a *parser.RequirementAssignment) bool { return a.Target == f.template }) {
		return because("requires the selected node, so it cannot be that node")
	}
	return b.failsFilter(context{self: n.place(), scope: f.scope}, f.template.Filter)
}
