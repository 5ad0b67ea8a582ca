package workflow

import (
	"context"
	"strings"
	"testing"

	"opera/executor"
	"opera/playbooks"
)

const (
	plainDB = "db: { type: Part }"
	largeDB = "db: { type: Part, properties: { size: 2 } }"
	dbGuest = "guest: { type: Part, requirements: [ host: db ] }"
	dbUser  = "app: { type: Part, requirements: [ uses: db ] }"
	spare   = "spare: { type: Part }"
)

// builtinRig is a rig whose services have opera's own policies, and the type Checked with a health check.
func builtinRig(t *testing.T) *rig {
	r := newRig(t)
	r.options.Builtin = playbooks.FS
	r.write("check.yaml", playbookUsing(""))
	r.write("types.yaml", strings.Replace(rigTypes, "\n", "\nimports: [ opera ]\n", 1)+`  Checked:
    derived_from: Part
    interfaces:
      Health:
        type: opera.interfaces.Health
        inputs: { who: { value: { get_attribute: [ SELF, tosca_id ] } } }
        operations: { check: check.yaml }
`)
	return r
}

func (r *rig) nodes(nodes ...string) { r.service(nodes) }

func policy(kind, targets, properties string) string {
	return "policies: [ it: { type: opera.policies." + kind + ", targets: [ " + targets + " ], properties: { " + properties + " } } ]"
}

func allowing(nodes ...string) asking {
	return asking{Command: Update, AllowDelete: AllowDelete{Nodes: nodes}}
}

func (r *rig) described() *Service {
	r.t.Helper()
	service, err := r.Status(context.Background(), "")
	if err != nil {
		r.t.Fatalf("status: %v", err)
	}
	return service
}

// holds asserts the recorded nodes with their states, and then the left-overs.
func (r *rig) holds(want string) {
	r.t.Helper()
	var all []string
	service := r.described()
	for _, node := range service.Nodes {
		all = append(all, node.Name+" "+node.State)
	}
	for _, left := range service.LeftOver {
		all = append(all, left.Name)
	}
	if got := strings.Join(all, ", "); got != want {
		r.t.Fatalf("recorded: %s\nwant:     %s", got, want)
	}
}

// gave asserts an input of each call of that name in the last request.
func (r *rig) gave(name, input, want string) {
	r.t.Helper()
	var all []string
	for i, ran := range r.names() {
		if ran == name {
			all = append(all, r.calls[i].input(input))
		}
	}
	if got := strings.Join(all, " "); got != want {
		r.t.Fatalf("%s got the %s %q, want %q", name, input, got, want)
	}
}

// failingWith makes a call fail whenever one of its inputs has a value.
func (r *rig) failingWith(name, input, value string) {
	r.answer = func(c call) executor.Result {
		if c.name == name && c.input(input) == value {
			return failure("it broke")
		}
		return executor.Result{}
	}
}
