package playbooks

import (
	"path"
	"slices"
	"strings"

	"opera/parser/csar"
	"opera/topology"
)

// withChart returns an operation that depends on the chart, if that is a folder or archive of the service.
func (n node) withChart(operation *topology.Operation) *topology.Operation {
	name, isKnown := plainText(operation.Inputs["helm_chart"])
	if !isKnown || !isUnset(operation.Inputs["helm_repository"]) || strings.Contains(name, "://") || path.IsAbs(name) {
		return operation
	}
	at := n.Origin.Position("chart")
	location, err := csar.Resolve(at.File.Location, name)
	if err != nil || path.Base(location) == "." {
		n.obstacle("chart", "has a chart that is not inside the service's folder").Hint("put it in a folder of its own there, or name its repository")
		return operation
	}
	own := withInput(withInput(operation, "helm_chart", topology.Expr{Value: path.Base(location)}), "chart_file", topology.Expr{Value: true})
	own.Dependencies = append(slices.Clip(own.Dependencies), topology.File{Location: location, At: at})
	return own
}
