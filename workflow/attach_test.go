package workflow

import (
	"os"
	"path/filepath"
	"testing"

	"opera/executor"
	"opera/internal/diag"
)

type remoteFake struct{ fake }

func (remoteFake) Place() string { return "127.0.0.1:7233" }

func (f remoteFake) Reaches(place string) bool { return place == f.Place() }

func TestWhatADeadRunLeftToWorkersIsFetchedFirst(t *testing.T) {
	dying, next := newRig(t), newRig(t)
	dying.options.Executor = remoteFake{fake{dying}}
	dying.service([]string{"vm: { type: Part }"})
	dying.onCommit = func() {
		dying.onCommit = nil
		if err := os.CopyFS(filepath.Join(next.dir, ".opera"), os.DirFS(filepath.Join(dying.dir, ".opera"))); err != nil {
			t.Fatal(err)
		}
	}
	dying.must(deploy)

	next.contains("the error", next.mustFail(undeploy, diag.Refused), "127.0.0.1:7233")
	next.options.Executor = remoteFake{fake{next}}
	next.answer = func(c call) executor.Result {
		if c.Continues && c.ID == dying.call("vm create").ID {
			return executor.Result{Outputs: executor.Values{"id": "i-42"}}
		}
		return executor.Result{}
	}
	next.must(undeploy)
	next.ran("vm create, vm delete")
	if id := next.call("vm delete").input("id"); id != "i-42" {
		t.Errorf("delete got the id %s", id)
	}
}

func TestAnOperationThatMayStillRunOnAWorkerIsNotBegunAgain(t *testing.T) {
	r := newRig(t)
	r.options.Executor = remoteFake{fake{r}}
	r.service([]string{"vm: { type: Part }"})
	r.answer = func(call) executor.Result {
		return executor.Result{Failure: &executor.Failure{Cause: executor.Interrupted, Unsettled: true}}
	}
	r.mustFail(deploy, diag.Failed)
	first := r.call("vm create").ID

	r.answer = func(call) executor.Result { return executor.Result{} }
	r.must(undeploy)
	if again := r.call("vm create"); !again.Continues || again.ID != first {
		t.Errorf("the attempt %s was followed by %+v", first, again.Operation)
	}
}
