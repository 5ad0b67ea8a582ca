package topology

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"opera/internal/addr"
	"opera/parser"
)

// A chooser finds the targets of one need.
type chooser struct {
	*builder
	need *need
	// taken holds the targets that the requirement has already, and which
	// of its needs has each.
	taken map[*node]*need
	// dependants holds the nodes that depend on the need's, once it has met so
	// many cycles that listing them is the cheaper way.
	dependants map[int]bool
	cycles     int
	// uncertain says that there may be more candidates than can be seen.
	uncertain bool
}

func (b *builder) newChooser(d *need) *chooser {
	c := &chooser{builder: b, need: d, taken: map[*node]*need{}}
	for _, sibling := range d.source.needs {
		if sibling.Name == d.Name {
			for _, r := range sibling.relationships {
				c.taken[r.target] = sibling
			}
		}
	}
	return c
}

// An assignmentKey is the same for a need of each instance of a template.
type assignmentKey struct {
	template *parser.NodeTemplate
	index    int
}

// passOver spares a need the search that another instance has made in vain.
func (b *builder) passOver(d *need) bool {
	if !b.hopeless[assignmentKey{d.source.template, d.index}] {
		return false
	}
	d.source.incomplete = true
	b.leaveUnmet(d)
	return true
}

// scopes returns where a need looks for targets: in the node's own scope and then
// in those around it, unless the directives say otherwise. The root has only
// itself, whatever they say.
func (d *need) scopes() []*scope {
	var all []*scope
	for s := d.source.scope; s != nil; s = s.parent() {
		all = append(all, s)
	}
	var directed []*scope
	for _, directive := range d.Directives {
		if directive == "internal" {
			directed = append(directed, all[0])
		} else {
			directed = append(directed, all[1:]...)
		}
	}
	if len(directed) == 0 {
		return all
	}
	return directed
}

// fulfilOpen chooses among all nodes that have the types.
func (b *builder) fulfilOpen(d *need) {
	if b.passOver(d) {
		return
	}
	c, key := b.newChooser(d), d.poolKey()
	for s := d.source.scope; s != nil && len(b.chosenFor(d)) > 0; s = s.parent() {
		c.keepChosen(b.pool(s, key))
	}
	var pools []*pool
	for _, s := range d.scopes() {
		if !c.satisfied() {
			c.uncertain = c.uncertain || s.service.Incomplete
			pools = append(pools, b.pool(s, key))
			c.takeFirst(b.shortlistFor(d, s))
		}
	}
	if c.gaveUp(pools...) {
		c.report(key.String(), "add a node that fits, or name the target in the requirement", c.nearMisses(key))
	}
}

// fulfilAmong chooses among the instances of one template. Each source starts
// at a different one, which spreads the sources evenly.
func (b *builder) fulfilAmong(d *need, targets *family) {
	if b.passOver(d) {
		return
	}
	c, key := b.newChooser(d), poolKey{template: d.Target, capability: d.Capability}
	instances := b.pool(d.source.scope, key)
	c.uncertain = targets.uncertain
	c.keepChosen(instances)
	count := len(instances.candidates)
	for i := 0; i < count && !c.satisfied(); i++ {
		c.try(instances.candidates[(d.source.index*d.count+i)%count])
	}
	if c.gaveUp(instances) {
		c.report(fmt.Sprintf("an instance of %q, which has %d", targets.name, count), "raise its count, or ask for fewer", c.nearMisses(key))
	}
}

func (c *chooser) satisfied() bool { return len(c.need.relationships) >= c.need.count }

// chosenFor returns the targets that a need had in the last revision.
// An abstract node's were recorded for its parts, under their own requirements.
func (b *builder) chosenFor(d *need) []addr.Instance {
	if len(b.options.Chosen) == 0 {
		return nil
	}
	for _, alias := range d.source.aliases() {
		chosen := b.options.Chosen[Choice{alias, d.Name}]
		if d.source.abstract() {
			chosen = slices.Concat(chosen, b.chosenByParts(alias))
		}
		if len(chosen) > 0 {
			return chosen
		}
	}
	return nil
}

