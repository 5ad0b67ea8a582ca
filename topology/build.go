package topology

import (
	"opera/parser"
	"opera/parser/diag"
)

// Build makes the graph of a service and reports every problem that it finds.
func Build(*parser.Definitions, Options) (*Graph, diag.List) {
	var problems diag.List
	problems.Errorf(diag.Position{}, "building the graph is not written yet")
	return &Graph{}, problems
}
