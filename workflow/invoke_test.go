package workflow

import (
	"testing"

	"opera/internal/diag"
)

var threeNodes = []string{"a: { type: Part }", "b: { type: Part }", "c: { type: Part }"}

func TestAFailureLeadsToItsHandlerOnly(t *testing.T) {
	r := newRig(t)
	r.service(threeNodes, `workflows:
  bounce:
    steps:
      first: { target: a, activities: [ call_operation: Standard.stop ], on_success: [ next ], on_failure: [ mend ] }
      next: { target: b, activities: [ call_operation: Standard.start ], on_failure: [ never ] }
      mend: { target: a, activities: [ call_operation: Standard.start ] }
      never: { target: c, activities: [ call_operation: Standard.start ] }`)
	r.must(deploy)
	r.must(asking{Command: Invoke, Workflow: "bounce"})
	r.ran("a stop, b start")
	r.failing("a_0 stop")
	r.mustFail(asking{Command: Invoke, Workflow: "bounce"}, diag.Failed)
	r.ran("a stop, a start")
	r.contains("the error", r.mustFail(asking{Command: Invoke, Workflow: "bonce"}, diag.NotFound), `did you mean "bounce"`)
	r.settled()
}

func TestInputsFiltersAndInlining(t *testing.T) {
	r := newRig(t)
	r.service([]string{"a: { type: Part }", "b: { type: Part, properties: { size: 2 } }", "c: { type: Part }"},
		"groups: { both: { type: tosca.groups.Root, members: [ a, b ] } }", `workflows:
  inner:
    steps:
      only: { target: c, activities: [ call_operation: Standard.start ] }
  outer:
    inputs: { word: { type: string } }
    steps:
      all:
        target: both
        activities: [ call_operation: Standard.stop, inline: inner, call_operation: Standard.start ]
        on_success: [ large ]
      large:
        target: both
        filter: [ size: [ greater_than: 1 ] ]
        activities: [ call_operation: { operation: Standard.configure, inputs: { greeting: { get_input: word } } } ]`)
	r.must(deploy)
	r.mustFail(asking{Command: Invoke, Workflow: "outer"}, diag.Invalid)
	r.must(asking{Command: Invoke, Workflow: "outer", Inputs: Inputs{Values: map[string]string{"word": "hi"}}})
	r.ran("a stop, b stop, c start, a start, b start, b configure")
	if greeting := r.call("b configure").input("greeting"); greeting != "hi" {
		t.Errorf("greeting is %s", greeting)
	}
}

func TestWorkflowsNamedDeployAndUndeployReplaceTheDefault(t *testing.T) {
	r := newRig(t)
	r.service(threeNodes[:2], `workflows:
  deploy:
    steps:
      first: { target: b, activities: [ call_operation: Standard.create, set_state: created ], on_success: [ second ] }
      second: { target: a, activities: [ delegate: deploy ] }
  undeploy:
    steps:
      first: { target: b, activities: [ call_operation: Standard.delete ], on_success: [ second ] }
      second: { target: a, activities: [ delegate: undeploy ] }`)
	r.failing("a_0 configure")
	r.mustFail(deploy, diag.Failed)
	r.ran("b create, a create, a configure")
	r.failing("a_0 delete")
	r.must(resume)
	r.ran("a configure, a start")
	r.settled()
	r.mustFail(undeploy, diag.Failed)
	r.ran("b delete, a stop, a delete")
	r.failing()
	r.must(undeploy)
	r.ran("a delete")
}

func TestNotifySaysWhatItSkipped(t *testing.T) {
	r := newRig(t)
	r.service(threeNodes, `policies:
  - care:
      type: tosca.policies.Root
      targets: [ a ]
      triggers:
        expired:
          event: tick
          schedule: { start_time: 2020-01-01T00:00:00Z, end_time: 2020-02-01T00:00:00Z }
          action: [ call_operation: Standard.delete ]
        untrue: { event: tick, condition: [ size: [ equal: 2 ] ], action: [ call_operation: Standard.stop ] }
        due: { event: tick, action: [ call_operation: Standard.start ] }`)
	r.must(deploy)
	r.must(asking{Command: Notify, Trigger: "tick", Notification: new("{{ raw }}")})
	r.ran("a start")
	r.contains("the events", r.events, "expired of policy care: its time window closed", "untrue of policy care on a: its condition does not hold")
	if text := r.calls[0].Inputs["notification"]; text != "{{ raw }}" {
		t.Errorf("the notification is %#v", text)
	}
}

