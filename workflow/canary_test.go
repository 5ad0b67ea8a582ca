package workflow

import (
	"fmt"
	"testing"

	"opera/executor"
	"opera/internal/diag"
)

func webs(kind string, count int, greeting string) []string {
	return []string{fmt.Sprintf("web: { type: %s, properties: { greeting: %s }, capabilities: { scalable: { properties: { max_instances: 9, default_instances: %d } } } }", kind, greeting, count)}
}

func atItsCanary(t *testing.T) *rig {
	r, canary := builtinRig(t), policy("Rollout", "web", "canary: 1")
	r.service(webs("Part", 3, "hello"), canary)
	r.must(deploy)
	r.mustFail(asking{Command: Promote}, diag.Refused)
	r.service(webs("Part", 3, "hi"), canary)
	r.contains("those that wait", r.must(update).Waiting, `["web_1","web_2"]`)
	r.ran("web stop, web configure, web start")
	return r
}

func TestACanaryWaitsToBePromoted(t *testing.T) {
	r := atItsCanary(t)
	for _, request := range []asking{update, {Command: Redeploy}} {
		r.must(request)
		r.ran("")
	}
	r.must(asking{Command: Promote})
	r.ran("web_1 stop, web_1 configure, web_1 start, web_2 stop, web_2 configure, web_2 start")
	r.gave("web_2 configure", "greeting", "hi")
	r.settled()
}

func TestRollingACanaryBackTouchesNoOther(t *testing.T) {
	r := atItsCanary(t)
	r.must(asking{Command: Rollback})
	r.ran("web stop, web configure, web start")
	r.gave("web configure", "greeting", "hello")
	r.mustFail(asking{Command: Promote}, diag.Refused)
}

func TestAnUnhealthyInstanceEndsTheRollout(t *testing.T) {
	for onFailure, greetings := range map[string]string{"halt": "hi", "revert": "hi hello"} {
		r, rollout := builtinRig(t), policy("Rollout", "web", "deadline: 1 ms, on_failure: "+onFailure)
		r.service(webs("Checked", 2, "hello"), rollout)
		r.must(deploy)
		r.service(webs("Checked", 2, "hi"), rollout)
		r.failing("web_0 check")
		r.mustFail(update, diag.Failed)
		r.gave("web configure", "greeting", greetings)
		r.gave("web_1 stop", "greeting", "")
	}
}

func TestDriftFindsTheUnhealthyAndHealRestartsThem(t *testing.T) {
	r := builtinRig(t)
	r.service(webs("Checked", 2, "hello"))
	r.must(deploy)
	r.failing("web_1 check")
	drift := r.must(asking{Command: Drift, Health: true}).Drift
	r.ran("web check, web_1 check")
	if drift[0].Verdict != Unchanged || drift[1].Verdict != Drifted {
		t.Errorf("the drift is %+v", drift)
	}
	r.holds("web_0 started, web_1 started")
	r.failingUntilStopped("web_1")
	r.must(asking{Command: Redeploy, Mode: ModeHeal})
	r.gave("web stop", "greeting", "")
	r.gave("web_1 stop", "greeting", "hello")
	r.gave("web_1 check", "who", "web_1 web_1")
	r.settled()
}

func TestKeysGivenToACountedNodeDeleteNothing(t *testing.T) {
	r := builtinRig(t)
	r.service(webs("Part", 3, "hello"))
	r.must(deploy)
	r.service([]string{"web: { type: Part }"}, policy("Keys", "web", "keys: [ a, b, c ]"))
	r.must(update)
	r.ran("")
	r.settled()
	r.service([]string{"web: { type: Part }"}, policy("Keys", "web", "keys: [ a, c ]"))
	r.must(destroy)
	r.ran("web_1 stop, web_1 delete") // it is deleted under the tosca_id that it was made with
	r.settled()
}

