package record_test

import (
	"fmt"
	"strings"
	"testing"

	"opera/executor"
	"opera/internal/addr"
	"opera/workflow/record"
	"opera/workflow/record/recordtest"
)

const plainDB = "db: { type: Part }"

var broke = &executor.Failure{Cause: executor.Failed}

func equal(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %s\nwant %s", what, got, want)
	}
}

func spell(calls []*record.Call) string {
	var names []string
	for _, call := range calls {
		names = append(names, recordtest.Short(call.Name))
	}
	return strings.Join(names, " ")
}

func TestTheOrderOfTheLifecycle(t *testing.T) {
	d := recordtest.New(t)
	d.Want(plainDB, "app: { type: Part, requirements: [ joins: db ] }")
	equal(t, "a target", spell(d.Wanted.Lifecycle(d.Spec("db"))), "create pre_configure_target configure post_configure_target start")
	equal(t, "a source", spell(d.Wanted.Lifecycle(d.Spec("app"))), "create pre_configure_source configure post_configure_source start add_target add_source")
	equal(t, "the way down", spell(d.Spec("app").Teardown()), "remove_target remove_source stop delete")
}

func TestWhatANodeIsOwedAfterEachOperation(t *testing.T) {
	failures := map[string]*executor.Failure{
		"failed": broke, "interrupted": {Cause: executor.Interrupted}, "untouched": {Cause: executor.Unreachable, Untouched: true},
	}
	for history, want := range map[string]string{
		"create":                                    "created, owed delete",
		"create:failed":                             "error, owed delete",
		"create:interrupted":                        "error, owed delete",
		"create:untouched":                          "error, owed",
		"create configure":                          "configured, owed delete",
		"create configure start":                    "started, owed stop delete",
		"create configure start:failed":             "error, owed stop delete",
		"create configure start configure":          "started, owed stop delete",
		"create configure start stop":               "configured, owed delete",
		"create configure start stop:failed":        "error, owed stop delete",
		"create configure start stop start":         "started, owed stop delete",
		"create configure start stop delete":        "initial, owed",
		"create configure start stop delete:failed": "error, owed delete",
		"create delete create":                      "created, owed delete",
	} {
		d := recordtest.New(t)
		d.Want(plainDB)
		for step := range strings.FieldsSeq(history) {
			operation, outcome, _ := strings.Cut(step, ":")
			d.Run("db", "Standard."+operation, failures[outcome], nil)
		}
		got := d.Record("db").State + ", owed"
		for _, operation := range []string{record.Stop, record.Delete} {
			if d.Record("db").IsOwed(operation) {
				got += " " + recordtest.Short(operation)
			}
		}
		equal(t, history, got, want)
	}
}

func TestTheIntentAloneCallsForADelete(t *testing.T) {
	d := recordtest.New(t)
	d.Want(plainDB)
	attempt := d.Attempt(record.Intent{Call: d.Spec("db").Call(record.Create), Wanted: d.Wanted})
	if db := d.Record("db"); db.State != "creating" || !db.IsOwed(record.Delete) || len(d.Changes().Entities) != 1 {
		t.Errorf("while create runs, the record is %+v", db.Entity)
	}
	if attempt.Withdraw(); d.Record("db").IsOwed(record.Delete) {
		t.Error("a create that never started is owed a delete")
	}
}

func TestAChangedOperationRunsAgainWithThoseThatFollow(t *testing.T) {
	for _, c := range []struct{ kind, changed, want string }{
		{"Part", record.Create, "stop true: create configure start add_target"},
		{"Part", record.Configure, "stop true: configure start add_target"},
		{"Part", record.Start, "stop true: start add_target"},
		{"Part", record.AddTarget, "stop false: add_target"},
		{"Reloading", record.Configure, "stop false: configure"},
		{"Reloading", record.Start, "stop true: start add_target"},
	} {
		d := recordtest.Deployed(t, plainDB, "app: { type: "+c.kind+", requirements: [ uses: db ] }")
		lifecycle, changed := d.Wanted.Lifecycle(d.Spec("app")), map[addr.Operation]bool{}
		for _, call := range lifecycle {
			changed[call.Address()] = call.Name == c.changed
		}
		redo := d.Redo(d.Spec("app"), lifecycle, changed, false)
		var again []*record.Call
		for _, call := range lifecycle {
			if redo.Again[call.Address()] {
				again = append(again, call)
			}
		}
		equal(t, c.kind+" "+c.changed, fmt.Sprintf("stop %t: %s", redo.Stop, spell(again)), c.want)
	}
}
