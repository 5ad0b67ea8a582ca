package workflow

import (
	"strings"
	"testing"

	"opera/executor"
	"opera/internal/diag"
)

func TestProtectHoldsUntilAnUpdateHasRemovedIt(t *testing.T) {
	r, all := builtinRig(t), AllowDelete{All: true}
	r.service([]string{plainDB, dbGuest, spare}, policy("Protect", "guest", ""))
	r.must(deploy)
	for _, request := range []asking{
		{Command: Undeploy, Force: true},
		{Command: Update, Replace: []string{"guest"}},
		{Command: Update, Replace: []string{"db"}},
		{Command: Redeploy, Mode: ModeRecreate},
		{Command: Invoke, Node: "guest", Operation: "Standard.delete", AllowDelete: all},
		{Command: Invoke, Node: "db", Operation: "Standard.delete", AllowDelete: all},
	} {
		r.mustFail(request, diag.Protected)
		r.ran("")
	}
	r.nodes(plainDB, spare)
	r.mustFail(destroy, diag.Protected)
	r.nodes(plainDB, dbGuest, spare)
	r.must(update)
	r.ran("")
	r.must(undeploy)
}

func TestConsentIsForTheNamedNodesAndThisRun(t *testing.T) {
	r := deployed(t, plainDB, spare, "other: { type: Part }")
	r.nodes(plainDB)
	r.contains("the error", r.mustFail(allowing("spare"), diag.NeedsConsent), `"allow_delete","nodes":["other"]`)
	r.ran("")
	r.mustFail(allowing("spar", "other"), diag.NotFound)
	r.failing("spare_0 stop", "other_0 stop")
	r.mustFail(allowing("spare", "other"), diag.Failed)
	r.failing()
	r.mustFail(update, diag.NeedsConsent)
	r.must(allowing("spare", "other"))
	r.holds("db started")
}

func TestARecreateThatStoppedLeavesNoConsentBehind(t *testing.T) {
	r := deployed(t, plainDB, dbUser)
	r.failing("app_0 stop")
	r.mustFail(asking{Command: Redeploy, Mode: ModeRecreate}, diag.Failed)
	r.failing()
	r.must(asking{Command: Redeploy, Mode: ModeUpdate})
	r.gave("db delete", "size", "")
	r.holds("db started, app started")
}

func TestWhatAFailedCreateMadeIsLeftOver(t *testing.T) {
	for _, c := range []struct {
		request asking
		deletes string
	}{
		{allowing("db@1"), "1"},
		{destroy, "1"},
		{undeploy, "2 1"},
		{asking{Command: Forget, Node: "db@1"}, ""},
	} {
		r := newRig(t)
		r.nodes(plainDB)
		r.failingWith("db_0 create", "size", "1")
		r.mustFail(deploy, diag.Failed)
		r.nodes(largeDB)
		r.must(resume)
		r.ran("db create, db configure, db start")
		r.must(update)
		r.holds("db started, db@1")
		r.must(c.request)
		if r.gave("db delete", "size", c.deletes); c.request.Command != Undeploy {
			r.holds("db started")
		}
	}
}

func TestARerunWithOtherValuesOrphansNothing(t *testing.T) {
	r := deployed(t, plainDB)
	r.nodes(largeDB)
	r.must(asking{Command: Update, Rerun: []string{"db"}})
	r.holds("db started, db@1")
	r.must(undeploy)
	r.gave("db delete", "size", "2 1")
}

func TestATemplateNamedLikeAnInstanceStandsAlone(t *testing.T) {
	for name, size := range map[string]string{"db": "1", "db[0]": "1", "db_0": "7"} {
		r := deployed(t, plainDB, "db_0: { type: Part, properties: { size: 7 } }")
		r.must(asking{Command: Update, Replace: []string{name}})
		r.ran("db stop, db delete, db create, db configure, db start")
		r.gave("db delete", "size", size)
	}
}

var deleteByHand = asking{Command: Invoke, Node: "db", Operation: "Standard.delete"}

func TestADeleteByHandLeavesATrueRecord(t *testing.T) {
	for want, next := range map[string]asking{"db create, db configure, db start": update, "": undeploy} {
		r := deployed(t, plainDB)
		r.must(deleteByHand)
		r.gave("db delete", "size", "1")
		if nodes := r.described().Nodes; len(nodes) > 0 && nodes[0].State != "initial" {
			t.Errorf("the deleted node is %s", nodes[0].State)
		}
		r.must(next)
		r.ran(want)
	}
}

