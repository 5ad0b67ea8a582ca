package topology

import (
	"maps"
	"path"
	"slices"
	"strings"

	"opera/internal/diag"
	"opera/parser/csar"
)

// This file says of opera's built-in types what TOSCA cannot: that a property
// names a file, and what their playbooks would refuse. It goes by the playbook,
// so a derived type that brings its own is left alone.

func (b *builder) emitBuiltin(n *node) {
	for _, key := range []string{"Standard.create", "Standard.configure", "Standard.start"} {
		operation := n.emitted.Operations[key]
		if operation == nil {
			continue
		}
		switch operation.Primary.Location {
		case csar.BuiltinRoot + "directory-create.yaml", csar.BuiltinRoot + "file-create.yaml", csar.BuiltinRoot + "checkout-create.yaml":
			b.checkPath(n, operation.Inputs["wanted_path"])
		case csar.BuiltinRoot + "file-configure.yaml":
			b.checkContent(n, operation.Inputs)
			operation = b.withFile(n, operation, "source")
			n.emitted.Operations[key] = b.withFile(n, operation, "template")
		case csar.BuiltinRoot + "container-start.yaml":
			b.checkEnvironment(n, operation.Inputs["program_environment"])
		case csar.BuiltinRoot + "wait-start.yaml":
			if isNil(operation.Inputs["wait_url"]) && isNil(operation.Inputs["wait_port"]) {
				b.obstacle(n, "url", "has nothing to wait for").Hint("give it the property url or port")
			}
		}
	}
}

// obstacle points at a property, or at the node if that has none.
func (b *builder) obstacle(n *node, property, fault string) *diag.Diagnostic {
	return b.graph.Obstacles.Errorf(whereSet(n, property), "%s %s", n.place(), fault)
}

func whereSet(n *node, property string) diag.Position {
	if source := n.place().propertySource(property); source != nil {
		return source.Position
	}
	return n.position()
}

// plainText returns a string that is known now, may be shown, and holds nothing
// for Ansible to fill in.
func plainText(e Expr) (string, bool) {
	text, ok := e.Value.(string)
	return text, ok && !e.Secret && !strings.Contains(text, "{{") && !strings.Contains(text, "{%")
}

func (b *builder) checkPath(n *node, wanted Expr) {
	text, ok := plainText(wanted)
	parts := strings.Split(text, "/")
	switch {
	case !ok:
	case slices.Contains(parts, ".") || slices.Contains(parts, ".."):
		b.obstacle(n, "path", "has a path with . or .. in it").Hint("name the folders themselves")
	case strings.Trim(strings.TrimPrefix(text, "~"), "/") == "":
		b.obstacle(n, "path", "cannot take over the root or home folder").Hint("name something inside it")
	}
}

func (b *builder) checkContent(n *node, inputs map[string]Expr) {
	var given []string
	var possible bool
	for _, property := range []string{"content", "source", "template"} {
		e := inputs["file_"+property]
		possible = possible || !isNil(e)
		if !isNil(e) && isConstant(e) {
			given = append(given, property)
		}
	}
	if !possible {
		b.obstacle(n, "content", "has nothing to put in its file").
			Hint(`give it the property content, source or template; content: "" makes an empty file`)
	} else if len(given) > 1 {
		b.obstacle(n, given[1], "has both "+given[0]+" and "+given[1]).Hint("keep one of them")
	}
}

func (b *builder) checkEnvironment(n *node, environment Expr) {
	variables, _ := environment.Value.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if text, ok := plainText(Expr{Value: variables[name]}); ok && strings.Contains(text, "\n") {
			b.obstacle(n, "environment", "has a line break in "+name).Hint("a container's variable is one line; put longer text in a file").Sensitive = true
		}
	}
}

// withFile returns an operation that depends on the service's file which a
// property names, unless it has that file already.
func (b *builder) withFile(n *node, operation *Operation, property string) *Operation {
	input, at := "file_"+property, whereSet(n, property)
	name, ok := plainText(operation.Inputs[input])
	if !ok || path.IsAbs(name) || strings.HasPrefix(name, "~") || strings.HasPrefix(name, "$") {
		return operation
	}
	staged := stagedNames(n.emitted, operation)
	// Ansible also looks in a folder that is named for the kind of file.
	searched := map[string]string{"source": "files", "template": "templates"}[property]
	if top, _, _ := strings.Cut(path.Clean(name), "/"); staged[top] != "" || staged[searched] != "" {
		return operation
	}
	location, err := csar.Resolve(at.File.Location, name)
	if err != nil {
		b.obstacle(n, property, "cannot use its "+property+": "+err.Error())
		return operation
	}
	base := path.Base(location)
	if other := staged[base]; other != "" && other != location {
		b.obstacle(n, property, "has two files called "+base).Hint("rename this one or %s", other)
		return operation
	}
	own := *operation // Nodes may share an operation, and operations their inputs.
	own.Dependencies = append(slices.Clip(own.Dependencies), File{Location: location, At: at})
	own.Inputs = maps.Clone(own.Inputs)
	own.Inputs[input] = Expr{Value: base}
	return &own
}

// stagedNames returns the location of each file in an operation's folder, by its name there.
func stagedNames(n *Node, operation *Operation) map[string]string {
	staged := map[string]string{}
	for _, file := range append(slices.Clip(operation.Dependencies), operation.Primary) {
		staged[path.Base(file.Location)] = file.Location
	}
	for _, artifact := range n.Artifacts {
		staged[path.Base(artifact.Location)] = artifact.Location
	}
	return staged
}
