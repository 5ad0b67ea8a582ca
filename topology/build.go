package topology

import (
	"strings"

	"opera/parser"
	"opera/parser/diag"
	"opera/topology/dag"
)

// The limits on a graph, which lie far above real use.
const (
	maxNodes         = 250_000
	maxRelationships = 1_000_000
	// maxCandidates is how many targets may be tried for all open requirements.
	maxCandidates = 5_000_000
	// maxValueDepth is how many values may wait for each other at one time.
	maxValueDepth = 20_000
	// maxValueBytes is the size of all values together, as value.Size counts.
	maxValueBytes = 512 << 20
)

// Build makes the graph of a service and reports every problem that it finds.
// It takes the partial model of a Parse that failed, and says nothing of what
// follows from that. With errors the graph is incomplete, but never nil.
func Build(definitions *parser.Definitions, options Options) (*Graph, diag.List) {
	b := &builder{
		definitions: definitions,
		options:     options,
		graph:       &Graph{Bounds: map[string]Bounds{}, OwnCounts: map[string]int{}},
		reported:    map[complaint]bool{},
		slots:       map[slotKey]*slot{},
		shared:      newShared(),
	}
	root := b.newScope(definitions.Service, nil)
	b.checkInputNames(root)
	b.populate(root)
	order := b.orderNodes()
	if !b.overLimit {
		b.emit(root, order)
	}
	return b.graph, b.problems
}

// A builder holds what the phases of one Build share.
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
	byID map[string]*node

	// chosenWithin holds the last revision's choices by the inner prefix of their node.
	chosenWithin map[string][]string

	// slots holds those that belong to no node.
	slots map[slotKey]*slot
	// folding is the chain of values that are being worked out.
	folding       []slotKey
	shared        shared
	wantedOutputs []wantedOutput
	lifecycles    []lifecycle

	relationships, candidates, valueBytes int
	// anyRefs says that something in the graph reads an attribute.
	anyRefs bool
	// overLimit stops all further work.
	overLimit bool
}

// A scope is one use of a service template: the root, or the stand-in for an
// abstract node.
type scope struct {
	service *parser.Service
	// outer is the abstract node, and prefix leads the names of all in here.
	outer    *node
	prefix   string
	families map[*parser.NodeTemplate]*family
	// nodes are those made from this service's templates, in their order.
	nodes []*node
	pools map[poolKey]*pool
	// uses holds the relationships made from each named template.
	uses map[*parser.RelationshipTemplate][]*relationship
	// firstOfType remembers what a function that names a type reads.
	firstOfType map[*parser.Type][]place
	// handed holds the abstract node's relationships by where they are mapped.
	handed map[parser.RequirementTarget][]*relationship
}

func (b *builder) newScope(service *parser.Service, outer *node) *scope {
	s := &scope{
		service:     service,
		outer:       outer,
		families:    make(map[*parser.NodeTemplate]*family, service.Nodes.Len()),
		pools:       map[poolKey]*pool{},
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
	b.fulfilRequirements(s)
	for _, n := range s.nodes {
		if n.abstract() && !b.overLimit {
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
	if b.overLimit || b.reported[c] && c.at.File != nil {
		return &diag.List{}
	}
	b.reported[c] = true
	return &b.problems
}

// exceed reports a limit that was passed, and stops the build.
func (b *builder) exceed(at diag.Position, format string, args ...any) {
	b.errorf(at, format, args...)
	b.overLimit = true
}

// circle writes a cycle as "a → b → a", leaving out the middle of a long one.
func circle(names []string) string {
	const shown = 10
	names = append(names, names[0])
	if len(names) > 2*shown {
		names = append(append(names[:shown:shown], "…"), names[len(names)-shown:]...)
	}
	return strings.Join(names, " → ")
}
