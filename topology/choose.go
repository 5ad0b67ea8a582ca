package topology

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"opera/parser"
	"opera/parser/diag"
)

// A candidate is a node with the capability that a requirement asks for.
type candidate struct {
	node       *node
	capability string
}

// A poolKey is what a requirement asks of the types alone.
type poolKey struct {
	nodeType, capabilityType *parser.Type
	// template is set instead of the types where the requirement names one.
	template   *parser.NodeTemplate
	capability string
}

func (d *need) poolKey() poolKey {
	return poolKey{
		nodeType:       cmp.Or(d.NodeType, d.Definition.Node),
		capabilityType: cmp.Or(d.CapabilityType, d.Definition.Capability),
		capability:     cmp.Or(d.Capability, d.Definition.CapabilityName),
	}
}

func (k poolKey) String() string {
	wanted := "a node"
	if k.nodeType != nil {
		wanted += " of type " + k.nodeType.Name
	}
	if k.capability != "" {
		return fmt.Sprintf("%s with the capability %q", wanted, k.capability)
	}
	if k.capabilityType != nil {
		wanted += " with a capability of type " + k.capabilityType.Name
	}
	return wanted
}

// offers returns the capabilities of a node type that the key asks for. A key
// that asks for none is met by the empty name.
func (k poolKey) offers(nodeType *parser.Type) []string {
	if k.capabilityType == nil && k.capability == "" {
		return []string{""}
	}
	var names []string
	for name, capability := range nodeType.Capabilities.All() {
		if (k.capability == "" || k.capability == name) && capability.Type.DerivesFrom(k.capabilityType) {
			names = append(names, name)
		}
	}
	return names
}

// pool returns the scope's candidates for a key, in template order.
func (s *scope) pool(key poolKey) []candidate {
	pool, ok := s.pools[key]
	if ok {
		return pool
	}
	for _, n := range s.nodes {
		if n.template.Type.DerivesFrom(key.nodeType) {
			for _, capability := range key.offers(n.template.Type) {
				pool = append(pool, candidate{n, capability})
			}
		}
	}
	s.pools[key] = pool
	return pool
}

// A reason finishes a sentence about a node that does not fit. It is put into
// words only if nothing else fits.
type reason func() string

func because(text string) reason { return func() string { return text } }

// A miss is a near candidate.
type miss struct {
	node *node
	why  reason
}

func addMiss(misses []miss, n *node, why reason) []miss {
	const shown = 8
	if len(misses) == shown {
		return misses
	}
	return append(misses, miss{n, why})
}

func explain(problem *diag.Diagnostic, misses []miss) {
	for _, m := range misses {
		problem.See(m.node.position(), m.node.label()+" "+m.why())
	}
}

// A chooser finds the targets of one need.
type chooser struct {
	*builder
	need *need
	// taken holds the targets that the requirement has already.
	taken  map[*node]bool
	misses []miss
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
		c.uncertain = c.uncertain || s.incomplete()
		c.chooseFrom(s.pool(key), 0)
	}
	if c.gaveUp() {
		c.noteWrongTypes(key)
		c.report(key.String(), "add a node that fits, or name the target in the requirement")
	}
}

// fulfilAmong chooses among the instances of one template. Each source starts
// at a different one, which spreads the sources evenly.
func (b *builder) fulfilAmong(d *need, targets *family) {
	key := poolKey{template: d.Target, capability: d.Capability}
	pool, ok := d.source.scope.pools[key]
	if !ok {
		for _, member := range targets.members {
			pool = append(pool, candidate{member, d.Capability})
		}
		d.source.scope.pools[key] = pool
	}
	c := b.newChooser(d)
	c.uncertain = targets.uncertain
	c.chooseFrom(pool, d.source.index*d.count)
	if c.gaveUp() {
		c.report(fmt.Sprintf("an instance of %q, which has %d", targets.name, len(pool)), "raise its count, or ask for fewer")
	}
}

func (c *chooser) satisfied() bool { return len(c.need.relationships) >= c.need.count || c.overLimit }

// chooseFrom tries the targets of the last revision, then the pool from start.
func (c *chooser) chooseFrom(pool []candidate, start int) {
	for _, id := range c.options.Chosen[Choice{c.need.source.id, c.need.Name}] {
		for _, earlier := range c.withID(pool, id) {
			c.try(earlier)
		}
	}
	c.misses = nil
	for i := 0; i < len(pool) && !c.satisfied(); i++ {
		c.try(pool[(start+i)%len(pool)])
	}
}

