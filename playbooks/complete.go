package playbooks

import (
	"maps"
	"path"
	"slices"
	"strings"

	"opera/internal/diag"
	"opera/parser/csar"
	"opera/topology"
)

// Complete says of a graph that was just built what TOSCA cannot. It adds the
// files that properties name to the operations that read them, and returns what
// the playbooks would refuse. Those obstacles stop a deployment from being made,
// but not one that exists from being read.
//
// It goes by the playbook, so a derived type that brings its own is left alone.
func Complete(graph *topology.Graph) diag.List {
	var obstacles diag.List
	for _, n := range graph.Nodes {
		node{n, &obstacles}.complete()
	}
	return obstacles
}

type node struct {
	*topology.Node
	obstacles *diag.List
}

func (n node) complete() {
	for _, key := range []string{"Standard.create", "Standard.configure", "Standard.start"} {
		operation := n.Operations[key]
		if operation == nil {
			continue
		}
		switch operation.Primary.Location {
		case csar.BuiltinRoot + "directory-create.yaml", csar.BuiltinRoot + "file-create.yaml", csar.BuiltinRoot + "checkout-create.yaml":
			n.checkPath(operation.Inputs["wanted_path"])
		case csar.BuiltinRoot + "file-configure.yaml":
			n.checkContent(operation.Inputs)
			operation = n.withFile(operation, "source")
			n.Operations[key] = n.withFile(operation, "template")
		case csar.BuiltinRoot + "container-start.yaml":
			n.checkEnvironment(operation.Inputs["program_environment"])
		case csar.BuiltinRoot + "wait-start.yaml":
			if isUnset(operation.Inputs["wait_url"]) && isUnset(operation.Inputs["wait_port"]) {
				n.obstacle("url", "has nothing to wait for").Hint("give it the property url or port")
			}
		}
	}
}

// obstacle points at a property, or at the node if that has none.
func (n node) obstacle(property, fault string) *diag.Diagnostic {
	return n.obstacles.Errorf(n.Origin.Position(property), "%q %s", n.Label(), fault)
}

func isUnset(e topology.Expr) bool { return e.Value == nil && e.Ref == nil && e.Func == "" }

// plainText returns a string that is known now, may be shown, and holds nothing
// for Ansible to fill in.
func plainText(e topology.Expr) (string, bool) {
	text, ok := e.Value.(string)
	return text, ok && !e.Secret
}

func (n node) checkPath(wanted topology.Expr) {
	text, ok := plainText(wanted)
	parts := strings.Split(text, "/")
	switch {
	case !ok:
	case slices.Contains(parts, ".") || slices.Contains(parts, ".."):
		n.obstacle("path", "has a path with . or .. in it").Hint("name the folders themselves")
	case strings.Trim(strings.TrimPrefix(text, "~"), "/") == "":
		n.obstacle("path", "cannot take over the root or home folder").Hint("name something inside it")
	}
}

func (n node) checkContent(inputs map[string]topology.Expr) {
	var given []string
	var possible bool
	for _, property := range []string{"content", "source", "template"} {
		e := inputs["file_"+property]
		possible = possible || !isUnset(e)
		if !isUnset(e) && e.IsConstant() {
			given = append(given, property)
		}
	}
	if !possible {
		n.obstacle("content", "has nothing to put in its file").
			Hint(`give it the property content, source or template; content: "" makes an empty file`)
	} else if len(given) > 1 {
		n.obstacle(given[1], "has both "+given[0]+" and "+given[1]).Hint("keep one of them")
	}
}

func (n node) checkEnvironment(environment topology.Expr) {
	variables, _ := environment.Value.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if text, ok := plainText(topology.Expr{Value: variables[name]}); ok && strings.Contains(text, "\n") {
			n.obstacle("environment", "has a line break in "+name).Hint("a container's variable is one line; put longer text in a file").Sensitive = true
		}
	}
}

// withFile returns an operation that depends on the service's file which a
// property names, unless it has that file already.
func (n node) withFile(operation *topology.Operation, property string) *topology.Operation {
	input, at := "file_"+property, n.Origin.Position(property)
	name, ok := plainText(operation.Inputs[input])
	if !ok || path.IsAbs(name) || strings.HasPrefix(name, "~") || strings.HasPrefix(name, "$") {
		return operation
	}
	staged := stagedNames(n.Node, operation)
	// Ansible also looks in a folder that is named for the kind of file.
	searched := map[string]string{"source": "files", "template": "templates"}[property]
	if top, _, _ := strings.Cut(path.Clean(name), "/"); staged[top] != "" || staged[searched] != "" {
		return operation
	}
	location, err := csar.Resolve(at.File.Location, name)
	if err != nil {
		n.obstacle(property, "cannot use its "+property+": "+err.Error())
		return operation
	}
	base := path.Base(location)
	if other := staged[base]; other != "" && other != location {
		n.obstacle(property, "has two files called "+base).Hint("rename this one or %s", other)
		return operation
	}
	own := *operation // Nodes may share an operation, and operations their inputs.
	own.Dependencies = append(slices.Clip(own.Dependencies), topology.File{Location: location, At: at})
	own.Inputs = maps.Clone(own.Inputs)
	own.Inputs[input] = topology.Expr{Value: base}
	return &own
}

// stagedNames returns the location of each file in an operation's folder, by its name there.
func stagedNames(n *topology.Node, operation *topology.Operation) map[string]string {
	staged := map[string]string{}
	for _, file := range append(slices.Clip(operation.Dependencies), operation.Primary) {
		staged[path.Base(file.Location)] = file.Location
	}
	for _, artifact := range n.Artifacts {
		staged[path.Base(artifact.Location)] = artifact.Location
	}
	return staged
}
