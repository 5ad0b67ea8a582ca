package workflow

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"opera/executor"
	"opera/internal/diag"
)

func deployed(t *testing.T, nodes ...string) *rig {
	r := newRig(t)
	r.service(nodes)
	r.must(deploy)
	return r
}

func TestAChangedGreetingOnlyReconfigures(t *testing.T) {
	r := deployed(t, "db: { type: Part }", "app: { type: Part, requirements: [ dependency: db ] }", "proxy: { type: Part, requirements: [ dependency: app ] }")
	r.service([]string{"db: { type: Part }", "app: { type: Part, properties: { greeting: welcome }, requirements: [ dependency: db ] }", "proxy: { type: Part, requirements: [ dependency: app ] }"})
	r.contains("the plan", r.plan(asking{}), `greeting: "hello" → "welcome"`, `"unchanged":2`)
	r.contains("the error", r.mustFail(deploy, diag.NeedsConsent), `"kind":"update"`)
	r.must(update)
	r.ran("app stop, app configure, app start")
	if r.call("app stop").input("greeting") != "hello" || r.call("app configure").input("greeting") != "welcome" {
		t.Error("stop must get the deployed value, and configure the new one")
	}
	r.settled()
}

func TestOnlyFilesInUseCount(t *testing.T) {
	r := newRig(t)
	r.write("configure.yaml", "- hosts: all\n  tasks:\n    - template: { src: app.j2, dest: /x }\n")
	r.write("templates/app.j2", "{{ greeting }}")
	r.write("templates/other.j2", "a")
	r.service([]string{"a: { type: Part }"})
	r.must(deploy)
	r.write("templates/other.j2", "b")
	r.must(update)
	r.ran("")
	r.write("templates/app.j2", "{{ greeting }}!")
	r.contains("the plan", r.plan(asking{}), "templates/app.j2 has changed")
	r.must(update)
	r.ran("a stop, a configure, a start")
	r.settled()
}

func TestANewReleasesPlaybooksChangeNothing(t *testing.T) {
	r := newRig(t)
	builtin := fstest.MapFS{
		"types.yaml": {Data: []byte("tosca_definitions_version: tosca_simple_yaml_1_3\nnode_types:\n" +
			"  Given: { derived_from: Root, interfaces: { Standard: { operations: { start: given.yaml } } } }")},
		"given.yaml": {Data: []byte("- hosts: all")},
	}
	r.options.Builtin = builtin
	r.write("service.yaml", "tosca_definitions_version: tosca_simple_yaml_1_3\nimports: [ opera ]\n"+
		"topology_template: { node_templates: { a: { type: Given } } }")
	r.must(deploy)
	builtin["given.yaml"].Data = []byte("- hosts: all # mended")
	r.settled()
}

func TestAChangedCreateNeedsAnAnswer(t *testing.T) {
	answers := map[string]asking{
		"guest stop, guest delete, vm stop, vm delete, vm create, vm configure, vm start, guest create, guest configure, guest start": {Replace: []string{"vm"}},
		"vm stop, vm create, vm configure, vm start": {Rerun: []string{"vm"}},
		"": {Keep: []string{"vm"}},
	}
	for want, answer := range answers {
		guest := "guest: { type: Part, requirements: [ host: vm ] }"
		r := deployed(t, "vm: { type: Part }", guest)
		r.service([]string{"vm: { type: Part, properties: { size: 2 } }", guest})
		r.contains("the error", r.mustFail(update, diag.NeedsConsent), "size: 1 → 2", "its host vm is replaced", `"rerun","nodes":["vm"]`)
		r.ran("")
		answer.Command = Update
		r.must(answer)
		r.ran(want)
		r.settled()
	}
}

func TestRetryingAFailedUpdateFinishesIt(t *testing.T) {
	for _, retry := range []asking{update, resume, {Command: Redeploy}} {
		r := deployed(t, "a: { type: Part }")
		r.service([]string{"a: { type: Part, properties: { greeting: hi } }"})
		r.failing("a_0 start")
		r.mustFail(update, diag.Failed)
		r.mustFail(retry, diag.Failed)
		r.failing()
		r.must(retry)
		r.ran("a start")
		r.settled()
	}
}

