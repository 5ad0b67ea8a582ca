package topology

import (
	"slices"
	"strings"

	"opera/internal/addr"
	"opera/internal/deadline"
	"opera/internal/diag"
	"opera/parser"
	"opera/topology/dag"
)

// Build makes the graph of a service and reports every problem that it finds.
// It takes the partial model of a Parse that failed, and says nothing of what
// follows from that. With errors the graph is incomplete, but never nil.
func Build(definitions *parser.Definitions, options Options) (*Graph, diag.List) {
	limit := deadline.Start(definitions.TimeLimit)
	defer limit.Stop()
	b := populated(definitions, options, limit)
	if b.complete {
		withinLimits(func() { b.emit(b.scopes[0], b.orderNodes()) })
	}
	return b.graph, b.problems
}

// A builder holds what the phases of a Build share.
type builder struct {
	definitions *parser.Definitions
	options     Options
	graph       *Graph
	problems    diag.List
	reported    map[complaint]bool

	scopes []*scope
	// nodes holds the abstract ones too, by their vertex in dependencies.
	nodes        []*node
	dependencies dag.Graph
	// byID holds the nodes that are in the graph.
	byID map[addr.Instance]*node

	// chosenWithin holds the last revision's choices by the inner prefix of their node.
	chosenWithin map[string][]addr.Instance

	// rollouts holds the Rollout policy of each template.
	rollouts map[string]*Policy
	// keySets holds the first list of each set of keys.
	keySets map[string]*keyList

	// slots holds those that no node holds itself.
	slots map[slotKey]*slot
	// folding is the chain of values that are being worked out.
	folding       []slotKey
	shared        shared
	wantedOutputs []wantedOutput
	lifecycles    []lifecycle

	// unallocated holds what is left of the properties that are handed out in parts.
	unallocated map[allocationKey]Expr

	guide guidance
	outcome
	// hopeless holds the assignments that one instance could not have met.
	hopeless map[assignmentKey]bool

	// misfit is the one warning for the values at the places in misfits.
	misfit  *diag.Diagnostic
	misfits map[diag.Position]bool

	used     usage
	deadline *deadline.Deadline
	// anyRefs says that something in the graph reads an attribute.
	anyRefs bool
	// complete says that the nodes and relationships were made within the limits.
	complete bool
}

func newBuilder(definitions *parser.Definitions, options Options, guide guidance, limit *deadline.Deadline) *builder {
	return &builder{
		definitions: definitions,
		options:     options,
		deadline:    limit,
		guide:       guide,
		graph:       &Graph{Bounds: map[string]Bounds{}, OwnCounts: map[string]int{}, Counts: map[string]int{}, Gaps: map[string][]int{}},
		reported:    map[complaint]bool{},
		slots:       map[slotKey]*slot{},
		hopeless:    map[assignmentKey]bool{},
		unallocated: map[allocationKey]Expr{},
		shared:      newShared(),
	}
}

// A scope is one use of a service template: the root, or the stand-in for an
// abstract node.
type scope struct {
	service *parser.Service
	// outer is the abstract node, and prefix leads the names of all in here.
	outer    *node
	prefix   string
	nesting  int
	families map[*parser.NodeTemplate]*family
	// nodes are those made from this service's templates, in their order.
	nodes []*node
	pools map[poolKey]*pool
	keys  map[*parser.Policy]*keyList
	// uses holds the relationships made from each named template.
	uses map[*parser.RelationshipTemplate][]*relationship
	// firstOfType remembers what a function that names a type reads.
	firstOfType map[*parser.Type][]place
	// handed holds the abstract node's relationships by where they are mapped.
	handed map[parser.RequirementTarget][]*relationship
}

func (b *builder) newScope(service *parser.Service, outer *node) *scope {
	parts := service.Nodes.Len() + service.Inputs.Len() + service.Outputs.Len() + service.Groups.Len() + service.Policies.Len()
	b.grow((1 + parts) * recordBytes)
	s := &scope{
		service:     service,
		outer:       outer,
		families:    make(map[*parser.NodeTemplate]*family, service.Nodes.Len()),
		pools:       map[poolKey]*pool{},
		keys:        map[*parser.Policy]*keyList{},
		uses:        map[*parser.RelationshipTemplate][]*relationship{},
		firstOfType: map[*parser.Type][]place{},
	}
	b.scopes = append(b.scopes, s)
	return s
}

// parent returns the scope of the abstract node, or nil for the root.
func (s *scope) parent() *scope {
	if s.outer == nil {
		return nil
	}
	return s.outer.scope
}

// populate makes a scope's nodes and relationships, and the scopes within it.
func (b *builder) populate(s *scope) {
	b.makeInstances(s)
	for _, n := range s.nodes {
		b.listNeeds(n)
	}
	b.makeSelections(s)
	b.fulfilRequirements(s)
	for _, n := range s.nodes {
		if n.abstract() {
			b.substitute(n)
		}
	}
}

// A complaint is a kind of problem at one place.
type complaint struct {
	at     diag.Position
	format string
}

// errorf reports a problem once, however many instances have it.
func (b *builder) errorf(at diag.Position, format string, args ...any) *diag.Diagnostic {
	return b.listFor(complaint{at, format}).Errorf(at, format, args...)
}

func (b *builder) warnf(at diag.Position, format string, args ...any) *diag.Diagnostic {
	return b.listFor(complaint{at, format}).Warnf(at, format, args...)
}

// adopt reports the parser's problems with a value, unless another instance's
// were reported at that place.
func (b *builder) adopt(at diag.Position, problems diag.List) {
	if len(problems) > 0 {
		list := b.listFor(complaint{at, string(problems[0].Severity)})
		*list = append(*list, problems...)
	}
}

// listFor returns the list of problems, or a throwaway for a repeated one.
func (b *builder) listFor(c complaint) *diag.List {
	b.onTime()
	if b.reported[c] && c.at.File != nil {
		return &diag.List{}
	}
	b.reported[c] = true
	return &b.problems
}

// circle writes a cycle as "a → b → a".
func circle(names []string) string { return arrows(append(names, names[0])) }

// arrows writes a chain as "a → b", leaving out the middle of a long one.
func arrows(names []string) string {
	const shown = 6
	if len(names) > 3*shown {
		names = slices.Concat(names[:shown], []string{"…"}, names[len(names)-shown:])
	}
	return strings.Join(names, " → ")
}