func (b *builder) chosenByParts(abstract addr.Instance) []addr.Instance {
	if b.chosenWithin == nil {
		b.chosenWithin = map[string][]addr.Instance{}
		for _, choice := range slices.SortedFunc(maps.Keys(b.options.Chosen), compareChoices) {
			for prefix := outerPrefix(string(choice.Node.Template)); prefix != ""; prefix = outerPrefix(prefix) {
				b.chosenWithin[prefix] = append(b.chosenWithin[prefix], b.options.Chosen[choice]...)
			}
		}
	}
	return b.chosenWithin[innerPrefix(string(abstract.Template), abstract.Index, abstract.Key)]
}

func compareChoices(x, y Choice) int {
	return cmp.Or(x.Node.Compare(y.Node), cmp.Compare(x.Requirement, y.Requirement))
}

// keepChosen tries the targets of the last revision, which no search may change.
func (c *chooser) keepChosen(from *pool) {
	free := c.free
	for _, id := range c.chosenFor(c.need) {
		for _, earlier := range from.withID(id.String()) {
			c.try(earlier)
		}
	}
	c.free = free
}

// takeFirst takes the first candidates that fit. It starts after those that an
// equal demand was refused by, since none of them can have changed its mind.
func (c *chooser) takeFirst(from *pool) {
	asked, general := c.demandBy(c.need)
	refused := 0
	if general {
		refused = from.refused[asked]
	}
	for from.full < len(from.candidates) && c.overfills(c.need.propose(from.candidates[from.full])) {
		c.uncertain = c.uncertain || from.candidates[from.full].node.uncertain
		from.full++
	}
	refused = max(refused, from.full)
	sieves := slices.Concat(c.sievesFor(from, c.need, c.need.Definition.Filter, true), c.sievesFor(from, c.need, c.need.Filter, true))
	for i := refused; !c.satisfied(); i++ {
		next := sift(sieves, i)
		if i == refused {
			refused = next
		}
		if i = next; i == len(from.candidates) {
			break
		}
		if suits := c.try(from.candidates[i]); !suits && i == refused {
			refused++
		}
	}
	if general && refused > 0 {
		if from.refused == nil {
			from.refused = map[demand]int{}
		}
		from.refused[asked] = refused
	}
}

// try takes a candidate if it can. It is false for one that does not suit the
// demand, whatever node that is made by.
func (c *chooser) try(option candidate) bool {
	if c.satisfied() {
		return true
	}
	c.uncertain = c.uncertain || option.node.uncertain
	r := c.need.propose(option)
	if c.unsuitable(r) != nil {
		return false
	}
	if !c.guide.banned[r.pick()] && c.ruledOut(r) == nil {
		r.automatic, c.taken[r.target] = true, c.need
		c.free = append(c.free, r)
		c.establish(r)
	}
	return true
}

// ruledOut returns why this node cannot have a target that suits it, or nil.
func (c *chooser) ruledOut(r *relationship) reason {
	switch {
	case r.target == c.need.source:
		return because("is the node itself")
	case c.taken[r.target] != nil:
		return because("is a target of this requirement already")
	case c.closesCycle(r.target):
		return because("depends on this node, so it would close a cycle")
	}
	return nil
}

func (c *chooser) closesCycle(target *node) bool {
	const many = 4
	if c.dependants != nil {
		return c.dependants[target.vertex]
	}
	closes := c.dependencies.Reaches(target.vertex, c.need.source.vertex)
	if closes {
		c.cycles++
	}
	if c.cycles == many {
		c.dependants = c.dependencies.Dependants(c.need.source.vertex)
	}
	return closes
}

// gaveUp notes that the pools held too few targets, and tells whether that is an
// error.
func (c *chooser) gaveUp(pools ...*pool) bool {
	d := c.need
	if c.satisfied() || d.Optional {
		return false
	}
	d.source.incomplete = true
	if c.uncertain || d.source.scope.exposes(d.source.template, d.Name) {
		return false
	}
	c.hopeless[assignmentKey{d.source.template, d.index}] = true
	c.leaveUnmet(d, pools...)
	return true
}