func TestHealRestartsAWaitingInstanceAsItWas(t *testing.T) {
	r, canary := builtinRig(t), policy("Rollout", "web", "canary: 1")
	r.service(webs("Checked", 3, "hello"), canary)
	r.must(deploy)
	r.service(webs("Checked", 3, "hi"), canary)
	r.must(update)
	r.failingUntilStopped("web_2")
	r.contains("those that wait", r.must(asking{Command: Redeploy, Mode: ModeHeal}).Waiting, `["web_1","web_2"]`)
	r.gave("web_1 stop", "greeting", "")
	r.gave("web_2 stop", "greeting", "hello")
	r.gave("web_2 start", "greeting", "hello hello") // in check mode, and then for real
	r.must(update)
	r.ran("")
	r.must(asking{Command: Promote})
	r.gave("web_1 configure", "greeting", "hi")
	r.gave("web_2 configure", "greeting", "hi")
	r.settled()
}

// failingUntilStopped makes a node unhealthy in a way that a restart mends.
func (r *rig) failingUntilStopped(node string) {
	r.failing(node + " check")
	unhealthy := r.answer
	r.answer = func(c call) executor.Result {
		if c.name == node+" stop" {
			unhealthy = func(call) executor.Result { return executor.Result{} }
		}
		return unhealthy(c)
	}
}

func TestAKeptInstanceIsNoCanary(t *testing.T) {
	r, canary := builtinRig(t), policy("Rollout", "web", "canary: 1")
	r.service(webs("Part", 3, "hello"), canary)
	r.must(deploy)
	r.service(webs("Part", 3, "hi"), canary)
	r.must(asking{Command: Update, Keep: []string{"web_2"}})
	r.ran("web stop, web configure, web start")
}

func TestAPromotionFinishesTheRequestThatStoppedAtTheCanary(t *testing.T) {
	for want, request := range map[string]asking{
		"web_1 stop, web_1 configure, web_1 start":                             {Target: []string{"web"}},
		"web_1 stop, web_1 create, web_1 configure, web_1 start":               {Target: []string{"web"}, Rerun: []string{"web"}},
		"web_1 stop, web_1 delete, web_1 create, web_1 configure, web_1 start": {Target: []string{"web"}, Replace: []string{"web"}},
	} {
		r, canary := builtinRig(t), policy("Rollout", "web", "canary: 1")
		r.service(webs("Part", 2, "hello"), canary)
		r.must(deploy)
		r.service(append(webs("Part", 2, "hi"), spare), canary)
		request.Command = Update
		r.contains("those that wait", r.must(request).Waiting, `["web_1"]`)
		if request.Replace != nil {
			r.mustFail(asking{Command: Promote}, diag.NeedsConsent)
		}
		r.must(asking{Command: Promote, AllowDelete: AllowDelete{All: true}})
		r.ran(want)
	}
}

func TestAPromotionRerunsTheCreateThatTheCanaryDid(t *testing.T) {
	r, canary := builtinRig(t), policy("Rollout", "web", "canary: 1")
	r.service(webs("Part", 2, "hello"), canary)
	r.must(deploy)
	r.write("create.yaml", playbookUsing("size seed")+"# a comment\n")
	r.must(asking{Command: Update, Rerun: []string{"all"}})
	r.must(update)
	r.ran("")
	r.must(asking{Command: Promote})
	r.ran("web_1 stop, web_1 create, web_1 configure, web_1 start")
}

func TestADeadCanaryIsNotPromoted(t *testing.T) {
	r, canary := builtinRig(t), policy("Rollout", "web", "canary: 1")
	r.service(webs("Checked", 2, "hello"), canary)
	r.must(deploy)
	r.service(webs("Checked", 2, "hi"), canary)
	r.must(update)
	r.failing("web_0 check")
	r.contains("the error", r.mustFail(asking{Command: Promote}, diag.Failed), "health check fails for web_0")
	r.ran("web check")
	r.failing()
	r.must(asking{Command: Promote})
	r.settled()
}
