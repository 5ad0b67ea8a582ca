package workflow

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"opera/internal/diag"
)

// leftByXOpera writes the files of a deployment in which app has come as far as given.
func leftByXOpera(t *testing.T, r *rig, appState string) {
	r.service([]string{"db: { type: Part, properties: { size: { get_input: size } } }", "app: { type: Part, properties: { seed: { get_attribute: [ db, id ] } }, requirements: [ dependency: db ] }"},
		"inputs: { size: { type: integer } }", "outputs: { id: { value: { get_attribute: [ db, id ] } } }")
	files := map[string]string{
		"root_file": r.source().Path,
		"inputs":    `{"size": 3}`,
		"instances/db_0": `{"tosca_name": {"is_set": true, "data": "db"}, "state": {"is_set": true, "data": "started"},
			"id": {"is_set": true, "data": "i-42"}, "url": {"is_set": false, "data": null}, "greeting": {"is_set": true, "data": "hello"},
			"size": {"is_set": true, "data": {"get_input": "size"}}}`,
		"instances/app_0":       `{"tosca_name": {"is_set": true, "data": "app"}, "state": {"is_set": true, "data": "` + appState + `"}}`,
		"instances/app_0--db_0": `{"state": {"is_set": true, "data": "initial"}}`,
	}
	for name, text := range files {
		r.write(filepath.Join("..", ".opera", name), text)
	}
	t.Cleanup(func() {
		for name, text := range files {
			if now, _ := os.ReadFile(filepath.Join(r.dir, ".opera", name)); string(now) != text {
				t.Errorf("%s was touched", name)
			}
		}
	})
}

func TestTakingOverFromXOpera(t *testing.T) {
	r := newRig(t)
	leftByXOpera(t, r, "started")
	if id := r.outputs()["id"]; id != "i-42" {
		t.Errorf("id is %v", id)
	}
	r.settled()
	r.must(deploy)
	r.ran("")
	r.must(undeploy)
	r.ran("app stop, app delete, db stop, db delete")
	if r.call("db delete").input("size") != "3" || r.call("app delete").input("seed") != "i-42" {
		t.Errorf("teardown got %+v", r.calls)
	}
	if summary, _ := r.Summary(context.Background()); summary.Status != "undeployed" {
		t.Errorf("it was taken over again: %s", summary.Status)
	}
}

func TestTakingOverHalfADeployment(t *testing.T) {
	r := newRig(t)
	leftByXOpera(t, r, "configuring")
	r.must(resume)
	r.ran("app configure, app start")
	r.settled()
}

func TestAPropertyEditedBeforeTheTakeoverIsStillAChange(t *testing.T) {
	r := newRig(t)
	leftByXOpera(t, r, "started")
	r.write("types.yaml", strings.Replace(rigTypes, "default: hello", "default: hi", 1))
	r.must(update)
	r.ran("db stop, db configure, db start")
	if r.call("db stop").input("greeting") != "hello" || r.call("db configure").input("greeting") != "hi" {
		t.Errorf("ran %+v", r.calls)
	}
	r.settled()
}

func TestAPropertyThatAPlaybookReturnedIsNoEdit(t *testing.T) {
	r := newRig(t)
	leftByXOpera(t, r, "started")
	r.write("types.yaml", strings.Replace(rigTypes, "default: hello", "default: hi", 1))
	r.write("start.yaml", "- hosts: all\n  tasks: [ set_stats: { data: { greeting: hello } } ]")
	r.settled()
}

func TestCleaningAsksBeforeForgettingXOperasNodes(t *testing.T) {
	r := newRig(t)
	leftByXOpera(t, r, "started")
	r.mustFail(asking{Command: Deploy, CleanState: true}, diag.NeedsForce)
}

func TestATemplateThatXOperaNeverDeployedIsNoObstacle(t *testing.T) {
	r := newRig(t)
	r.write("../.opera/root_file", "gone.yaml")
	r.service([]string{"a: { type: Part }"})
	r.must(deploy)
	r.ran("a create, a configure, a start")
}

func TestRollbackReturnsToWhatXOperaDeployed(t *testing.T) {
	r := newRig(t)
	leftByXOpera(t, r, "started")
	r.must(asking{Command: Update, Keep: []string{"db"}, Inputs: Inputs{Values: map[string]string{"size": "4"}}})
	r.must(asking{Command: Rollback, Rerun: []string{"db"}})
	if size := r.call("db create").input("size"); size != "3" {
		t.Errorf("size is %s", size)
	}
}