func TestRollbackAfterAFailedUpdate(t *testing.T) {
	r := deployed(t, "a: { type: Part }")
	r.service([]string{"a: { type: Part, properties: { greeting: hi } }"})
	r.failing("a_0 configure")
	r.mustFail(update, diag.Failed)
	r.failing()
	r.must(asking{Command: Rollback})
	r.ran("a configure, a start")
	if greeting := r.calls[0].input("greeting"); greeting != "hello" {
		t.Errorf("greeting is %s", greeting)
	}
}

func TestInputsAreKeptAndLetGo(t *testing.T) {
	r := newRig(t)
	node := "a: { type: Part, properties: { size: { get_input: size } } }"
	r.service([]string{node}, "inputs: { size: { type: integer }, spare: { type: string } }", "outputs: { id: { value: { get_attribute: [ a, id ] } } }")
	r.answer = func(call) executor.Result { return executor.Result{Outputs: executor.Values{"id": "i-1"}} }
	r.must(asking{Command: Deploy, Inputs: Inputs{File: []byte("size: 4\nspare: x\n"), FileName: "inputs.yaml"}})
	r.service([]string{node}, "inputs: { size: { type: integer } }", "outputs: { id: { value: { get_attribute: [ a, id ] } } }")
	r.must(update)
	r.ran("")
	if id := r.outputs()["id"]; id != "i-1" {
		t.Errorf("id is %v", id)
	}
}

func TestAnInputThatWasUnsetStaysSo(t *testing.T) {
	r := newRig(t)
	r.service([]string{"a: { type: Part, properties: { seed: { get_input: seed } } }"}, "inputs: { seed: { type: string, required: false, default: x } }")
	r.must(asking{Command: Deploy, Inputs: Inputs{File: []byte("seed:")}})
	if seed := r.call("a create").Inputs["seed"]; seed != nil {
		t.Errorf("create got the seed %v", seed)
	}
	r.settled()
}

func TestADependantWaitsForTheValueThatItReads(t *testing.T) {
	for url, want := range map[string]string{
		"same":  "db stop, db configure, db start",
		"other": "db stop, db configure, db start, app stop, app configure, app start",
	} {
		r := newRig(t)
		returned := "same"
		r.answer = func(c call) executor.Result {
			if c.name == "db_0 configure" {
				return executor.Result{Outputs: executor.Values{"url": returned}}
			}
			return executor.Result{}
		}
		app := "app: { type: Part, properties: { peer: { get_attribute: [ db, url ] } } }"
		r.service([]string{app, "db: { type: Part }"})
		r.must(deploy)
		r.service([]string{app, "db: { type: Part, properties: { greeting: hi } }"})
		r.contains("the plan", r.plan(asking{}), `peer: "same" → (known after db runs)`)
		returned = url
		r.must(update)
		r.ran(want)
		r.settled()
	}
}

func TestAReplacementFoundOnTheWayStillNeedsConsent(t *testing.T) {
	r := newRig(t)
	r.answer = func(c call) executor.Result {
		if c.name == "db_0 configure" {
			return executor.Result{Outputs: executor.Values{"url": c.input("greeting")}}
		}
		return executor.Result{}
	}
	app := "app: { type: Part, properties: { seed: { get_attribute: [ db, url ] } } }"
	r.service([]string{app, "db: { type: Part }"})
	r.must(deploy)
	r.service([]string{app, "db: { type: Part, properties: { greeting: hi } }"})
	refusal := r.mustFail(update, diag.NeedsConsent)
	r.ran("db stop, db configure, db start")
	r.must(asking{Command: Update, Approved: refusal.Plan.ID})
	r.ran("app stop, app delete, app create, app configure, app start")
	if seed := r.call("app delete").input("seed"); seed != "hello" {
		t.Errorf("delete got %s, not what app was created with", seed)
	}
}

