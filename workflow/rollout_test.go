package workflow

import (
	"strings"
	"testing"

	"opera/executor"
	"opera/internal/diag"
)

// pool writes a service of keyed instances of web behind a balancer.
func (r *rig) pool(keys, properties, rollout string) {
	r.service([]string{"web: { type: Part, properties: { " + properties + " } }", "lb: { type: Part, requirements: [ uses: web ] }"},
		"policies:\n- keys: { type: opera.policies.Keys, targets: [ web ], properties: { keys: [ "+keys+" ] } }\n"+
			"- release: { type: opera.policies.Rollout, targets: [ web ], properties: { "+rollout+" } }")
}

// ranAmong asserts the order of those calls of the last request that end in one of some words.
func (r *rig) ranAmong(words, want string) {
	r.t.Helper()
	var names []string
	for _, name := range r.names() {
		if strings.Contains(" "+words+" ", name[strings.LastIndex(name, " "):]+" ") {
			names = append(names, name)
		}
	}
	if got := strings.Join(names, ", "); got != want {
		r.t.Fatalf("ran:  %s\nwant: %s", got, want)
	}
}

func (r *rig) foreseesOutage(want bool) {
	r.t.Helper()
	if shown := string(toJSON(r.plan(asking{}))); strings.Contains(shown, "no running instance of web") != want {
		r.t.Fatalf("an outage of web is to be foreseen: %t, in %s", want, shown)
	}
}

func TestANewInstanceServesBeforeAnOldOneIsDrained(t *testing.T) {
	r := builtinRig(t)
	r.pool("a", "", "")
	r.must(deploy)
	r.pool("a, b", "greeting: hi", "")
	r.foreseesOutage(false)
	r.must(update)
	r.ranAmong("add remove stop", "lb>web[b] add, lb>web[a] remove, web[a] stop, lb>web[a] add")
	r.settled()
}

func TestChangedRelationshipsAreRenewedOneAtATime(t *testing.T) {
	r := builtinRig(t)
	r.pool("a, b", "", "")
	r.must(deploy)
	r.write("add.yaml", playbookUsing("who")+"# edited\n")
	r.must(update)
	r.ranAmong("add remove stop", "lb>web[a] remove, lb>web[a] add, lb>web[b] remove, lb>web[b] add")
	r.settled()
}

func TestABalancerWaitsAtTheCanaryForTheValuesOfItsMembers(t *testing.T) {
	r := builtinRig(t)
	write := func(greeting string) {
		r.service([]string{
			"web: { type: Part, properties: { greeting: " + greeting + " } }",
			"lb: { type: Part, properties: { greeting: { get_property: [ web, b, greeting ] } }, requirements: [ uses: web ] }",
		}, "policies:\n- keys: { type: opera.policies.Keys, targets: [ web ], properties: { keys: [ a, b ] } }\n"+
			"- release: { type: opera.policies.Rollout, targets: [ web ], properties: { canary: 1 } }")
	}
	write("old")
	r.must(deploy)
	write("new")
	r.must(update)
	r.ranAmong("add remove configure", "lb>web[a] remove, web[a] configure, lb>web[a] add")
	r.must(asking{Command: Promote})
	r.gave("lb configure", "greeting", "new")
	r.settled()
}

func TestCreateFirstMakesNewKeysBeforeOldOnesGo(t *testing.T) {
	for rollout, want := range map[string]string{
		"create_first: true":  "web[b] create, lb>web[b] add, lb>web[a] remove, web[a] stop",
		"create_first: false": "lb>web[a] remove, lb stop, web[a] stop, web[b] create, lb>web[b] add",
	} {
		r := builtinRig(t)
		r.pool("a", "", rollout)
		r.must(deploy)
		r.pool("b", "", rollout)
		r.foreseesOutage(rollout == "create_first: false")
		r.must(destroy)
		r.ranAmong("create add remove stop", want)
		r.settled()
	}
}

