package workflow

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"opera/executor"
	"opera/internal/diag"
)

var pairOfNodes = []string{"app: { type: Part, requirements: [ uses: db ] }", "db: { type: Part }"}

func TestOrderOfTheLifecycle(t *testing.T) {
	r := newRig(t)
	r.service(pairOfNodes)
	r.must(deploy)
	r.ran("db create, app>db pre_target, db configure, app>db post_target, db start, " +
		"app create, app>db pre_source, app configure, app>db post_source, app start, app>db add")
	if r.must(deploy).Run != 0 {
		t.Error("a second deploy made a run")
	}
	r.ran("")
	r.must(undeploy)
	r.ran("app>db remove, app stop, app delete, db stop, db delete")
	r.must(undeploy)
	r.ran("")
}

func TestResumeRepeatsNothingAndUsesTheMendedPlaybook(t *testing.T) {
	r := newRig(t)
	r.service([]string{"a: { type: Part }", "b: { type: Part, requirements: [ dependency: a ] }", "c: { type: Part, requirements: [ dependency: b ] }"})
	r.failing("b_0 configure")
	err := r.mustFail(deploy, diag.Failed)
	r.contains("the error", err, "it broke", `"not_started":["c"]`, `"command":"deploy","resume":true`)
	r.mustFail(deploy, diag.Refused)
	r.failing()
	r.write("configure.yaml", playbookUsing("greeting")+"# mended\n")
	r.must(resume)
	r.ran("b configure, b start, c create, c configure, c start")
	if !strings.Contains(r.call("b configure").text, "mended") {
		t.Error("the old playbook ran")
	}
	r.contains("the events", r.events, "still differs from what is deployed in 1 node")
	r.must(update)
	r.ran("a stop, a configure, a start")
	r.settled()
}

func TestResultsAreKeptWhenTheOperationFails(t *testing.T) {
	r := newRig(t)
	r.service([]string{"vm: { type: Part }"}, "outputs: { port: { value: { get_attribute: [ vm, port ] } } }")
	r.answer = func(call) executor.Result {
		result := failure("half-way")
		result.Outputs = executor.Values{"id": "i-42 {{ x }}", "port": "80"}
		return result
	}
	r.mustFail(deploy, diag.Failed)
	if port := r.outputs()["port"]; port != int64(80) {
		t.Errorf("port is %#v", port)
	}
	r.failing()
	r.must(undeploy)
	r.ran("vm delete")
	if inputs := r.calls[0].Inputs; inputs["id"] != "i-42 {{ x }}" || inputs["greeting"] != "hello" {
		t.Errorf("a result must be text: %#v", inputs)
	}
}

func TestAnUndeclaredResultFailsTheOperation(t *testing.T) {
	r := newRig(t)
	r.service([]string{"vm: { type: Part }"})
	r.answer = func(call) executor.Result { return executor.Result{Outputs: executor.Values{"idd": "7"}} }
	r.contains("the error", r.mustFail(deploy, diag.Failed), `"idd"`)
	status, _ := r.Status(context.Background(), "vm")
	r.contains("the status", status, `"name":"idd"`, `"got":"7"`, "create failed")
}

func TestNothingIsDeletedOfANodeThatWasNeverTouched(t *testing.T) {
	r := newRig(t)
	r.service([]string{"vm: { type: Part }"})
	r.answer = func(call) executor.Result { return executor.Refused(os.ErrNotExist) }
	r.mustFail(deploy, diag.Failed)
	r.must(undeploy)
	r.ran("")
}

func TestUndeployGoesPastTheStopOfANodeThatNeverStarted(t *testing.T) {
	r := newRig(t)
	r.service([]string{"a: { type: Part }"})
	r.failing("a_0 start", "a_0 stop")
	r.mustFail(deploy, diag.Failed)
	r.must(undeploy)
	r.ran("a stop, a delete")
}

func TestUndeployUsesWhatWasDeployedUntilThatFails(t *testing.T) {
	r := newRig(t)
	r.service([]string{"a: { type: Part, properties: { size: 3 } }"})
	r.must(deploy)
	r.service([]string{"a: { type: Part, properties: { size: 4 } }"})
	r.write("delete.yaml", playbookUsing("size")+"# mended\n")
	r.answer = func(c call) executor.Result {
		if c.name == "a_0 delete" && !strings.Contains(c.text, "mended") {
			return failure("broken")
		}
		return executor.Result{}
	}
	r.contains("the error", r.mustFail(undeploy, diag.Failed), `"forget","nodes":["a"]`)
	r.mustFail(deploy, diag.Refused)
	r.must(undeploy)
	r.ran("a delete")
	if size := r.calls[0].input("size"); size != "3" {
		t.Errorf("delete got size %s", size)
	}
}

func TestStateStandsAlone(t *testing.T) {
	r := newRig(t)
	r.service(pairOfNodes, "outputs: { size: { value: { get_attribute: [ db, size ] } } }")
	r.must(deploy)
	if err := os.RemoveAll(filepath.Join(r.dir, "source")); err != nil {
		t.Fatal(err)
	}
	if size := r.outputs()["size"]; size != int64(1) {
		t.Errorf("size is %v", size)
	}
	r.must(undeploy)
	r.ran("app>db remove, app stop, app delete, db stop, db delete")
}

