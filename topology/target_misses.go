package topology

import (
	"fmt"

	"opera/internal/diag"
)

// A reason finishes a sentence about a node that does not fit. It is put into
// words only if nothing else fits.
type reason func() string

func because(text string) reason { return func() string { return text } }

// A miss is a near candidate.
type miss struct {
	node *node
	why  reason
}

// maxMisses is how many near candidates a message shows.
const maxMisses = 8

func addMiss(misses []miss, n *node, why reason) []miss {
	if len(misses) == maxMisses {
		return misses
	}
	return append(misses, miss{n, why})
}

func explain(problem *diag.Diagnostic, misses []miss) {
	for _, m := range misses {
		problem.See(m.node.position(), m.node.label()+" "+m.why())
	}
}

// nearMisses says what is wrong with the first candidates or, if there are none,
// with the nodes that have half of what the key asks for.
func (c *chooser) nearMisses(key poolKey) []miss {
	var misses []miss
	s := c.need.source.scope
	add := func(from poolKey, objection func(*relationship) reason) {
		for _, near := range c.pool(s, from).candidates {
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
