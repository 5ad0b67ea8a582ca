package tests

import "testing"

func TestAHostThatDoesNotAnswerCanBeForgotten(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.setenv("OPERA_SSH_PORT", freePort(t, "127.0.0.2"))
	w.write("step.sh", "true")
	w.write("service.yaml", `tosca_definitions_version: tosca_simple_yaml_1_3
topology_template:
  node_templates:
    other: { type: tosca.nodes.Root }
    vm: { type: tosca.nodes.Compute, attributes: { public_address: 127.0.0.2 } }
    app:
      type: tosca.nodes.SoftwareComponent
      requirements: [ host: vm ]
      interfaces: { Standard: { operations: { configure: step.sh, stop: step.sh } } }
`)
	w.run("import", "app", "service.yaml")
	w.run("deploy")
	w.write("step.sh", "true # changed")
	for _, command := range [][]string{{"run", "app", "stop"}, {"update", "--rollback"}, {"update"}, {"undeploy"}} {
		wantContains(t, w.exits(1, command...).stderr, "opera forget app")
	}
	w.run("forget", "app")
	w.run("undeploy", "--resume")
}
