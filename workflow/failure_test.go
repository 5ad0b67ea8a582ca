package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"opera/executor"
	"opera/internal/diag"
)

func TestKeepGoingFinishesABranchThatWaitedForAResult(t *testing.T) {
	r := newRig(t)
	service := func(greeting string) {
		r.service([]string{
			"bad: { type: Part, properties: { greeting: " + greeting + " } }",
			"db: { type: Part, properties: { greeting: " + greeting + " } }",
			"app: { type: Part, properties: { peer: { get_attribute: [ db, url ] } } }",
			"stuck: { type: Part, properties: { peer: { get_attribute: [ bad, url ] } } }",
		})
	}
	r.answer = func(c call) executor.Result {
		if c.name == "bad_0 configure" && c.input("greeting") == "hi" {
			return failure("it broke")
		} else if !strings.HasSuffix(c.name, "configure") {
			return executor.Result{}
		}
		return executor.Result{Outputs: executor.Values{"url": c.input("greeting")}}
	}
	service("hello")
	r.must(deploy)
	service("hi")
	r.contains("the error", r.mustFail(asking{Command: Update, KeepGoing: true}, diag.Failed), `"not_started":["stuck"]`)
	r.ran("bad stop, bad configure, db stop, db configure, db start, app stop, app configure, app start")
}

func TestTheOldRevisionIsStillThereAfterAnUpdateRolledEverythingBack(t *testing.T) {
	r := deployed(t, "a: { type: Part }")
	r.service([]string{"a: { type: Part, properties: { size: 2 } }"})
	r.failing("a_0 start")
	r.mustFail(asking{Command: Update, AllowDelete: AllowDelete{All: true}, Rollback: true}, diag.Failed)
	r.contains("the error", r.mustFail(asking{Command: Rollback}, diag.Failed), `"rollback","revision":3`)
	r.failing()
	r.must(asking{Command: Rollback, Revision: 3})
	r.must(undeploy)
	if size := r.call("a delete").input("size"); size != "1" {
		t.Errorf("size is %s", size)
	}
}

func TestTheResultOfAFailedCreateIsNotReplacedInSilence(t *testing.T) {
	r := newRig(t)
	r.service([]string{"a: { type: Part }"})
	r.answer = func(call) executor.Result {
		result := failure("it broke")
		result.Outputs = executor.Values{"id": fmt.Sprint("i-", len(r.calls))}
		return result
	}
	r.mustFail(asking{Command: Deploy, Retries: 1}, diag.Failed)
	logs, _ := r.Logs(context.Background(), "a", 0)
	r.contains("the events", r.events, `an earlier create returned "i-1"`)
	r.contains("the log", logs, `an earlier create returned "i-1"`)
}

func TestAWorkflowWithAStepOnAMissingNodeRunsNothing(t *testing.T) {
	r := newRig(t)
	r.service([]string{"a: { type: Part }", "b: { type: Part }"},
		"workflows: { restart: { steps: { one: { target: b, activities: [ call_operation: Standard.start ] } } } }")
	r.must(deploy)
	r.must(asking{Command: Forget, Node: "b"})
	r.contains("the error", r.mustFail(asking{Command: Invoke, Workflow: "restart"}, diag.Refused), "b, which is not deployed")
}

func TestAStateWithoutItsDatabaseIsNotTakenForAnEmptyOne(t *testing.T) {
	r := deployed(t, "a: { type: Part }")
	if err := os.Remove(filepath.Join(r.dir, ".opera", "state.db")); err != nil {
		t.Fatal(err)
	}
	r.contains("the error", r.mustFail(deploy, diag.Internal), "state.db is missing")
	r.must(asking{Command: Deploy, CleanState: true, Force: true})
	r.ran("a create, a configure, a start")
}

func TestInputsThatMayBeSecretAreNotShown(t *testing.T) {
	r := newRig(t)
	r.service([]string{"a: { type: Part, properties: { password: { get_input: pw } } }"}, "inputs: { pw: { type: string } }")
	misspelt := r.mustFail(asking{Command: Deploy, Inputs: Inputs{File: []byte("wp: hunter2"), FileName: "inputs.yaml"}}, diag.Invalid)
	r.must(asking{Command: Deploy, Inputs: Inputs{Values: map[string]string{"pw": "hunter2"}}})
	info, _ := r.Info(context.Background(), "")
	if shown := string(toJSON([]any{misspelt, info})); strings.Contains(shown, "hunter2") {
		t.Errorf("shown: %s", shown)
	}
	r.settled()
}

func TestANodeWhoseDeleteFailedCanBeCreatedAgainInPlace(t *testing.T) {
	r := deployed(t, "a: { type: Part }")
	r.failing("a_0 delete")
	r.mustFail(undeploy, diag.Failed)
	r.contains("the error", r.mustFail(update, diag.NeedsConsent), `"kind":"rerun"`)
	r.must(asking{Command: Update, Rerun: []string{"a"}})
	r.ran("a create, a configure, a start")
	r.settled()
}

func TestDeployingSomethingElseOverAnInterruptedUpdateAsks(t *testing.T) {
	r := deployed(t, "a: { type: Part }")
	r.service([]string{"a: { type: Part, properties: { greeting: hi } }"})
	ctx, interrupt := context.WithCancel(context.Background())
	r.onCommit = interrupt
	if _, err := r.Run(ctx, typed(update), Controls{}); err == nil {
		t.Fatal("the update was not interrupted")
	}
	r.service([]string{"a: { type: Part, properties: { greeting: other } }"})
	r.mustFail(deploy, diag.NeedsConsent)
}

func TestRepeatingARollbackFinishesIt(t *testing.T) {
	r := deployed(t, "a: { type: Part }")
	r.service([]string{"a: { type: Part, properties: { greeting: hi } }"})
	r.must(update)
	r.failing("a_0 configure")
	r.mustFail(asking{Command: Rollback}, diag.Failed)
	r.failing()
	r.must(asking{Command: Rollback})
	if greeting := r.call("a configure").input("greeting"); greeting != "hello" {
		t.Errorf("greeting is %s", greeting)
	}
}

func TestTheRetryOfATargetedReplacementFinishesIt(t *testing.T) {
	r := deployed(t, plainDB, spare)
	r.failing("db_0 start")
	failure := r.mustFail(asking{Command: Update, Target: []string{"spare"}, Rerun: []string{"db"}}, diag.Failed)
	var retry asking
	if err := json.Unmarshal(failure.Remedies[0].Request, &retry); err != nil {
		t.Fatal(err)
	}
	r.failing()
	r.must(retry)
	r.ran("db start")
}
