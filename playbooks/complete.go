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

// Complete says of a graph that was just built what TOSCA cannot: which files
// properties name, which folders hold which nodes, and when a Wait runs again.
// It returns what the playbooks would refuse. Those obstacles stop a deployment
// from being made, but not one that exists from being read.
//
// It goes by the playbook, so a derived type that brings its own is left alone.
func Complete(graph *topology.Graph) diag.List {
	var obstacles diag.List
	nodes := make([]node, len(graph.Nodes))
	for i, n := range graph.Nodes {
		nodes[i] = node{n, &obstacles}
		nodes[i].complete()
	}
	completeFolders(nodes)
	return obstacles
}

const (
	create        = "Standard.create"
	configure     = "Standard.configure"
	start         = "Standard.start"
	targetChanged = "Configure.target_changed"
)

var pathCreators = []string{"directory-create.yaml", "file-create.yaml", "checkout-create.yaml"}

type node struct {
	*topology.Node
	obstacles *diag.List
}

// running returns an operation if one of these built-in playbooks implements it.
func (n node) running(key string, playbooks ...string) *topology.Operation {
	if operation := n.Operations[key]; operation != nil {
		if name, ours := strings.CutPrefix(operation.Primary.Location, csar.BuiltinRoot); ours && slices.Contains(playbooks, name) {
			return operation
		}
	}
	return nil
}

func (n node) complete() {
	n.completeRole()
	if operation := n.running(configure, wholePlaybook); operation != nil {
		n.completePlaybook(operation)
	}
	if operation := n.running(create, pathCreators...); operation != nil {
		n.checkPath(operation.Inputs["wanted_path"])
	}
	if operation := n.running(configure, "file-configure.yaml"); operation != nil {
		n.checkContent(operation.Inputs)
		n.Operations[configure] = n.withFile(n.withFile(operation, "source"), "template")
	}
	n.completeTerraform()
	if operation := n.running(configure, "helm-configure.yaml"); operation != nil {
		n.Operations[configure] = n.withChart(operation)
	}
	if operation := n.running(start, "container-start.yaml"); operation != nil {
		n.checkEnvironment(operation.Inputs["program_environment"])
	}
	if operation := n.running(start, "wait-start.yaml"); operation != nil {
		n.completeWait(operation)
	}
	if operation := n.running("Health.check", "process-check.yaml", "service-check.yaml", "container-check.yaml"); operation != nil {
		n.checkHealth(operation.Inputs["health"])
	}
}

// completeWait has a Wait run again when it is told of a change to a node that
// it needs, whatever the type of the relationship.
func (n node) completeWait(wait *topology.Operation) {
	if isUnset(wait.Inputs["wait_url"]) && isUnset(wait.Inputs["wait_port"]) {
		n.obstacle("url", "has nothing to wait for").Hint("give it the property url or port")
	}
	for _, r := range n.Relationships {
		if r.Operations[targetChanged] == nil {
			operations := map[string]*topology.Operation{targetChanged: wait}
			maps.Copy(operations, r.Operations)
			r.Operations = operations
		}
	}
}

func (n node) checkHealth(health topology.Expr) {
	switch v := health.Value.(type) {
	case []any, map[string]any, float64:
		n.obstacle("health", "has a health that is no URL, port or command").Hint("write it as in health: http://127.0.0.1:8080/, or health: 8080")
	case int64:
		if v < 1 || v > 65535 {
			n.obstacle("health", "has a health that is no port").Hint("a port is from 1 to 65535")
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
	own := withInput(operation, input, topology.Expr{Value: base})
	own.Dependencies = append(slices.Clip(own.Dependencies), topology.File{Location: location, At: at})
	return own
}

// withInput returns a copy, since nodes may share an operation, and operations their inputs.
func withInput(operation *topology.Operation, name string, input topology.Expr) *topology.Operation {
	own := *operation
	own.Inputs = maps.Clone(own.Inputs)
	own.Inputs[name] = input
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
