package topology

import "opera/internal/diag"

// An Origin says where a node template is written, for messages about its instances.
type Origin struct {
	at         diag.Position
	properties []writtenProperty
	several    bool
}

type writtenProperty struct {
	name string
	at   diag.Position
}

func originOf(n *node) *Origin {
	origin := &Origin{at: n.position(), several: n.several()}
	for name := range n.template.Type.Properties.Names() {
		if source := n.place().propertySource(name); source != nil {
			origin.properties = append(origin.properties, writtenProperty{name, source.Position})
		}
	}
	return origin
}

// Position returns where the template or its type gives a property its value,
// or else where the template is.
func (o *Origin) Position(property string) diag.Position {
	for _, written := range o.properties {
		if written.name == property {
			return written.at
		}
	}
	return o.at
}

// Label names a node that was just built in a message: by its template, unless
// that has several instances.
func (n *Node) Label() string {
	if n.Origin.several {
		return n.ID.String()
	}
	return string(n.ID.Node.Template)
}