// withID returns the pool's candidates on the node that has, or lands on, an ID.
func (b *builder) withID(pool []candidate, id string) []candidate {
	if len(pool) == 0 {
		return nil
	}
	index, ok := b.shared.poolIndexes[&pool[0]]
	if !ok {
		index = make(map[string][]candidate, len(pool))
		for _, c := range pool {
			key := c.node.id
			if c.node.abstract() {
				key = c.node.innerPrefix()
			}
			index[key] = append(index[key], c)
		}
		b.shared.poolIndexes[&pool[0]] = index
	}
	for id != "" && index[id] == nil {
		id = id[:strings.LastIndexByte(id[:len(id)-1], '/')+1]
	}
	return index[id]
}

func (c *chooser) try(option candidate) {
	if option.node == c.need.source || c.satisfied() {
		return
	}
	if c.candidates++; c.candidates > maxCandidates {
		c.exceed(c.need.Position, "choosing targets passed the limit of %d candidates; name the targets of more requirements", maxCandidates)
	}
	c.uncertain = c.uncertain || option.node.uncertain
	r := c.need.propose(option)
	if why := c.objection(r); why != nil {
		c.misses = addMiss(c.misses, option.node, why)
		return
	}
	r.automatic, c.taken[r.target] = true, true
	c.establish(r)
}

// objection returns why a proposed relationship cannot be made, or nil.
func (c *chooser) objection(r *relationship) reason {
	if c.taken[r.target] {
		return because("is a target of this requirement already")
	}
	if c.need.Target == nil && !r.allowedByTypes() {
		return because("has the capability, but its type or the relationship's does not allow this source or target")
	}
	if r.overfills() {
		return because("has as many relationships as its capability's occurrences allow")
	}
	if why := c.failsConditions(r); why != nil {
		return why
	}
	if c.dependencies.Reaches(r.target.vertex, c.need.source.vertex) {
		return because("depends on this node, so it would close a cycle")
	}
	return nil
}

func (r *relationship) allowedByTypes() bool {
	source, target := r.need.source.template.Type, r.target.template.Type
	if r.kind != nil && !(source.DerivesFromAny(r.kind.ValidSources) && target.DerivesFromAny(r.kind.ValidTargets)) {
		return false
	}
	capability := target.Capabilities.Get(r.capability)
	if capability == nil {
		return true
	}
	return source.DerivesFromAny(capability.Type.ValidSources) && (r.kind == nil ||
		r.kind.DerivesFromAny(capability.Type.ValidRelationships) && capability.Type.DerivesFromAny(r.kind.ValidCapabilities))
}

// overfills tells whether the target capability has no room for r.
func (r *relationship) overfills() bool {
	capability := r.target.template.Type.Capabilities.Get(r.capability)
	if capability == nil || len(r.target.incoming) < capability.Occurrences.Max {
		return false
	}
	return len(r.target.targeting(r.capability)) >= capability.Occurrences.Max
}

// targeting returns the relationships to one of the node's capabilities.
func (n *node) targeting(capability string) []*relationship {
	return slices.DeleteFunc(slices.Clone(n.incoming), func(r *relationship) bool { return r.capability != capability })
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

// noteWrongTypes adds the nodes that have half of what a key asks for.
func (c *chooser) noteWrongTypes(key poolKey) {
	s := c.need.source.scope
	if key.nodeType == nil || len(s.pool(key)) > 0 {
		return
	}
	for _, near := range s.pool(poolKey{nodeType: key.nodeType}) {
		c.misses = addMiss(c.misses, near.node, because("is of that type, but lacks the capability"))
	}
	if key.nodeType = nil; key != (poolKey{}) {
		for _, near := range s.pool(key) {
			if near.node != c.need.source {
				c.misses = addMiss(c.misses, near.node, because("has the capability, but is of type "+near.node.template.Type.Name))
			}
		}
	}
}

func (c *chooser) report(wanted, hint string) {
	d := c.need
	if d.count > 1 {
		wanted = fmt.Sprintf("%d targets and has %d; each must be %s", d.count, len(d.relationships), wanted)
	}
	explain(c.errorf(d.Position, "requirement %q of %q cannot be fulfilled: it needs %s", d.Name, d.source.label(), wanted).Hint("%s", hint), c.misses)
}