func TestOwnResultsDoNotUnsettleThePlan(t *testing.T) {
	r := newRig(t)
	serial := 0
	r.answer = func(call) executor.Result {
		serial++
		return executor.Result{Outputs: executor.Values{"id": fmt.Sprint(serial)}}
	}
	r.write("create.yaml", playbookUsing("id"))
	r.service([]string{"a: { type: Part }"})
	r.must(deploy)
	r.settled()
	r.must(asking{Command: Invoke, Node: "a", Operation: "Standard.start"})
	r.settled()
}

func TestRelationshipsFollowTheirEnds(t *testing.T) {
	r := deployed(t, pairOfNodes...)
	r.service([]string{pairOfNodes[0], "db: { type: Part, properties: { greeting: hi } }"})
	r.must(update)
	r.ran("db stop, db configure, app>db post_target, db start, app>db changed")
	r.must(asking{Command: Update, Replace: []string{"db"}})
	r.ran("app>db remove, app stop, db stop, db delete, db create, app>db pre_target, db configure, app>db post_target, db start, " +
		"app>db pre_source, app>db post_source, app start, app>db add, app>db changed")
	r.must(asking{Command: Update, Replace: []string{"app"}})
	r.ran("app>db remove, app stop, app delete, app>db pre_target, app>db post_target, " +
		"app create, app>db pre_source, app configure, app>db post_source, app start, app>db add")
	r.service([]string{"app: { type: Part }"})
	r.must(destroy)
	r.ran("app>db remove, db stop, db delete")
	r.settled()
}

func TestAMovedHostIsTornDownWhereItWas(t *testing.T) {
	service := func(address string) []string {
		return []string{"vm: { type: Compute, attributes: { public_address: " + address + " } }", "a: { type: Part, requirements: [ host: vm ] }"}
	}
	r := deployed(t, service("127.0.0.2")...)
	r.service(service("127.0.0.3"))
	r.must(asking{Command: Update, Target: []string{"vm"}})
	r.ran("")
	r.mustFail(update, diag.NeedsConsent)
	r.must(destroy)
	if r.call("a delete").Host.Address != "127.0.0.2" || r.call("a create").Host.Address != "127.0.0.3" {
		t.Errorf("ran on the wrong hosts: %+v", r.calls)
	}
}

func TestASavedPlanAppliesExactlyOrNotAtAll(t *testing.T) {
	r := deployed(t, "a: { type: Part }", "b: { type: Part }")
	r.service([]string{"a: { type: Part }"})
	saved := asking{Command: Update, SavedPlan: r.plan(asking{SavePlan: true}).ID}
	r.service([]string{"a: { type: Part, properties: { greeting: hi } }"})
	r.mustFail(saved, diag.Stale)
	r.service([]string{"a: { type: Part }"})
	r.must(saved)
	r.ran("b stop, b delete")
	r.mustFail(saved, diag.Stale)
}

func TestScale(t *testing.T) {
	r := deployed(t, "web: { type: Part, capabilities: { scalable: { properties: { min_instances: 1, max_instances: 2 } } } }",
		"lb: { type: Part, requirements: [ uses: web ] }")
	if _, err := r.try(asking{Command: Scale, Node: "web", Count: 3}); err == nil {
		t.Error("scaled past the bound")
	}
	r.must(asking{Command: Scale, Node: "web", Count: 2})
	r.ran("web_1 create, lb>web_1 pre_target, web_1 configure, lb>web_1 post_target, web_1 start, lb>web_1 pre_source, lb>web_1 post_source, lb>web_1 add")
	r.must(asking{Command: Redeploy})
	r.ran("")
	r.must(asking{Command: Scale, Node: "web", Count: 1})
	r.ran("lb>web_1 remove, web_1 stop, web_1 delete")
	r.settled()
}

