package parser

import "opera/parser/yamldoc"

// checkTop applies what only the standards ask of the top of a file.
func (u *unit) checkTop() {
	if key, _ := u.root.Entry(versionKey); key != &u.root.Children[0] {
		u.errorf(key.Position, "%s must be the first key of the file", versionKey).Hint("move it to the top")
	}
	u.checkTemplateMetadata(u.root.Get("metadata"))
	for name, body := range u.section(u.root, "dsl_definitions") {
		if !name.Anchored && !holdsAnchor(body) {
			u.errorf(name.Position, "%q has no anchor, so nothing can use it", name.Text).Hint("write it like %q", name.Text+": &"+name.Text)
		}
	}
	// A profile may come with the services that implement its types, and no other.
	key, service := u.root.Entry("service_template")
	if u.pedantic() && service != nil && u.root.Get("profile") != nil && service.Get("substitution_mappings") == nil {
		u.errorf(key.Position, "a file that defines a profile may not have a service template").Hint("move it to a file that imports the profile")
	}
}

func (u *unit) checkTemplateMetadata(metadata *yamldoc.Node) {
	for key, n := range metadata.Entries() {
		switch {
		case !n.IsScalar():
		case key.Text == "template_name", key.Text == "template_author":
			u.expect(key, n, yamldoc.String)
		case key.Text == "template_version" && u.legacy():
			u.about(NodeKind).value(n, primitiveSchema("version"), subject{noun: "template_version"})
		}
	}
}

func holdsAnchor(n *yamldoc.Node) bool {
	for i := range n.Children {
		if holdsAnchor(&n.Children[i]) {
			return true
		}
	}
	return n.Anchored
}
