package workflow

import (
	"testing"

	"opera/internal/diag"
)

var rollback = asking{Command: Rollback, AllowDelete: AllowDelete{All: true}}

func TestRollingBackAFirstDeployDeletesWhatItMade(t *testing.T) {
	r := newRig(t)
	r.nodes(plainDB, "app: { type: Part, requirements: [ dependency: db ] }")
	r.failing("app_0 create")
	r.contains("the error", r.mustFail(asking{Command: Deploy, Rollback: true}, diag.Failed), "what it made has been deleted")
	r.ran("db create, db configure, db start, app create, app delete, db stop, db delete")
}

func TestRollingBackAnUpdateReturnsToTheLastGoodRevision(t *testing.T) {
	r := deployed(t, plainDB)
	r.nodes("db: { type: Part, properties: { greeting: hi } }", "app: { type: Part, requirements: [ dependency: db ] }")
	r.failing("app_0 create")
	r.contains("the error", r.mustFail(asking{Command: Update, Rollback: true}, diag.Failed), "revision 1 is back")
	r.ran("db stop, db configure, db start, app create, app delete, db stop, db configure, db start")
	r.gave("db configure", "greeting", "hi hello")
	r.nodes(plainDB)
	r.settled()
}

func TestAScheduleWaitsForANewerSourceAfterARollback(t *testing.T) {
	r := deployed(t, plainDB)
	turn := func(greeting string) {
		r.nodes("db: { type: Part, properties: { greeting: " + greeting + " } }")
		r.calls = nil
		request := &RedeployRequest{}
		request.Source.Standing = Unasked
		if _, err := r.Run(t.Context(), request, Controls{}); err != nil {
			t.Fatal(err)
		}
	}
	turn("broken")
	r.must(rollback)
	turn("broken")
	r.ran("")
	turn("mended")
	r.gave("db configure", "greeting", "mended")
}

func TestFinishingAChangeOfAnInputDoesNotUndoARollback(t *testing.T) {
	r := newRig(t)
	write := func(prefix string) {
		r.service([]string{"db: { type: Part, properties: { greeting: { concat: [ " + prefix + ", { get_input: word } ] } } }"},
			"inputs: { word: { type: string, default: a } }")
	}
	write("good")
	r.must(deploy)
	write("bad")
	r.must(update)
	r.must(rollback)
	r.failing("db_0 configure")
	change := &UpdateRequest{}
	change.Inputs.Values = map[string]string{"word": "b"}
	if _, err := r.Run(t.Context(), change, Controls{}); diag.KindOf(err) != diag.Failed {
		t.Fatal(err)
	}
	r.failing()
	r.calls = nil
	if _, err := r.Run(t.Context(), &UpdateRequest{}, Controls{}); err != nil {
		t.Fatal(err)
	}
	r.gave("db configure", "greeting", "goodb")
}

func TestASecondTryWithTheSameInputsShipsWhatWentBack(t *testing.T) {
	r := newRig(t)
	const inputs = "inputs: { word: { type: string, default: a } }"
	r.service([]string{plainDB}, inputs)
	again := &UpdateRequest{}
	again.Inputs.Values = map[string]string{"word": "b"}
	r.must(deploy)
	if _, err := r.Run(t.Context(), again, Controls{}); err != nil {
		t.Fatal(err)
	}
	r.service([]string{plainDB, spare}, inputs)
	r.must(update)
	r.must(rollback)
	if _, err := r.Run(t.Context(), again, Controls{}); err != nil {
		t.Fatal(err)
	}
	r.holds("db started, spare started")
}

func TestARollbackAdmitsThatAReplacedNodeIsNew(t *testing.T) {
	r := deployed(t, plainDB)
	r.nodes(largeDB)
	r.failingWith("db_0 create", "size", "2")
	r.contains("the error", r.mustFail(asking{Command: Update, Replace: []string{"db"}, Rollback: true}, diag.Failed), "db had been deleted and was made anew")
	r.gave("db delete", "size", "1 2")
	r.gave("db create", "size", "2 1")
	r.holds("db started")
}

func TestARollbackAsksBeforeItDeletes(t *testing.T) {
	r := deployed(t, plainDB)
	r.nodes(plainDB, spare)
	r.must(update)
	r.mustFail(asking{Command: Rollback}, diag.NeedsConsent)
	r.must(rollback)
	r.ran("spare stop, spare delete")
}

func TestAMovedNodeIsTheSameThereAndBack(t *testing.T) {
	r := deployed(t, plainDB, dbGuest, "app: { type: Part, requirements: [ dependency: db ] }")
	r.nodes("store: { type: Part, metadata: { opera.moved_from: db } }", "guest: { type: Part, requirements: [ host: store ] }", "app: { type: Part, requirements: [ dependency: store ] }")
	r.must(update)
	r.ran("")
	r.holds("store started, guest started, app started")
	r.settled()
	r.must(asking{Command: Rollback})
	r.ran("")
	r.holds("db started, guest started, app started")
}

func TestAMoveCarriesProtection(t *testing.T) {
	r := builtinRig(t)
	r.service([]string{plainDB}, policy("Protect", "db", ""))
	r.must(deploy)
	r.nodes("store: { type: Part, metadata: { opera.moved_from: db }, properties: { size: 2 } }")
	r.mustFail(destroy, diag.Protected)
}

func TestARollbackSparesTheLeftOverThatItReturnsTo(t *testing.T) {
	for _, consent := range []AllowDelete{{All: true}, {Nodes: []string{"db"}}} {
		r := deployed(t, plainDB)
		r.nodes(largeDB)
		r.must(asking{Command: Update, Rerun: []string{"db"}})
		r.holds("db started, db@1")
		r.must(asking{Command: Rollback, AllowDelete: consent})
		r.gave("db delete", "size", "2")
		r.gave("db create", "size", "1")
		r.holds("db started")
	}
}

func TestARefusedRollbackOffersOnlyWhatWorks(t *testing.T) {
	r := builtinRig(t)
	r.nodes(spare)
	r.must(deploy)
	r.service([]string{spare, plainDB}, policy("Protect", "db", ""))
	r.must(update)
	r.contains("the error", r.mustFail(rollback, diag.Protected), `"kind":"keep","nodes":["db"]`)
	r.must(asking{Command: Rollback, Keep: []string{"db"}})

	r = deployed(t, plainDB, dbGuest)
	r.nodes(largeDB, dbGuest)
	if remedies := r.mustFail(allowing("db"), diag.NeedsConsent).Remedies; len(remedies) != 1 {
		t.Errorf("a guest whose host goes is offered %s", toJSON(remedies))
	}
}