func TestADeleteByHandDeletesNothingInUse(t *testing.T) {
	deployed(t, plainDB, dbGuest).mustFail(deleteByHand, diag.NeedsConsent)
	r := deployed(t, plainDB, dbUser)
	r.must(deleteByHand)
	r.ran("app>db remove, app stop, db delete")
	r.must(update)
	r.holds("db started, app started")
	r.settled()
}

func TestAnUndeployWorkflowForgetsNoNodeThatItOmits(t *testing.T) {
	r := newRig(t)
	r.service([]string{plainDB, dbUser}, "workflows: { undeploy: { steps: { only: { target: app, activities: [ delegate: undeploy ] } } } }")
	r.must(deploy)
	r.contains("the error", r.mustFail(undeploy, diag.NeedsConsent), "does not delete db")
	r.ran("")
	r.must(asking{Command: Undeploy, AllowDelete: AllowDelete{Nodes: []string{"db"}}})
	r.ran("app>db remove, app stop, app delete, db stop, db delete")
}

func TestTheHandlerOfADeployWorkflowRuns(t *testing.T) {
	r := newRig(t)
	r.service([]string{plainDB, spare}, `workflows:
  deploy:
    steps:
      first: { target: spare, activities: [ delegate: deploy ], on_success: [ second ] }
      second: { target: db, activities: [ delegate: deploy ], on_failure: [ mend ] }
      mend: { target: spare, activities: [ call_operation: Standard.stop ] }`)
	r.failing("db_0 create")
	r.mustFail(deploy, diag.Failed)
	r.ran("spare create, spare configure, spare start, db create, spare stop")
	r.failing()
	r.must(resume)
	r.holds("db started, spare started")
}

func TestThePlanOfAResumedWorkflowLeavesOutWhatIsDone(t *testing.T) {
	r := newRig(t)
	r.service([]string{plainDB, spare}, `workflows:
  deploy:
    steps:
      first: { target: spare, activities: [ delegate: deploy ], on_success: [ second ] }
      second: { target: db, activities: [ call_operation: Standard.create, call_operation: Standard.configure, call_operation: Standard.start ] }`)
	r.failing("db_0 start")
	r.mustFail(deploy, diag.Failed)
	if changes := r.plan(update).Changes; len(changes) != 1 || len(changes[0].Operations) != 1 || changes[0].Operations[0].Operation != "start" {
		t.Errorf("the plan is %s", toJSON(changes))
	}
}

func TestADependantMovesBeforeItsOldTargetGoes(t *testing.T) {
	r := deployed(t, plainDB, spare, "app: { type: Part, requirements: [ dependency: db ], properties: { greeting: db } }")
	r.nodes(spare, "app: { type: Part, requirements: [ dependency: spare ], properties: { greeting: spare } }")
	r.failing("app_0 configure")
	r.mustFail(destroy, diag.Failed)
	r.ran("app stop, app configure")
	r.failing()
	r.must(destroy)
	r.gave("db delete", "size", "1")

	r = deployed(t, plainDB, spare, dbUser)
	r.nodes(spare, "app: { type: Part, requirements: [ uses: spare ] }")
	r.must(destroy)
	r.ran("app>db remove, app>spare pre_target, app>spare post_target, app>spare pre_source, app>spare post_source, app>spare add, db stop, db delete")
}

func TestANodeThatRanOnStillUsesATargetThatWasForgottenAndImported(t *testing.T) {
	r := deployed(t, plainDB, dbUser)
	r.must(asking{Command: Forget, Node: "db"})
	r.must(asking{Command: Adopt, Node: "db"})
	r.nodes(largeDB, dbUser)
	r.must(destroy)
	r.contains("the operations", strings.Join(r.names(), ", "), "app stop, db stop, db delete")
}

func TestAnOperationByHandThatSawOtherValuesRunsAgain(t *testing.T) {
	r := newRig(t)
	r.answer = func(c call) executor.Result {
		return executor.Result{Outputs: map[string]executor.Values{"db_0 create": {"id": "one"}}[c.name]}
	}
	r.nodes(plainDB, "app: { type: Part, requirements: [ dependency: db ], properties: { peer: { get_attribute: [ db, id ] } } }")
	r.must(deploy)
	r.must(asking{Command: Invoke, Node: "db", Operation: "delete"})
	r.must(asking{Command: Invoke, Node: "app", Operation: "configure"})
	r.must(update)
	r.gave("app configure", "peer", "one")
}
