package tests

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"opera/daemon/api"
)

func TestWebPageTakesAServiceThroughItsLife(t *testing.T) {
	t.Parallel()
	w, b := newWorkspace(t), newTab(t)
	w.copyIn("testdata/web")
	b.open(w.startUI("service.yaml"))
	b.sees(".notice", "This is what a deploy would create")
	b.press(markupName)
	b.sees("aside", "Wanted", markupGreeting)
	wantEqual(t, "the address holds the link's code", strings.Contains(b.eval(`() => location.href`), "link"), false)

	w.write("hold-store", "")
	w.write("hold-app", "")
	w.write("fail-app", "")
	b.press("Deployments")
	b.press("local")
	b.find("h1", "local")
	check(t, b.find("a.primary", "Deploy").Click(proto.InputMouseButtonLeft, 1))
	b.press("Show the plan")
	b.element("[data-input=dir]:invalid:focus")
	b.write("[data-input=dir]", w.dir)
	b.wantNoMarkup()
	b.keys(input.Enter)
	b.sees(".plan", "2 to create", markupName)
	b.press("Deploy local")
	b.sees(".node.busy", "store")
	b.sees(".node.idle", markupName)
	b.press(markupName)
	b.sees("aside", "not created", markupGreeting)
	b.press("Timeline")
	b.sees(".timeline .span.busy", "configure") // or the press may go to the tab that is being left
	b.press("store")
	b.sees(".timeline details[open]", "store")
	check(t, os.Remove(w.path("hold-store")))
	b.sees(".timeline details:has(.span.busy)", markupName)
	b.sees(".timeline details[open]:has(.span.good)", "store says plain")
	b.press("Nodes")
	b.sees(".node.good", "store")
	b.sees(".node.busy", "configuring")
	check(t, b.element(".node.busy").Click(proto.InputMouseButtonLeft, 1))
	b.sees("aside .log", "app says "+markupGreeting)

	check(t, os.Remove(w.path("hold-app")))
	b.sees(".news", "The deploy failed", markupName+": configure failed", "no room for "+markupGreeting)
	b.sees(".node.bad", "configure failed")
	b.wantNoMarkup()
	check(t, os.Remove(w.path("fail-app")))
	b.press("Try again")
	b.write("[data-input=greeting]", "Welcome")
	b.keys(input.Enter)
	b.press("Update local")
	b.find(".heading .badge", "^deployed")
	b.press(markupName)
	b.sees("aside table", "got Welcome")
	wantEqual(t, "the output on the command line", w.output("greeting"), "Welcome")

	w.write("hold-app", "")
	b.press("Update")
	b.write("[data-input=greeting]", "never")
	b.keys(input.Enter)
	b.press("Update local")
	b.sees(".node.busy", "configuring")
	b.press("Stop")
	b.sees(".news", "Press again")
	b.reload()
	b.sees(".news", "Stopping")
	b.press("Stop")
	b.sees(".news", "The update was interrupted")
	check(t, os.Remove(w.path("hold-app")))
	b.press("Roll back")
	b.press("Roll back local")
	b.find(".heading .badge", "^deployed")

	b.press("Outputs")
	b.sees("table", "Welcome", "<b>Bold</b> words.", "javascript:alert(1)", "9007199254740993")
	b.wantNoMarkup()
	b.press("History")
	b.sees("table", "failed at configure of "+markupName)
	b.press("Run 1: deploy")
	b.sees(".timeline .span.bad", "configure")
	b.press("store")
	b.sees(".timeline .log", "store says plain")
	b.wantNoMarkup()

	b.press("Undeploy")
	b.press("Undeploy local")
	b.element("input:invalid:focus")
	b.keys(input.Space, input.Tab, input.Enter)
	b.find(".heading .badge", "not deployed")
	wantContains(t, w.run("info").stdout, "undeployed")
}

