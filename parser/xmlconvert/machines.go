package xmlconvert

import (
	"slices"
	"strings"
)

// What OpenTOSCA calls a machine's properties and operations.
var (
	addressNames = []string{"VMIP", "IP", "ServerIP", "ContainerIP"}
	userNames    = []string{"VMUserName", "SSHUser", "User"}
	remoteAccess = []string{"runScript", "transferFile", "waitForAvailability", "installPackage"}
	// provisioning is run on a node once for each node that it hosts.
	provisioning = []string{"createVM", "terminateVM", "startContainer", "removeContainer"}
)

// runsScripts reports whether OpenTOSCA would run scripts on a node of this type.
func runsScripts(definition *element) bool {
	return slices.ContainsFunc(definition.all("Interfaces", "Interface", "Operation"),
		func(operation *element) bool { return operation.attr("name") == "runScript" })
}

// isMachineName knows the usual machines, also when the source lacks their types.
func isMachineName(name qname) bool {
	unversioned, _, _ := strings.Cut(name.name, "_")
	return isStandard(name) && slices.Contains([]string{"Compute", "Server", "OperatingSystem"}, name.name) ||
		strings.Contains(name.space, "opentosca.org") && slices.Contains([]string{"Ubuntu-VM", "DockerContainer"}, unversioned)
}

func (n *node) isMachine() bool { return n.nodeType.base == baseMachine }

// placeScripts sees to it that a node's scripts run on the machine where OpenTOSCA runs them.
// It returns the node template that this takes, if any.
func (c *converter) placeScripts(n *node) object {
	c.noteMachine(n)
	beneath := n.beneath()
	nearest := slices.IndexFunc(beneath, (*node).isMachine)
	switch {
	case !slices.ContainsFunc(n.nodeType.operations.names, n.nodeType.implements):
	case n.isMachine() && !n.nodeType.returnsAddress():
		// In YAML a machine's own operations run beneath it, so it gets a double to stand on.
		name := freeName(n.name+"_login", c.nodes.has)
		n.hostFirstOn(name)
		return object{{name, object{
			{"type", baseMachine},
			{"description", "The same machine as " + n.name + ", so that the scripts of " + n.name + " itself run there."},
			{"attributes", n.login(n.name)},
		}}}
	case slices.ContainsFunc(n.stack()[1:], (*node).isMachine):
	case nearest > 0:
		n.hostFirstOn(beneath[nearest].name)
	default:
		c.note(n.template, "no machine hosts %s, so its scripts run where opera runs; read them before you deploy", n.template)
	}
	return nil
}

// hostFirstOn adds a host before the others, since the first says where operations run.
func (n *node) hostFirstOn(name string) {
	n.requirements = slices.Insert(n.requirements, 0, object{{"host", object{{"node", name}, {"capability", "hosting"}}}})
}

// returnsAddress reports whether a script makes the machine, and so cannot run on it.
func (t *entityType) returnsAddress() bool {
	return slices.ContainsFunc(t.operations.names, func(id string) bool {
		op := t.operations.get(id)
		return op.interfaceName == standard && op.script != nil &&
			slices.ContainsFunc(op.script.outputs, func(name string) bool { return slices.Contains(addressNames, name) })
	})
}

// login returns the attributes with which opera reaches a machine, read from entity.
func (n *node) login(entity string) object {
	if !n.isMachine() {
		return nil
	}
	read := func(names []string) any {
		if held := n.nodeType.firstHeld(names); held != "" {
			return call("get_attribute", entity, held)
		}
		return nil
	}
	return object{{"public_address", read(addressNames)}, {"ssh_user", read(userNames)}}
}

func (c *converter) noteMachine(n *node) {
	switch held := n.nodeType.firstHeld(addressNames); {
	case !n.isMachine():
	case held == "":
		c.note(n.template, "%s is a machine without an address; set its attribute public_address", n.template)
	default:
		c.note(n.template, "%s is a machine, which opera reaches by SSH at its %s; see that this is set, and name your key "+
			"in OPERA_SSH_IDENTITY_FILE. Scripts run there without sudo", n.template, held)
	}
}

// noteProvisioning reports the scripts of a node's host that OpenTOSCA runs to make and remove the node.
func (c *converter) noteProvisioning(n *node) {
	if n.host == nil {
		return
	}
	for _, id := range n.host.nodeType.operations.names {
		op := n.host.nodeType.operations.get(id)
		provisions := slices.Contains(provisioning, op.name) || op.declaration != nil && strings.HasSuffix(slotOf(op.declaration).interfaceName, "/pattern/container")
		if provisions && op.script != nil {
			c.note(n.template, "OpenTOSCA runs %s of %s for %s, and opera does not; make %s that node's create or delete",
				op.name, n.host.name, n.template, op.script.primary)
		}
	}
}
