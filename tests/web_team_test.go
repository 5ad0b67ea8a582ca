package tests

import (
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"opera/daemon/api"
)

func TestWebPageTakesAChangeThroughApproval(t *testing.T) {
	t.Parallel()
	s, b := startServer(t), newTab(t)
	s.shell("rm -r service")
	s.copyIn("testdata/operated")
	s.shell("mkdir service && mv service.yaml *.sh service")
	first := s.commit()
	s.run("deploy", "--name", "shop", "git+file://"+s.path("service")+"#main", "--wait")
	s.edit("service/service.yaml", "size: { type: string, default: small }\n    limit", "size: { type: string, default: huge }\n    limit")
	s.shell("git -C service checkout -qb bigger")
	second := s.commit()
	switchTo := func(token string) {
		b.press("Sign out")
		b.signIn(token)
	}

	b.open(s.url + "/#/deployments/shop")
	b.signIn(strings.TrimSpace(s.run("token", "create", "ci", "--role", "planner", "--deployment", "shop", "--expires", "1h").stdout))
	b.sees(".account", "ci · planner", "for shop", "until")
	wantEqual(t, "a planner's buttons", b.element(".heading .actions").MustText(), "Plan an update")
	b.press("Plan an update")
	b.write("[name=ref]", "bigger")
	b.keys(input.Enter)
	b.sees(".plan", `"small" → "huge"`)
	wantEqual(t, "a planner's ways to start it", b.count(".plan form"), "0")

	switchTo(s.admin)
	b.press("Cancel")
	b.press("Approvals")
	b.press("Require approval")
	b.sees("main", "Each change waits")
	s.shell("git -C service branch -f main bigger")
	b.press("Update")
	b.press("Show the plan")
	b.sees(".plan", "requires approval")
	b.tick("I understand")
	b.press("Update shop")
	b.sees("main", "someone with another token must approve it", second[:10])
	wantEqual(t, "the node while the change waits", s.read("db_0.made"), "small\n")

	switchTo(s.newToken(api.Operator))
	b.press("Nodes")
	b.sees(".heading", first[:10])
	b.press("Review")
	b.tick("I understand")
	b.press("Approve and run")
	b.awaitRun("Run 2: update")
	wantEqual(t, "the node once it is approved", s.read("db_0.made"), "huge\n")
	b.sees(".heading", second[:10])

	b.press("Roll back to revision 1")
	b.tick("I understand")
	b.press("Roll back shop")
	b.sees("button", "Withdraw it")
	switchTo(s.admin)
	b.tick("I understand")
	b.press("Approve and run")
	b.sees(".news", "Rolled back from", second[:10])
	b.sees(".heading", first[:10])

	s.try("undeploy", "--name", "shop", "--wait")
	b.press("Review")
	b.press("Withdraw it")
	b.sees("main", "Rejected by admin")
	b.press("Deployments")
	b.press("Audit trail")
	b.write("[name=by]", "operator")
	b.keys(input.Enter)
	b.find("table", "^(?!.*rejected).*operatorapprovedshop")
	b.press("See the run")
}

func TestWebPageShowsResolvedInputsAndPendingChanges(t *testing.T) {
	t.Parallel()
	s, b := startServer(t), newTab(t)
	s.write("echo/service.yaml", `tosca_definitions_version: tosca_simple_yaml_1_3
topology_template:
  inputs: { network: { type: string } }
  node_templates: { idle: { type: tosca.nodes.Root } }
  outputs: { network: { value: { get_input: network } } }
`)
	s.write("inputs.yaml", "network: !output platform/network")
	s.run("deploy", "--name", "platform", "echo", "--input", "network=one", "--wait")
	s.run("deploy", "--name", "shop", "echo", "--inputs", "inputs.yaml", "--wait")
	s.run("update", "--name", "platform", "--input", "network=two", "--wait")
	b.open(s.url)
	b.signIn(s.admin)
	b.find("tr", "^shop.*a change is pending")
	b.press("shop")
	b.sees(".news", "network (from platform/network)")
	b.press("Apply it with an update")
	b.sees(".field", "It is resolved for each run, from !output platform/network")
	b.write("[data-input=network]", "three")
	b.sees(".field", "This takes the place of !output")
	b.press("Undo")
	b.press("Show the plan")
	b.sees(".plan", `"one" → "two"`)
	b.press("Update shop")
	b.find("main:has(.news:empty) .heading .badge", "^deployed")
}

func TestWebPageShowsTerraformsOwnPlanToAnApprover(t *testing.T) {
	t.Parallel()
	s, b := startServer(t), newTab(t)
	s.writeTerraformService("")
	s.shell("mkdir site && mv service.yaml infra modules site")
	s.run("deploy", "--name", "shop", "site", "--input", "names=[a, b]")
	s.write("world", "")
	s.run("deployments", "set", "shop", "--require-approval")
	s.exits(1, "update", "--name", "shop", "--input", "names=[a]")
	b.open(s.url + "/#/deployments/shop")
	b.signIn(s.newToken(api.Operator))
	b.press("Review")
	b.sees(".plan", "destroys 1 resource")
	b.find("summary", "Its own plan").MustClick()
	b.sees(".plan details[open] pre", `terraform_data.vm["b"] will be destroyed`)
	b.tick("I understand that this deletes 1 resource")
	b.press("Approve and run")
	b.awaitRun("Run 2: update")
	s.wantWorld("-b")
}

func TestWebPageSaysWhenASchedulesTokenEnds(t *testing.T) {
	t.Parallel()
	s, b := startCanaryServer(t), newTab(t)
	s.run("deploy", "service", "--name", "shop")
	s.as(s.token("ann", "--role", "operator", "--expires", "2h"), 0, "schedule", "add", "--name", "shop", "--every", "1h")
	b.open(s.url + "/#/deployments/shop/schedules")
	b.signIn(s.admin)
	b.find("td", `^[^,]+, \d{4}, [^,]+Until the token ann expires`)
	s.run("token", "revoke", "ann")
	b.sees("table", "paused", "The token ann has ended")
	b.press("Resume")
	b.sees("table", "Pause")
}