func TestWebPageKeepsTheDiagramInViewOfSeveralFailures(t *testing.T) {
	t.Parallel()
	w, b := newWorkspace(t), newTab(t)
	service := "tosca_definitions_version: tosca_simple_yaml_1_3\ntopology_template:\n  node_templates:\n"
	for i := range 7 {
		service += fmt.Sprintf("    n%d: { type: tosca.nodes.Root, metadata: { displayName: Shop %[1]d }, interfaces: { Standard: { create: fail.sh } } }\n", i)
	}
	w.write("service.yaml", service)
	w.write("fail.sh", "echo no room >&2; seq 3 >&2; exit 1")
	w.exits(1, "deploy", "--keep-going", "service.yaml")
	b.open(w.startUI())
	b.sees(".news", "no room", "Also failed")
	b.sees(".node.bad", "Shop 6")
	wantEqual(t, "all boxes are in view", b.eval(`() =>
		[...document.querySelectorAll(".node")].every(node => node.getBoundingClientRect().bottom < innerHeight)`), "true")
	check(t, b.element(".news summary .muted").Click(proto.InputMouseButtonLeft, 1))
	b.sees(".news details[open] pre", "no room")
	b.press("Shop 3")
	b.sees("aside header", "Shop 3", "n3 · ")
}

func TestWebPageFollowsARunOnTheCommandLine(t *testing.T) {
	t.Parallel()
	w, b := newWorkspace(t), newTab(t)
	w.copyIn("testdata/web")
	w.run("deploy", "service.yaml", "--input", "dir="+w.dir)
	b.open(w.startUI())
	b.press("Update")
	b.write("[data-input=greeting]", "planned")
	b.keys(input.Enter)
	b.sees(".plan", "1 to change", `→ "planned"`)
	w.run("update", "--input", "greeting=meanwhile")
	b.press("Update local")
	b.sees(".plan", "Nothing was run", `"meanwhile" → "planned"`)
	b.press("Back")
	wantEqual(t, "the typed input", b.value("[data-input=greeting]"), "planned")
	b.press("Cancel")
	b.sees(".news", "The last update did not start", "changed since this plan was made", "Make a new plan.")

	w.write("hold-app", "")
	update := w.command("update", "--input", "greeting=later")
	check(t, update.Start())
	t.Cleanup(func() { _ = update.Process.Kill() })
	b.sees(".node.busy", "configuring")
	b.press("Timeline")
	b.sees(".timeline", "configure")
	check(t, os.Remove(w.path("hold-app")))
	check(t, update.Wait())
	b.find("main:not(:has(.busy, .bad)) .badge", "^deployed")
	b.press("History")
	b.sees("table", "Run 3: update", "did not act", "changed since this plan was made")
}

func TestWebPageUploadsAndOffersEachRoleWhatItMayDo(t *testing.T) {
	t.Parallel()
	const secret = "planted-s3cret"
	s, b := startServer(t), newTab(t)
	check(t, os.CopyFS(s.path("web"), os.DirFS("testdata/web")))
	s.run("package", "web", "--output", "web.zip")
	s.write("broken.yaml", "tosca_definitions_version: tosca_simple_yaml_1_3\ntopology_template:\n  node_templates:\n    vm: { type: Compote } # <b>\n")

	b.open(s.url)
	b.write("[name=token]", "wrong")
	b.keys(input.Enter)
	b.sees("[role=alert]", "unknown or was revoked")
	b.signIn(s.admin)
	wantEqual(t, "the cookies that scripts see", b.eval(`() => document.cookie`), "")
	b.press("New deployment")
	b.write("[name=name]", "shop")
	check(t, b.element("[type=file]").SetFiles([]string{s.path("broken.yaml")}))
	b.press("Next")
	b.sees(".excerpt", "broken.yaml:4", "vm: { type: Compote } # <b>")
	b.find(".excerpt mark", "^Compote$")
	check(t, b.element("[type=file]").SetFiles([]string{s.path("web.zip")}))
	b.press("Next")
	b.write("[data-input=password][type=password]", secret)
	b.write("[data-input=copies]", "many")
	s.write("inputs.yaml", "dir: "+s.dir)
	check(t, b.element("[type=file]").SetFiles([]string{s.path("inputs.yaml")}))
	b.press("Show the plan")
	b.sees(".field:has([data-input=copies][aria-invalid]:focus) [role=alert]", "must be an integer")
	b.write("[data-input=copies]", "2")
	b.press("Show the plan")
	b.press("Deploy shop")
	b.find(".heading .badge", "^deployed")

	b.press("Sign out")
	b.signIn(s.newToken(api.Operator))
	wantEqual(t, "an operator's buttons", b.element(".heading .actions").MustText(), "Undeploy\nUpdate")
	b.press("Outputs")
	b.sees("table", "(sensitive)")
	b.press("Show secrets")
	b.sees("table", "ann:"+secret)
	b.press("Schedules")
	b.write("[name=every]", "1h")
	wantEqual(t, "webhook fields", b.count("[name=webhook]"), "0")
	b.keys(input.Enter)
	b.press("Pause")
	b.sees("table", "Every 1h", "paused")

	b.press("Sign out")
	b.signIn(s.newToken(api.Viewer))
	for part, text := range map[string]string{
		"schedules": "Every 1h", "outputs": "login", "nodes/store_0": "store says plain with", "history": "Run 1", "health": "No check", "scale": "No node", "workflows": "No workflows",
		"undeploy": "2 nodes",
	} {
		b.open(s.url + "/#/deployments/shop/" + part)
		b.sees("main", text)
		wantEqual(t, "a viewer's buttons in "+part, b.count("main :is(.button, form button)"), "0")
		wantEqual(t, "the secret is in "+part, strings.Contains(b.text(), secret), false)
	}
	s.run("token", "revoke", "viewer")
	b.open(s.url + "/#/deployments/shop/schedules")
	b.signIn(s.admin)
	b.press("Resume")
	b.sees("button", "Pause")
	b.press("Remove")
	b.sees("main", "No schedules")
}

