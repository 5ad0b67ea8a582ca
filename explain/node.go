package explain

import (
	"fmt"
	"strconv"
	"strings"

	"opera/workflow"
)

// Node explains what a node needs, who provides that, and what runs where. The
// node must be given in full; service is the brief view of all the nodes.
func Node(node workflow.Node, service *workflow.Service) string {
	names := map[string]string{}
	var dependants [][]string
	for _, other := range service.Nodes {
		names[other.ID] = other.Name
		for _, requirement := range other.Requirements {
			if requirement.Target == node.ID {
				dependants = append(dependants, []string{other.Name, "as its " + requirement.Name})
			}
		}
	}
	var p page
	p.line("%s is a node of type %s.", node.Name, node.Type)
	if node.State != "" {
		p.line("Its state is: %s.", strings.TrimSuffix(node.State+", "+node.Trouble, ", "))
	}
	if len(node.Requirements) == 0 {
		p.line("It needs no other node, so it starts at once.")
	}
	var needs [][]string
	for _, requirement := range node.Requirements {
		needs = append(needs, []string{names[requirement.Target], how(requirement)})
	}
	p.section("It needs these, and starts when they have started:", needs)
	p.section("These need it, so they start after it and are deleted before it:", dependants)
	p.section("A deploy runs, in this order:", steps(node.Deploy))
	p.section("An undeploy runs, in this order:", steps(node.Undeploy))
	if len(node.Deploy)+len(node.Undeploy) == 0 {
		p.line("\nIt has no playbooks, so nothing runs for it.")
	}
	p.line("\nFor its type: opera explain %s", node.Type)
	if node.State != "" {
		p.line("For its values: opera status %s", node.Name)
	}
	return p.String()
}

func how(requirement workflow.Requirement) string {
	parts := []string{"as its " + requirement.Name}
	if requirement.Hosts {
		parts = append(parts, "to run on")
	} else if requirement.Relationship != "" && requirement.Relationship != "tosca.relationships.DependsOn" {
		parts = append(parts, "linked by "+requirement.Relationship)
	}
	// Every node has the capability "feature", so naming it says nothing.
	if requirement.Capability != "" && requirement.Capability != "feature" {
		parts = append(parts, fmt.Sprintf("for the capability %q", requirement.Capability))
	}
	if requirement.Automatic {
		parts = append(parts, "chosen by opera")
	}
	return strings.Join(parts, ", ")
}

func steps(operations []workflow.PlannedOperation) [][]string {
	var rows [][]string
	for i, operation := range operations {
		where := "on " + operation.Host + ", over SSH"
		if operation.Host == "localhost" {
			where = "on this machine"
		}
		rows = append(rows, []string{strconv.Itoa(i+1) + ".", operation.Operation, where, "runs " + operation.File})
	}
	return rows
}
