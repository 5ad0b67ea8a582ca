package topology

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// A chooser finds the targets of one need.
type chooser struct {
	*builder
	need *need
	// taken holds the targets that the requirement has already.
	taken map[*node]bool
	// dependants holds the nodes that depend on the need's, once it has met so
	// many cycles that listing them is the cheaper way.
	dependants map[int]bool
	cycles     int
	// uncertain says that there may be more candidates than can be seen.
	uncertain bool
}

func (b *builder) newChooser(d *need) *chooser {
	c := &chooser{builder: b, need: d, taken: map[*node]bool{}}
	for _, sibling := range d.source.needs {
		if sibling.Name == d.Name {
			for _, r := range sibling.relationships {
				c.taken[r.target] = true
			}
		}
	}
	return c
}

// fulfilOpen chooses from the node's own scope, then from those around it.
func (b *builder) fulfilOpen(d *need) {
	c, key := b.newChooser(d), d.poolKey()
	for s := d.source.scope; s != nil && !c.satisfied(); s = s.parent() {
		c.uncertain = c.uncertain || s.service.Incomplete
		c.keepChosen(s.pool(key))
		c.takeFirst(b.shortlistFor(d, s))
	}
	if c.gaveUp() {
		c.report(key.String(), "add a node that fits, or name the target in the requirement", c.nearMisses(key))
	}
}

// fulfilAmong chooses among the instances of one template. Each source starts
// at a different one, which spreads the sources evenly.
func (b *builder) fulfilAmong(d *need, targets *family) {
	c, key := b.newChooser(d), poolKey{template: d.Target, capability: d.Capability}
	instances := d.source.scope.pool(key)
	c.uncertain = targets.uncertain
	c.keepChosen(instances)
	count := len(instances.candidates)
	for i := 0; i < count && !c.satisfied(); i++ {
		c.try(instances.candidates[(d.source.index*d.count+i)%count])
	}
	if c.gaveUp() {
		c.report(fmt.Sprintf("an instance of %q, which has %d", targets.name, count), "raise its count, or ask for fewer", c.nearMisses(key))
	}
}

func (c *chooser) satisfied() bool { return len(c.need.relationships) >= c.need.count || c.overLimit }

// chosenFor returns the IDs of the targets that a need had in the last revision.
// An abstract node's were recorded for its parts, under their own requirements.
func (b *builder) chosenFor(d *need) []string {
	if !d.source.abstract() {
		return b.options.Chosen[Choice{d.source.id, d.Name}]
	}
	if b.chosenWithin == nil {
		b.chosenWithin = map[string][]string{}
		for _, choice := range slices.SortedFunc(maps.Keys(b.options.Chosen), compareChoices) {
			for prefix := outerPrefix(choice.Node); prefix != ""; prefix = outerPrefix(prefix) {
				b.chosenWithin[prefix] = append(b.chosenWithin[prefix], b.options.Chosen[choice]...)
			}
		}
	}
	return slices.Concat(b.options.Chosen[Choice{d.source.id, d.Name}], b.chosenWithin[d.source.innerPrefix()])
}

func compareChoices(x, y Choice) int {
	return cmp.Or(cmp.Compare(x.Node, y.Node), cmp.Compare(x.Requirement, y.Requirement))
}

// keepChosen tries the targets of the last revision.
func (c *chooser) keepChosen(from *pool) {
	for _, id := range c.chosenFor(c.need) {
		for _, earlier := range from.withID(id) {
			c.try(earlier)
		}
	}
}

// takeFirst takes the first candidates that fit. It starts after those that an
// equal demand was refused by, since none of them can have changed its mind.
func (c *chooser) takeFirst(from *pool) {
	asked, general := c.need.demand()
	refused := 0
	if general {
		refused = from.refused[asked]
	}
	for i := refused; i < len(from.candidates) && !c.satisfied(); i++ {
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
	if c.candidates++; c.candidates > maxCandidates {
		c.exceed(c.need.Position, "choosing targets passed the limit of %d candidates; name the targets of more requirements", maxCandidates)
	}
	c.uncertain = c.uncertain || option.node.uncertain
	r := c.need.propose(option)
	if c.unsuitable(r) != nil {
		return false
	}
	if c.ruledOut(r) == nil {
		r.automatic, c.taken[r.target] = true, true
		c.establish(r)
	}
	return true
}

// ruledOut returns why this node cannot have a target that suits it, or nil.
func (c *chooser) ruledOut(r *relationship) reason {
	switch {
	case r.target == c.need.source:
		return because("is the node itself")
	case c.taken[r.target]:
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

// gaveUp notes that targets are missing, and tells whether that is an error.
func (c *chooser) gaveUp() bool {
	d := c.need
	if c.satisfied() || d.Optional {
		return false
	}
	d.source.incomplete = true
	return !c.uncertain && !d.source.scope.exposes(d.source.template, d.Name)
}

// nearMisses says what is wrong with the first candidates or, if there are none,
// with the nodes that have half of what the key asks for.
func (c *chooser) nearMisses(key poolKey) []miss {
	var misses []miss
	s := c.need.source.scope
	add := func(from poolKey, objection func(*relationship) reason) {
		for _, near := range s.pool(from).candidates {
			if len(misses) == maxMisses {
				return
			}
			if why := objection(c.need.propose(near)); why != nil && near.node != c.need.source {
				misses = append(misses, miss{near.node, why})
			}
		}
	}
	add(key, func(r *relationship) reason {
		if why := c.ruledOut(r); why != nil {
			return why
		}
		return c.unsuitable(r)
	})
	if len(misses) > 0 || key.nodeType == nil || key == (poolKey{nodeType: key.nodeType}) {
		return misses
	}
	add(poolKey{nodeType: key.nodeType}, func(*relationship) reason { return because("is of that type, but lacks the capability") })
	key.nodeType = nil
	add(key, func(r *relationship) reason {
		return because("has the capability, but is of type " + r.target.template.Type.Name)
	})
	return misses
}

func (c *chooser) report(wanted, hint string, misses []miss) {
	d := c.need
	if d.count > 1 {
		wanted = fmt.Sprintf("%d targets and has %d; each must be %s", d.count, len(d.relationships), wanted)
	}
	explain(c.errorf(d.Position, "requirement %q of %q cannot be fulfilled: it needs %s", d.Name, d.source.label(), wanted).Hint("%s", hint), misses)
}
