package topology

import (
	"slices"

	"opera/parser"
	"opera/topology/dag"
)

// A direction is one of the two default workflows.
type direction struct {
	name string
	// operations are its part of the Standard interface, in order. The main one
	// makes or removes the node.
	operations []string
	main       string
}

func deploying() direction {
	return direction{"deploy", []string{"create", "configure", "start"}, "create"}
}
func undeploying() direction { return direction{"undeploy", []string{"stop", "delete"}, "delete"} }

// A lifecycle is a direction for all the nodes of a scope. It is written out as
// a workflow only where a substitution needs that.
type lifecycle struct {
	scope     *scope
	direction string
}

// workflowName keeps clear of the names that an inner service has itself.
func (l lifecycle) workflowName() string {
	if l.scope.outer == nil {
		return l.direction
	}
	return l.scope.prefix + "(" + l.direction + ")"
}

// delegate returns the activities that take a node in a direction. For an
// abstract one they are the workflows that its operations are mapped to, with
// the lifecycle of its parts in place of a main operation that is not.
func (b *builder) delegate(n *node, way direction) []Activity {
	if n.inner == nil {
		return []Activity{{Delegate: way.name}}
	}
	var activities []Activity
	for _, operation := range way.operations {
		name := n.inner.mappedWorkflow(standard, operation)
		if name == "" && operation == way.main {
			name = b.wantLifecycle(lifecycle{n.inner, way.name})
		}
		if name != "" {
			activities = append(activities, Activity{Inline: name})
		}
	}
	return activities
}

func (b *builder) wantLifecycle(l lifecycle) string {
	if !b.shared.lifecycles[l] {
		b.shared.lifecycles[l] = true
		b.lifecycles = append(b.lifecycles, l)
	}
	return l.workflowName()
}

// emitLifecycles writes out those that were asked for. The service's own are
// among them if a substitution maps a lifecycle operation to a workflow, which
// the default order would never run.
func (b *builder) emitLifecycles(root *scope) {
	for _, way := range []direction{deploying(), undeploying()} {
		if !root.service.Workflows.Has(way.name) && slices.ContainsFunc(b.scopes, way.mappedIn) {
			b.wantLifecycle(lifecycle{root, way.name})
		}
	}
	for i := 0; i < len(b.lifecycles); i++ {
		b.graph.Workflows = append(b.graph.Workflows, b.compileLifecycle(b.lifecycles[i]))
	}
}

func (d direction) mappedIn(s *scope) bool {
	return s.outer != nil && slices.ContainsFunc(s.service.Substitution.Operations, func(mapping *parser.OperationMapping) bool {
		return mapping.Interface == standard && slices.Contains(d.operations, mapping.Operation)
	})
}

func (b *builder) compileLifecycle(l lifecycle) Workflow {
	way, nodes := deploying(), l.scope.nodes
	if l.direction != way.name {
		way = undeploying()
	}
	steps := make([]Step, len(nodes))
	for i, n := range nodes {
		steps[i].Name = n.id
		if spokesman := n.spokesman(); spokesman != nil {
			steps[i].Actions = []Action{{Node: spokesman.address(), Activities: b.delegate(n, way)}}
		}
	}
	for _, edge := range b.dependenciesAmong(nodes) {
		first, second := edge.To, edge.From
		if way.name == undeploying().name {
			first, second = second, first
		}
		steps[first].OnSuccess = append(steps[first].OnSuccess, steps[second].Name)
	}
	return Workflow{Name: l.workflowName(), Steps: steps}
}

// dependenciesAmong returns, by their indexes, which of the nodes wait for which,
// themselves or through their parts.
func (b *builder) dependenciesAmong(nodes []*node) []dag.Edge {
	var among dag.Graph
	indexes := map[int]int{}
	for _, n := range nodes {
		indexes[n.vertex] = among.AddVertex()
		for _, part := range n.parts() {
			indexes[part.vertex] = indexes[n.vertex]
		}
	}
	var edges []dag.Edge
	seen := map[dag.Edge]bool{}
	for i, n := range nodes {
		for _, from := range append(n.parts(), n) {
			for _, vertex := range b.dependencies.Targets(from.vertex) {
				if to, ok := indexes[vertex]; ok && to != i && !seen[dag.Edge{From: i, To: to}] {
					edges = append(edges, dag.Edge{From: i, To: to})
					seen[edges[len(edges)-1]] = true
				}
			}
		}
	}
	return among.AddAcyclic(edges)
}