func TestAnOperatorCannotInventVariables(t *testing.T) {
	r := deployed(t, "a: { type: Part }")
	request := asking{Command: Invoke, Node: "a", Operation: "configure", Inputs: Inputs{Untrusted: true}}
	request.Inputs.Values = map[string]string{"ansible_python_interpreter": "x"}
	r.mustFail(request, diag.Invalid)
	request.Inputs.Values = map[string]string{"greeting": "a {{ b }}"}
	r.must(request)
	if greeting := r.calls[0].Inputs["greeting"]; greeting != "a {{ b }}" {
		t.Errorf("greeting is %#v", greeting)
	}
}

func TestAnOperationOfAnAbstractNodeRunsItsMappedWorkflow(t *testing.T) {
	r := newRig(t)
	r.write("service.yaml", `tosca_definitions_version: tosca_simple_yaml_1_3
imports: [ pair.yaml ]
topology_template:
  node_templates:
    pair: { type: Pair, directives: [ substitute ] }`)
	r.write("pair.yaml", `tosca_definitions_version: tosca_simple_yaml_1_3
imports: [ types.yaml ]
interface_types: { Care: { operations: { rest: {} } } }
node_types: { Pair: { interfaces: { Care: { type: Care } } } }
topology_template:
  substitution_mappings: { node_type: Pair, interfaces: { Care: { rest: pause } } }
  node_templates: { a: { type: Part }, b: { type: Part } }
  workflows: { pause: { steps: { one: { target: b, activities: [ call_operation: Standard.stop ] } } } }`)
	r.must(deploy)
	r.must(asking{Command: Invoke, Node: "pair", Operation: "Care.rest"})
	r.ran("pair/b stop")
}

func TestOperationHostPicksMembersOfAGroup(t *testing.T) {
	r := newRig(t)
	r.service(threeNodes, "groups: { all: { type: tosca.groups.Root, members: [ a, b, c ] } }", `workflows:
  pause:
    steps:
      one: { target: all, operation_host: b, activities: [ call_operation: Standard.stop ] }`)
	r.must(deploy)
	r.must(asking{Command: Invoke, Workflow: "pause"})
	r.ran("b stop")
}

func TestAWorkflowOrTriggerThatDeletesNeedsConsent(t *testing.T) {
	for _, request := range []asking{{Command: Invoke, Workflow: "tidy"}, {Command: Notify, Trigger: "tick"}} {
		r := newRig(t)
		r.service(threeNodes, "workflows: { tidy: { steps: { one: { target: a, activities: [ call_operation: Standard.delete ] } } } }",
			"policies: [ care: { type: tosca.policies.Root, targets: [ a ], triggers: { due: { event: tick, action: [ call_operation: Standard.delete ] } } } ]")
		r.must(deploy)
		r.mustFail(request, diag.NeedsConsent)
		r.ran("")
		request.AllowDelete.Nodes = []string{"a"}
		r.must(request)
		r.ran("a delete")
	}
}

func TestADeleteByHandCannotBePointedAtSomethingElse(t *testing.T) {
	r := newRig(t)
	r.write("delete.yaml", playbookUsing("size id password"))
	r.nodes(plainDB)
	r.must(deploy)
	with := func(name string) asking {
		return asking{Command: Invoke, Node: "db", Operation: "delete", Inputs: Inputs{Values: map[string]string{name: "7"}}}
	}
	r.mustFail(with("size"), diag.Refused)
	r.mustFail(with("id"), diag.Refused)
	r.must(with("password"))
	r.ran("db delete")
}
