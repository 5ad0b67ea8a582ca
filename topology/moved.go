package topology

import (
	"cmp"
	"maps"
	"strings"

	"opera/internal/addr"
	"opera/parser"
)

const movedFromKey = "opera.moved_from"

// formerName returns the name under which a template may have been deployed, if
// that is another: by its own word, or because the node that it is a part of has moved.
func (s *scope) formerName(template *parser.NodeTemplate) string {
	if old := template.Metadata[movedFromKey]; old != "" {
		return s.prefix + old
	}
	switch outer := s.outer; {
	case outer == nil:
		return ""
	case outer.former != "":
		return innerPrefix(outer.former, outer.index, outer.key) + template.Name
	case outer.key != "":
		return innerPrefix(outer.name, outer.index, "") + template.Name
	}
	return ""
}

// aliases returns the node's address, and then those that it may have had before
// it was renamed or given a key.
func (n *node) aliases() []addr.Instance {
	all := []addr.Instance{n.address()}
	if n.key != "" {
		all = append(all, addr.Template(n.name).At(n.index))
	}
	if n.former != "" {
		for _, alias := range all {
			alias.Template = addr.Template(n.former)
			all = append(all, alias)
		}
	}
	return all
}

// checkMoves refuses a moved_from whose record would have two owners.
func (b *builder) checkMoves() {
	existing, claimed := map[string]*family{}, map[string]*family{}
	var moved []*family
	for _, s := range b.scopes {
		for template := range s.service.Nodes.Values() {
			if _, written := template.Metadata[movedFromKey]; written {
				moved = append(moved, s.families[template])
			}
		}
	}
	for i := 0; len(moved) > 0 && i < len(b.scopes); i++ {
		for f := range maps.Values(b.scopes[i].families) {
			existing[f.name] = f
		}
	}
	for _, f := range moved {
		at := f.template.Position
		switch other := cmp.Or(existing[f.former], claimed[f.former]); {
		case strings.TrimSpace(f.template.Metadata[movedFromKey]) == "":
			b.errorf(at, "%s of %q is empty", movedFromKey, f.name).Hint("give the name that the template had, or remove it")
		case f.template.Selects():
			b.errorf(at, "%q selects nodes that exist, so it has none to move", f.name).Hint("remove %s", movedFromKey)
		case other == f:
			b.errorf(at, "%s of %q names the template itself", movedFromKey, f.name).Hint("give the name that the template had, or remove it")
		case existing[f.former] != nil:
			b.errorf(at, "%q cannot have moved from %q, which is still in the service", f.name, f.former).
				Hint("remove that template, or remove %s", movedFromKey).See(other.template.Position, "it is here")
		case other != nil:
			b.errorf(at, "both %q and %q have moved from %q", other.name, f.name, f.former).
				Hint("remove %s from the one that is new", movedFromKey).See(other.template.Position, "the other one")
		default:
			claimed[f.former] = f
		}
	}
}

// storedMetadata leaves moved_from out, so that adding or removing it changes no node.
func storedMetadata(template *parser.NodeTemplate) map[string]string {
	if _, moved := template.Metadata[movedFromKey]; !moved {
		return template.Metadata
	}
	metadata := maps.Clone(template.Metadata)
	delete(metadata, movedFromKey)
	return metadata
}