func TestRetriesKeepGoingAndRollback(t *testing.T) {
	r := newRig(t)
	r.service([]string{"a: { type: Part }", "b: { type: Part, requirements: [ dependency: a ] }", "c: { type: Part }"})
	r.failing("a_0 configure")
	r.mustFail(asking{Command: Deploy, KeepGoing: true, Rollback: true, Retries: 1}, diag.Failed)
	r.ran("a create, a configure, c create, c configure, c start, a configure, a delete, c stop, c delete")
	if summary, _ := r.Summary(context.Background()); summary.Status != "undeployed" {
		t.Errorf("status is %s", summary.Status)
	}
}

func TestOneOperationAtATimeOnAHost(t *testing.T) {
	nodes := []string{"vm: { type: Compute, attributes: { public_address: 127.0.0.2 } }"}
	for _, name := range strings.Fields("a b c d") {
		nodes = append(nodes, name+": { type: Part, requirements: [ host: vm ] }")
	}
	for workers, want := range map[int]int32{byDefault: 1, 4: 4} {
		r := newRig(t)
		r.service(nodes)
		var running, most atomic.Int32
		together := make(chan struct{})
		r.answer = func(c call) executor.Result {
			now := running.Add(1)
			defer running.Add(-1)
			if now > most.Load() {
				most.Store(now)
			}
			if now == 4 && strings.HasSuffix(c.name, "create") {
				close(together)
			}
			if workers == 4 {
				<-together
			}
			time.Sleep(time.Millisecond)
			return executor.Result{}
		}
		r.must(asking{Command: Deploy, Workers: workers})
		if most.Load() != want || r.calls[0].Host.Address != "127.0.0.2" {
			t.Errorf("with workers %d, %d ran at once on %s", workers, most.Load(), r.calls[0].Host.Address)
		}
	}
}

func TestAComputeWithoutAnAddressIsNeverThisMachine(t *testing.T) {
	r := newRig(t)
	r.service([]string{"vm: { type: Compute, interfaces: { Standard: { operations: { create: create.yaml } } } }", "a: { type: Part, requirements: [ host: vm ] }"})
	r.contains("the error", r.mustFail(deploy, diag.Failed), "vm has no public_address")
	r.ran("<nil> create") // a Compute has no input "who"
}

func TestDrainLetsTheRunningOperationFinish(t *testing.T) {
	r := newRig(t)
	r.service(pairOfNodes)
	drain := make(chan struct{})
	r.answer = func(call) executor.Result {
		close(drain)
		return executor.Result{}
	}
	_, err := r.Run(context.Background(), typed(asking{Command: Deploy, Source: r.source()}), Controls{Drain: drain})
	r.contains("the error", err, `"kind":"interrupted"`)
	r.ran("db create")
	r.failing()
	r.must(deploy)
	if r.names()[0] != "app>db pre_target" {
		t.Errorf("went on with %v", r.names())
	}
}

func TestCleanStateAsksAndKeepsTheInputs(t *testing.T) {
	r := newRig(t)
	r.service([]string{"a: { type: Part, properties: { size: { get_input: size } } }"}, "inputs: { size: { type: integer } }")
	r.must(asking{Command: Deploy, Inputs: Inputs{Values: map[string]string{"size": "5"}}})
	r.mustFail(asking{Command: Deploy, CleanState: true}, diag.NeedsForce)
	r.must(asking{Command: Deploy, CleanState: true, Force: true})
	r.ran("a create, a configure, a start")
	if size := r.calls[0].input("size"); size != "5" {
		t.Errorf("size is %s", size)
	}
}

func TestSecretsShowOnlyInOutputs(t *testing.T) {
	r := newRig(t)
	template := func(extra string) {
		r.service([]string{"a: { type: Part, properties: { password: { get_input: db_password }, greeting: { concat: [ 'to:', { get_input: db_password } ] }" + extra + " } }"},
			"inputs: { db_password: { type: string } }", "outputs: { greeting: { value: { get_property: [ a, greeting ] } } }")
	}
	template("")
	r.must(asking{Command: Deploy, Inputs: Inputs{Values: map[string]string{"db_password": "hunter-one"}}})
	shown := []any{r.events}
	next := asking{Command: Update, Source: r.source(), Inputs: Inputs{Values: map[string]string{"db_password": "hunter-two"}}}
	ctx := context.Background()
	diff, _ := r.Diff(ctx, Desired{Source: next.Source, Inputs: next.Inputs}, false)
	shown = append(shown, r.plan(next), diff)
	r.answer = func(c call) executor.Result { return failure("bad login " + c.input("password")) }
	shown = append(shown, r.mustFail(next, diag.Failed), r.events)
	status, _ := r.Status(ctx, "a")
	info, _ := r.Info(ctx, "")
	logs, _ := r.Logs(ctx, "", -1)
	history, _ := r.History(ctx)
	masked, _ := r.MaskedOutputs(ctx)
	for i, v := range append(shown, status, info, logs, history, masked) {
		if text := string(toJSON(v)); strings.Contains(text, "hunter") || !strings.Contains(text, "(sensitive)") {
			t.Errorf("view %d: %s", i, text)
		}
	}
	if greeting := r.outputs()["greeting"]; greeting != "to:hunter-two" {
		t.Errorf("greeting is %v", greeting)
	}
}
