package playbooks

import (
	"slices"

	"opera/parser/csar"
	"opera/topology"
)

// terraform is the implementation that stands for a node's module, and the kind of operation that runs one.
const terraform = "terraform"

// completeTerraform makes the module what its operations run.
func (n node) completeTerraform() {
	for _, key := range []string{configure, "Standard.delete"} {
		operation := n.running(key, terraform)
		if operation == nil {
			continue
		}
		delete(n.Operations, key)
		at := n.Origin.Position("module")
		name, isKnown := plainText(n.Properties["module"])
		location, err := csar.Resolve(at.File.Location, name)
		switch {
		case !isKnown && key == configure && (n.Properties["module"].Value != nil || slices.Collect(n.Properties["module"].Refs()) != nil):
			n.obstacle("module", "has a module that is secret, or not known before the run").Hint("write the folder's name out, or take it from an input")
		case isKnown && (err != nil || csar.IsURL(location)) && key == configure:
			n.obstacle("module", "has a module that is no folder of the service").Hint(`call it from a module of your own, with source = "%s"`, name)
		case isKnown && err == nil:
			own := *operation
			own.Kind, own.Unsupported, own.Primary = terraform, "", topology.File{Location: location, At: at}
			n.Operations[key] = &own
		}
	}
}
