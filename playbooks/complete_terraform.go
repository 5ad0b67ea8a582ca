package playbooks

import (
	"slices"
	"strings"

	"opera/parser/csar"
	"opera/topology"
)

// terraform is the implementation that stands for a node's module, and the kind of operation that runs one.
const terraform = "terraform"

// completeTerraform makes the module what its operations run.
func (n node) completeTerraform() {
	var module *topology.File
	for _, key := range []string{configure, "Standard.delete"} {
		operation := n.running(key, terraform)
		if operation == nil {
			continue
		}
		if module == nil {
			module = n.module()
		}
		own := *operation
		own.Kind, own.Unsupported, own.Primary = terraform, "", *module
		if n.Operations[key] = &own; module.Location == "" {
			delete(n.Operations, key)
		}
	}
}

// module returns the node's folder, which has no location if it is not known or was refused.
func (n node) module() *topology.File {
	written, at := n.Properties["module"], n.Origin.Position("module")
	name, isKnown := plainText(written)
	location, err := csar.Resolve(at.File.Location, name)
	switch {
	case !isKnown && (written.Value != nil || slices.Collect(written.Refs()) != nil):
		n.obstacle("module", "has a module that is secret, or not known before the run").Hint("write the folder's name out, or take it from an input")
	case !isKnown:
	case strings.Contains(name, "://") || csar.IsURL(location):
		n.obstacle("module", "has a module that is no folder of the service").Hint("call it from a module of your own, with this as the source")
	case err != nil:
		n.obstacle("module", "has a module outside the service's folder").Hint("move it inside, or deploy a folder that holds both")
	default:
		return &topology.File{Location: location, At: at}
	}
	return &topology.File{}
}