func TestModesOfRedeploy(t *testing.T) {
	r := deployed(t, "a: { type: Part }", "b: { type: Part }")
	r.answer = func(c call) executor.Result {
		if c.Mode == executor.Check && c.name == "b_0 configure" {
			return executor.Result{Changed: []executor.Task{{Name: "Write it"}}, Outputs: executor.Values{"id": "never stored"}}
		}
		return executor.Result{}
	}
	checks := "a create, a configure, a start, b create, b configure, b start"
	r.contains("the drift", r.must(asking{Command: Drift}).Drift, `"a","verdict":"unchanged"`, `"b","verdict":"drifted"`, "Write it")
	r.contains("the report", r.must(asking{Command: Redeploy, Mode: ModeHeal}), `"untouched":["b"]`)
	r.ran(checks + ", b stop, b configure, b start")
	r.must(asking{Command: Redeploy, Mode: ModeReapply, Rerun: []string{"b"}})
	r.ran("a stop, a configure, a start, b stop, b create, b configure, b start")
	r.must(asking{Command: Redeploy, Mode: ModeRecreate})
	r.ran("a stop, a delete, b stop, b delete, " + checks)
	if status, _ := r.Status(context.Background(), "b"); strings.Contains(string(toJSON(status)), "never stored") {
		t.Error("a check stored a result")
	}
	r.must(undeploy)
	r.mustFail(asking{Command: Redeploy}, diag.NotFound)
}

func TestForgetDropsANodeAndItsGuests(t *testing.T) {
	r := deployed(t, "vm: { type: Part }", "guest: { type: Part, requirements: [ host: vm ] }", "app: { type: Part, requirements: [ uses: guest ] }")
	r.must(asking{Command: Forget, Node: "vm"})
	r.ran("")
	r.must(undeploy)
	r.ran("app stop, app delete")
}

func TestDiffHasXOperasShape(t *testing.T) {
	r := deployed(t, "a: { type: Part }", "b: { type: Part, requirements: [ dependency: a ] }", "c: { type: Part }")
	r.service([]string{"a: { type: Part, properties: { greeting: hi } }", "b: { type: Part, requirements: [ dependency: a ] }", "d: { type: Part }"})
	diff, err := r.Diff(context.Background(), Desired{Source: r.source()}, false)
	if err != nil {
		t.Fatal(err)
	}
	r.contains("the diff", diff, `{"nodes":{"added":["d"],"deleted":["c"],"changed":{"a":{"properties":{"greeting":["hello","hi"]}`, `"b":{"dependencies":["a"]}`)
}

func TestJinjaThatBecomesTextIsAChange(t *testing.T) {
	r := deployed(t, `a: { type: Part, properties: { greeting: "hi {{ who }}", peer: plain } }`)
	r.service([]string{`a: { type: Part, properties: { greeting: { concat: [ !unsafe "hi ", "{{ who }}" ] }, peer: !unsafe plain } }`})
	r.must(update)
	r.ran("")
	for _, edit := range [][2]string{{"!unsafe", "is now text, not Jinja"}, {"", "is now Jinja"}} {
		r.service([]string{`a: { type: Part, properties: { greeting: ` + edit[0] + ` "hi {{ who }}", peer: plain } }`})
		r.contains("the plan", r.plan(asking{}), edit[1])
		r.must(update)
		r.ran("a stop, a configure, a start")
		r.settled()
	}
}

func TestADeliveryRemovesNothingFromANewHost(t *testing.T) {
	r := newRig(t)
	deliver := func(request asking, address, file string) []string {
		r.service([]string{
			"vm: { type: tosca.nodes.Compute, attributes: { public_address: " + address + " },",
			"  artifacts: { site: { type: tosca.artifacts.File, file: " + file + ", deploy_path: /www } } }",
		})
		r.must(request)
		return r.calls[0].Remove
	}
	r.write("one/a", "")
	r.write("two/b", "")
	deliver(deploy, "192.0.2.1", "one")
	if removed := deliver(update, "192.0.2.2", "two"); removed != nil {
		t.Errorf("removed %q from a host that never got it", removed)
	}
	r.contains("what is removed", deliver(update, "192.0.2.2", "one"), "/www/b")
}
