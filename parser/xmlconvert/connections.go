package xmlconvert

import "slices"

// In XML a node type says how it connects to others, with connectTo and
// disconnectFrom. In YAML these scripts belong to the relationship.

// addConnectionScripts gives a relationship the scripts of both its ends.
func (c *converter) addConnectionScripts(interfaces *interfaceSet, r *relationship) {
	add := func(op *operation, name, entity string) {
		switch {
		case op == nil:
		case r.ownType != nil && r.ownType.implements(configure+"."+name):
			c.note(r.template, "%s: the node's %s is left out, since the relationship's type implements %s", r.template, op.artifact, name)
		default:
			op.script.isConnected = true
			inputs := c.feed(op, op.parameters("Input"), r.search(entity == "TARGET"))
			interfaces.add(configure, name, op.yaml(inputs, entity))
		}
	}
	connect := "add_target"
	if r.source.nodeType.restartsToConnect() {
		connect = "post_configure_source"
	}
	add(r.sourceScript("add"), connect, "SOURCE")
	add(r.sourceScript("remove"), "remove_target", "SOURCE")
	add(r.targetScript("add"), "add_source", "TARGET")
	add(r.targetScript("remove"), "remove_source", "TARGET")
	if r.targetScript("add") != nil && r.target.nodeType.restartsToConnect() {
		c.note(r.template, "%s: OpenTOSCA stops %s for its connectTo, and opera leaves it running", r.template, r.target.template)
	}
}

// restartsToConnect reports whether OpenTOSCA stops such a node for its connectTo and then starts it.
func (t *entityType) restartsToConnect() bool {
	return t.implements(standard+".stop") && t.implements(standard+".start") &&
		!slices.ContainsFunc(declarations(t.lineage...), func(declaration *element) bool {
			return slotOf(declaration).interfaceName == "http://opentosca.org/interfaces/connections/nonInterruptive"
		})
}

func (r *relationship) sourceScript(verb string) *operation {
	return r.source.nodeType.connectionScript(verb, r.search(false))
}

// targetScript passes over a script with which the target makes connections of its own.
func (r *relationship) targetScript(verb string) *operation {
	op := r.target.nodeType.connectionScript(verb, r.search(true))
	if op == nil || slices.ContainsFunc(r.target.outgoing, func(own *relationship) bool { return own.base == connectsTo && own.sourceScript(verb) == op }) {
		return nil
	}
	return op
}

// connectionScript picks, as a type may have one for each kind of partner, the
// first whose required parameters all have a value.
func (t *entityType) connectionScript(verb string, search func(string) any) *operation {
	for _, id := range t.operations.names {
		op := t.operations.get(id)
		if op.interfaceName == connections && op.name == verb && op.script != nil &&
			!slices.ContainsFunc(op.parameters("Input"), func(p parameter) bool { return p.required && search(p.name) == nil }) {
			return op
		}
	}
	return nil
}

// noteIdleConnectionScripts reports the scripts that found no relationship to go to.
func (c *converter) noteIdleConnectionScripts() {
	for _, t := range c.typeOrder {
		for _, name := range t.operations.names {
			if op := t.operations.get(name); op.interfaceName == connections && op.script != nil && !op.script.isConnected {
				c.note(op.artifact, "%s is not run, as no ConnectsTo has properties for all its required parameters; it is kept as %s",
					op.artifact, op.script.primary)
			}
		}
	}
}
