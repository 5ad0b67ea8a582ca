package tests

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/go-rod/rod/lib/input"
)

const formsService = `tosca_definitions_version: tosca_simple_yaml_1_3
node_types:
  Disk:
    derived_from: tosca.nodes.Root
    interfaces:
      Standard:
        operations:
          create: { implementation: create.sh, inputs: { size: { type: string, value: { get_input: size } } } }
topology_template:
  inputs:
    size: { type: string, default: small, constraints: [valid_values: [small, large]] }
    note: { type: string, default: "" }
    private_key: { type: string }
  node_templates:
    disk: { type: Disk }
  outputs:
    pasted: { value: { concat: [{ get_input: note }, { get_input: private_key }] } }
`

func TestWebPageTakesEveryKindOfSourceAndValue(t *testing.T) {
	t.Parallel()
	s, b := startServer(t), newTab(t)
	s.write("service/service.yaml", formsService)
	s.write("service/create.sh", `echo "created $size" >> `+s.path("ran"))
	s.run("package", "service", "--output", "shop.zip")
	s.commit()
	files := httptest.NewServer(http.FileServer(http.Dir(s.dir)))
	defer files.Close()

	b.open(s.url)
	b.signIn(s.admin)
	b.press("New deployment")
	b.write("[name=name]", "shop")
	b.choose("[name=from]", "At a URL")
	b.write("[name=url]", files.URL+"/shop.zip")
	b.press("Next")
	b.press("Add it without deploying")
	b.sees(".node.idle", "disk")
	b.pressPrimary("Deploy")
	b.paste("[data-input=note]", "a: b\n  # c\n")
	b.paste("[data-input=private_key]", "-----BEGIN\nkey\n")
	b.element("textarea.secret[data-input=private_key]")
	b.press("Show the plan")
	b.press("Deploy shop")
	b.find(".heading .badge", "^deployed")
	wantContains(t, s.call(http.StatusOK, s.admin, "GET "+shop+"/outputs", ""), `"a: b\n  # c\n-----BEGIN\nkey\n"`)

	b.press("New version")
	b.choose("[name=from]", "In git")
	b.write("[name=git]", s.path("service"))
	b.write("[name=ref]", "main")
	b.press("Next")
	b.choose("select[data-input=size]", "large")
	b.press("Show the plan")
	b.sees(".plan", "1 to replace")
	b.press("Keep it as it is")
	b.press("Take that choice back")
	b.press("Run its steps again")
	b.sees(".plan", "1 to change")
	b.press("Update shop")
	s.awaitLine("created small\ncreated large")

	b.press("Schedules")
	b.choose("[name=when]", "At set times")
	b.write("[name=cron]", "0 0 29 2 *")
	b.write("[name=tz]", "Europe/Berlin")
	b.keys(input.Enter)
	b.sees("table", "0 0 29 2 *", "Europe/Berlin")

	s.run("undeploy", "--name", "shop", "--wait")
	b.press("Nodes")
	b.sees(".heading .actions", "Remove")
	b.press("Remove")
	b.sees("main", "No deployments yet")
}

// The answers are edited on their way, so that one small service shows every state of a node.
func TestWebPageShowsWhatIsUndecidedKeptOrLeftOver(t *testing.T) {
	t.Parallel()
	w, b := newWorkspace(t), newTab(t)
	w.write("service.yaml", idleService)
	w.run("deploy", "service.yaml")
	b.open(w.startUI())
	b.find(".badge", "^deployed")
	b.eval(`() => {
		const real = fetch, left_over = [{ name: "idle@1", node: "idle_0", reasons: ["its create failed"] }];
		window.fetch = async (url, options) => {
			const response = await real(url, options);
			if (!/\/(plan|diagram)/.test(url)) return response;
			const answer = await response.json();
			if (answer.service) {
				answer.service.left_over = left_over;
				Object.assign(answer.service.nodes[0], { protected: true, kept: ["size: 1 → 2"] });
			} else if (answer.changes.length === 0) {
				Object.assign(answer, { left_over, changes: [{ node: "idle_0", name: "idle", action: "undecided" }] });
			}
			return Response.json(answer);
		};
	}`)
	b.press("Update")
	b.sees(".plan", "First choose what to do about idle", "Left over from an earlier create: idle@1")
	b.find("button:disabled", "Update local")
	b.press("Replace it")
	b.sees(".plan", "1 to replace", "Take that choice back")
	b.press("Cancel")
	b.sees(".news", "idle@1")
	b.press("idle")
	b.sees("aside", "A policy forbids deleting it", "size: 1 → 2")
}