func TestRevertingAReplacementLeavesTheOldGenerationRunning(t *testing.T) {
	for _, properties := range []string{"", "greeting: hi", "size: 2"} {
		r, rollout := builtinRig(t), "create_first: true, on_failure: revert"
		r.write("create.yaml", playbookUsing("size id"))
		r.write("delete.yaml", playbookUsing("id"))
		r.returningIDs("")
		r.pool("a, b", "", rollout)
		r.must(deploy)
		r.pool("a, b", properties, rollout)
		r.returningIDs("web[a] start")
		r.contains("the error", r.mustFail(asking{Command: Update, Replace: []string{"web"}}, diag.Failed), "is back")
		r.ranAmong("create add remove delete", "web[a] create, web[a] delete")
		r.gave("web[a] delete", "id", "web[a] create, failing web[a] start")
		r.holds("web[a] started, web[b] started, lb started")
	}
}

// returningIDs makes a call fail, and each create return an id that tells of both.
func (r *rig) returningIDs(failing string) {
	r.answer = func(c call) executor.Result {
		switch {
		case c.name == failing:
			return failure("it broke")
		case strings.HasSuffix(c.name, " create"):
			return executor.Result{Outputs: executor.Values{"id": c.name + ", failing " + failing}}
		}
		return executor.Result{}
	}
}

func TestGuestsAreDrainedWhileTheirHostRestarts(t *testing.T) {
	for guest, want := range map[string]string{
		"hello": "lb>web[a] remove, box[a] stop, box[a] start, web[a] check, lb>web[a] add, lb>web[b] remove, box[b] stop, box[b] start, web[b] check, lb>web[b] add",
		"hi": "lb>web[a] remove, box[a] stop, box[a] start, web[a] stop, web[a] start, web[a] check, lb>web[a] add, " +
			"lb>web[b] remove, box[b] stop, box[b] start, web[b] stop, web[b] start, web[b] check, lb>web[b] add",
	} {
		r := builtinRig(t)
		write := func(host, guest string) {
			r.service([]string{
				"box: { type: Part, properties: { greeting: " + host + " } }",
				"web: { type: Checked, properties: { greeting: " + guest + " }, requirements: [ host: box ] }", "lb: { type: Part, requirements: [ uses: web ] }",
			}, policy("Keys", "box, web", "keys: [ a, b ]"))
		}
		write("hello", "hello")
		r.must(deploy)
		write("hi", guest)
		r.must(asking{Command: Update, Workers: 8})
		r.ranAmong("add remove stop start check", want)
		r.settled()
	}
}

func TestAnOldGenerationThatMayBeTheNewOneIsNotDeleted(t *testing.T) {
	r := builtinRig(t)
	r.write("delete.yaml", playbookUsing("size id"))
	r.returningIDs("")
	r.pool("a", "", "create_first: true")
	r.must(deploy)
	r.pool("a", "size: 2", "create_first: true")
	r.must(destroy)
	r.ranAmong("create stop delete", "web[a] create")
	r.holds("web[a] started, lb started, web[a]@1")
	r.must(destroy)
	r.ran("")
	r.must(undeploy)
	r.gave("web[a] delete", "size", "2 1")
}

func TestAReplacementIsCheckedAgainOnceTheOldGenerationHasGone(t *testing.T) {
	r, rollout := builtinRig(t), policy("Rollout", "web", "create_first: true, deadline: 1 ms")
	r.service([]string{"web: { type: Checked }"}, rollout)
	r.must(deploy)
	r.service([]string{"web: { type: Checked, properties: { size: 2 } }"}, rollout)
	r.answer = func(c call) executor.Result {
		if c.name == "web_0 delete" {
			r.failing("web_0 check")
		}
		return executor.Result{}
	}
	r.mustFail(destroy, diag.Failed)
	r.holds("web error")
}

func TestAReloadTakesTheInputsThatAStartScriptOnlyInherits(t *testing.T) {
	r := newRig(t)
	r.write("types.yaml", strings.NewReplacer("start.yaml", "start.sh", "  Part:\n", "  Part:\n    metadata: { opera.reload: true }\n").Replace(rigTypes))
	r.write("start.sh", "true\n")
	r.nodes(plainDB)
	r.must(deploy)
	r.nodes("db: { type: Part, properties: { greeting: hi } }")
	r.must(update)
	r.ran("db configure")
	r.settled()
}