func TestWebPageFindsOneOfAThousandNodesInANarrowWindow(t *testing.T) {
	t.Parallel()
	w, b := newWorkspace(t), newTab(t)
	var service strings.Builder
	service.WriteString("tosca_definitions_version: tosca_simple_yaml_1_3\ntopology_template:\n  node_templates:\n    n0: { type: tosca.nodes.Root }\n")
	for i := 1; i < 1000; i++ {
		fmt.Fprintf(&service, "    n%d: { type: tosca.nodes.Root, requirements: [dependency: n%d] }\n", i, i/10)
	}
	w.write("service.yaml", service.String())
	w.run("deploy", "service.yaml")
	b.resize(380, 700)
	b.open(w.startUI())
	b.sees("aside", "1,000 nodes")
	eventually(t, "all nodes are drawn as started", func() bool { return b.count(".node.good") == "1000" })
	wantEqual(t, "the page scrolls sideways", b.eval(`() => document.documentElement.scrollWidth > innerWidth`), "false")

	b.keys(input.Slash, input.KeyN, input.Digit7, input.Digit7)
	b.sees("aside", "11 of 1,000 nodes")
	wantEqual(t, "nodes that stand out", b.count(".node:not(.dimmed)"), "11")
	b.keys(input.Enter)
	b.find("aside h2", "^n77$")
	const place = `() => {
		const box = document.querySelector(".node.chosen")?.getBoundingClientRect();
		if (!box) return "outside";
		const frame = document.querySelector(".diagram svg").getBoundingClientRect();
		return box.width < 100 ? "tiny" : box.left > frame.left && box.right < frame.right ? "in view" : "outside";
	}`
	wantEqual(t, "the chosen node", b.eval(place), "in view")
	check(t, b.element(".diagram svg").Focus())
	b.keys(input.ArrowLeft, input.ArrowLeft, input.ArrowLeft, input.ArrowLeft)
	wantEqual(t, "the node after panning", b.eval(place), "outside")
	frame := b.element(".diagram svg").MustShape().Box()
	mouse, middle := b.page.Mouse, proto.Point{X: frame.X + frame.Width - 10, Y: frame.Y + frame.Height/2}
	check(t, errors.Join(mouse.MoveTo(middle), mouse.Down(proto.InputMouseButtonLeft, 1),
		mouse.MoveLinear(middle.Minus(proto.Point{X: 240}), 3), mouse.Up(proto.InputMouseButtonLeft, 1)))
	wantEqual(t, "the node after dragging back", b.eval(place), "in view")
	check(t, mouse.Scroll(0, 360, 3))
	eventually(t, "the wheel zooms out", func() bool { return b.eval(place) == "tiny" })
	b.keys(input.Digit0)
	wantEqual(t, "the node among all", b.eval(place), "tiny")
	b.eval(`() => { location.hash = "#/deployments/local/nodes/n500_0" }`)
	b.find("aside h2", "^n500$")
	eventually(t, "a node named by the address is in view", func() bool { return b.eval(place) == "in view" })
}
