package topology

import (
	"maps"
	"slices"
	"time"

	"opera/internal/deadline"
	"opera/internal/diag"
	"opera/parser"
)

// Each need takes the first target that fits, and so may take the only one that
// a later need could have had. Then the service is populated again from the
// start, with guidance, so that there is never a choice to undo.

// maxSearched is how many nodes and candidates each of the two ways to look for
// better choices may go through. A count, unlike a time, ends alike in every run.
const maxSearched = 250_000

// searchTime is enough for both, so that the count ends a search and not the deadline.
const searchTime = 2 * time.Second

// A needID names a need in every attempt.
type needID struct {
	node  string
	index int
}

// A pick names a choice in every attempt.
type pick struct {
	need               needID
	target, capability string
}

func (d *need) id() needID { return needID{d.source.id, d.index} }

func (r *relationship) pick() pick { return pick{r.need.id(), r.target.id, r.capability} }

// A guidance makes one attempt differ from another. The first has none.
type guidance struct {
	// failures counts how often a need was left unmet. Those with more go first.
	failures map[needID]int
	banned   map[pick]bool
}

// An outcome is what an attempt has learnt about its choices.
type outcome struct {
	// free holds the choices that could have been made otherwise. One that is
	// kept from the last revision could not.
	free  []*relationship
	unmet []needID
	// culprits are choices of which one must change for the first unmet need to
	// be met.
	culprits     []pick
	firstUnmetAt diag.Position
}

// A search looks for guidance under which all needs are met.
type search struct {
	attempt func(guidance) *builder
	// left is what remains of maxSearched.
	left int
}

// populated returns a builder with all nodes and relationships. If no choice of
// targets meets every need, it is the one that made the first choices.
func populated(definitions *parser.Definitions, options Options, limit *deadline.Deadline) *builder {
	s := search{attempt: func(guide guidance) *builder {
		b := newBuilder(definitions, options, guide, limit)
		b.complete = withinLimits(func() { b.populate(b.newScope(definitions.Service, nil)) })
		return b
	}}
	first := s.attempt(guidance{})
	if !first.complete || len(first.culprits) == 0 {
		return first
	}
	limit.Extend(searchTime)
	s.left = maxSearched
	if b := s.byFailures(first.unmet); b != nil {
		return b
	}
	s.left = maxSearched
	if b := s.byBans(first.culprits, map[pick]bool{}, map[pick]bool{}); b != nil {
		return b
	}
	if s.left <= 0 {
		first.problems.Errorf(first.firstUnmetAt, "looking for other choices of targets passed the limit of %d nodes and candidates", 2*maxSearched).
			Hint("if there is a way to meet all requirements, name the targets of some")
	}
	return first
}

// try makes an attempt, and tells whether that met every need.
func (s *search) try(guide guidance) (*builder, bool) {
	b := s.attempt(guide)
	s.left -= len(b.nodes) + b.used.candidates
	if !b.complete {
		s.left = 0
	}
	return b, b.complete && len(b.unmet) == 0
}

// byFailures lets the needs that were left unmet choose earlier. That settles
// any number of conflicts in a round, but may never settle all.
func (s *search) byFailures(unmet []needID) *builder {
	const maxRounds = 100
	failures := map[needID]int{}
	for round := 0; round < maxRounds && s.left > 0; round++ {
		for _, id := range unmet {
			failures[id]++
		}
		b, met := s.try(guidance{failures: failures})
		if met {
			return b
		}
		unmet = b.unmet
	}
	return nil
}

// byBans bans each culprit in turn, and then those of what fails next. Within
// the limit, it finds a solution if there is one. The cleared choices are those
// whose ban has been tried already, so that a solution must have them.
func (s *search) byBans(culprits []pick, banned, cleared map[pick]bool) *builder {
	cleared = maps.Clone(cleared)
	for _, culprit := range slices.Backward(culprits) {
		if cleared[culprit] || s.left <= 0 {
			continue
		}
		banned[culprit] = true
		b, met := s.try(guidance{banned: banned})
		if met {
			return b
		}
		if found := s.byBans(b.culprits, banned, cleared); found != nil {
			return found
		}
		delete(banned, culprit)
		cleared[culprit] = true
	}
	return nil
}

// leaveUnmet notes a need that cannot have any of the pools' candidates.
func (b *builder) leaveUnmet(d *need, pools ...*pool) {
	if len(b.unmet) == 0 {
		var candidates []candidate
		for _, p := range pools {
			candidates = append(candidates, p.candidates...)
		}
		b.firstUnmetAt, b.culprits = d.Position, b.culpritsOf(d, candidates)
	}
	b.unmet = append(b.unmet, d.id())
}

// culpritsOf returns the free choices that may keep a need from a candidate.
func (b *builder) culpritsOf(d *need, candidates []candidate) []pick {
	found := b.newChooser(d).obstacles(candidates)
	var culprits []pick
	for _, r := range b.free {
		sibling := r.need.source == d.source && r.need.Name == d.Name
		if found.occupied[r.target] || sibling && found.siblings || r.need.consulted && found.conditions || found.dependants[r.target.vertex] {
			culprits = append(culprits, r.pick())
		}
	}
	return culprits
}

// obstacles are the ways in which other choices stand between a need and its
// candidates.
type obstacles struct {
	// occupied holds the candidates that may have room for it without them.
	occupied map[*node]bool
	// dependants holds the vertices through which a cycle may have been closed.
	dependants map[int]bool
	// siblings says that the requirement's other targets matter, and conditions
	// the relationships that functions have followed.
	siblings, conditions bool
}

func (c *chooser) obstacles(candidates []candidate) obstacles {
	d, found := c.need, obstacles{occupied: map[*node]bool{}}
	varying := anyVaries(d.Filter) || anyVaries(d.Definition.Filter)
	for _, option := range candidates {
		c.onTime()
		switch r := d.propose(option); {
		case r.target == d.source || c.guide.banned[r.pick()] || d.Target == nil && r.forbidden() != nil:
		case c.failsFilters(r) != nil:
			found.conditions, found.siblings = true, found.siblings || varying
			found.occupied[r.target] = found.occupied[r.target] || varying
		case c.taken[r.target] != nil:
			found.siblings = found.siblings || c.taken[r.target] != d || varying
		case c.overfills(r) || c.failsAllocation(r) != nil:
			found.occupied[r.target], found.conditions = true, found.conditions || d.Allocation.Len() > 0
		case found.dependants == nil:
			found.dependants = c.dependencies.Dependants(d.source.vertex)
			found.dependants[d.source.vertex] = true
		}
	}
	return found
}

func anyVaries(filter *parser.Expr) (found bool) {
	filter.Walk(func(part *parser.Expr) { found = found || varies(part) })
	return found
}
