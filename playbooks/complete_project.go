package playbooks

import (
	"maps"
	"regexp"
	"strings"
	"sync"

	"opera/internal/value"
	"opera/parser/csar"
	"opera/topology"
)

const (
	rolePlaybook, rolePartPlaybook = "opera-role.yaml", "opera-role-part.yaml"
	// wholePlaybook stands in the type for the one that a Playbook names.
	wholePlaybook = "opera-playbook.yaml"
)

// roleParts holds the property that names the tasks of each operation of a Role.
var roleParts = map[string]string{configure: "tasks_from", "Standard.stop": "stop_from", "Standard.delete": "delete_from", "Health.check": "check_from"}

// known returns a property that says what is to be run. It is false if that has no value yet.
func (n node) known(property string) (string, bool) {
	e := n.Properties[property]
	for range e.Refs() {
		n.obstacle(property, "must know its "+property+" before the run").Hint("write it out, or take it from an input")
		break
	}
	return value.String(e.Value)
}

// completeRole leaves a Role the operations for which it names tasks.
func (n node) completeRole() {
	for key, property := range roleParts {
		operation := n.running(key, rolePlaybook, rolePartPlaybook)
		if operation == nil {
			continue
		}
		role, hasRole := n.known("role")
		tasks, hasTasks := n.known(property)
		if !hasRole || !hasTasks && key != configure {
			delete(n.Operations, key)
			continue
		}
		if strings.TrimSpace(role) == "" || hasTasks && strings.TrimSpace(tasks) == "" {
			n.obstacle(map[bool]string{true: property, false: "role"}[hasTasks && role != ""], "has an empty name").Hint("name it, or remove the line")
		}
		own := n.withVariables(operation)
		own.Play = topology.Play{Role: role, Tasks: tasks}
		if own.Primary.At = n.Origin.Position("role"); hasTasks {
			own.Primary.At, own.Inputs["opera_tasks_from"] = n.Origin.Position(property), topology.Expr{Value: tasks}
		}
		n.Operations[key] = own
	}
}

func (n node) completePlaybook(operation *topology.Operation) {
	delete(n.Operations, configure)
	n.known("inventory")
	name, isKnown := n.known("playbook")
	if !isKnown {
		return
	}
	at := n.Origin.Position("playbook")
	location, err := csar.Resolve(at.File.Location, name)
	if err != nil {
		n.obstacle("playbook", "cannot use its playbook: "+err.Error())
		return
	}
	if !n.Host.IsZero() {
		n.obstacle("playbook", "runs on the hosts that its playbook names, so it takes no host").Hint("use dependency to order it, and limit to narrow it")
	}
	for _, property := range []string{"limit", "tags", "skip_tags"} {
		entries, isList := n.Properties[property].Value.([]any)
		if _, isMap := n.Properties[property].Value.(map[string]any); isMap {
			n.obstacle(property, "has a map as its "+property).Hint("write a string, or a list of them")
		} else if isList && len(entries) == 0 && property != "skip_tags" {
			n.obstacle(property, "has an empty list as its "+property+", which to Ansible means all").Hint("name some, or remove the property")
		}
	}
	own := n.withVariables(operation)
	own.Primary, own.Play.Whole = topology.File{Location: location, At: at}, true
	n.Operations[configure] = own
}

var variableName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_]\w*$`) })

// withVariables returns a copy in which each of the node's variables is an input of its own,
// so that it counts only where it is used and a plan names it.
func (n node) withVariables(operation *topology.Operation) *topology.Operation {
	const whole = "opera_variables"
	own, all := *operation, operation.Inputs[whole]
	own.Inputs = map[string]topology.Expr{}
	maps.Copy(own.Inputs, operation.Inputs)
	variables := map[string]topology.Expr{}
	entries, isMap := all.Value.(map[string]any)
	for name, v := range entries {
		variables[name] = topology.Expr{Value: v, Secret: all.Secret}
	}
	for i := 0; all.Func == value.MakeMap && i+1 < len(all.Args); i += 2 {
		name, _ := value.Print(all.Args[i].Value)
		variables[name] = all.Args[i+1]
	}
	if isMap || all.Func == value.MakeMap {
		delete(own.Inputs, whole)
	}
	for name, e := range variables {
		if own.Inputs[name] = e; !variableName().MatchString(name) || strings.HasPrefix(name, "opera_") {
			n.obstacle("variables", "cannot have a variable called "+name).Hint("a name has letters, digits and _, and those that start with opera_ are opera's")
		}
	}
	return &own
}
