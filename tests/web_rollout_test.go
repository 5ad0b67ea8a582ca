package tests

import (
	"os"
	"testing"

	"github.com/go-rod/rod/lib/input"
)

func TestWebPagePromotesARolloutAndFinishesARollback(t *testing.T) {
	t.Parallel()
	w, b := newWorkspace(t), newTab(t)
	w.copyIn("testdata/canary")
	w.run("deploy", "service.yaml", "--input", "dir="+w.dir)
	b.open(w.startUI())
	b.press("Update")
	b.write("[data-input=version]", "2")
	b.keys(input.Enter)
	b.sees(".plan", "batch 1", "then waits at its canary")
	b.press("Update local")
	b.sees(".news", "The rollout of app is waiting at its canary")
	b.find(".heading .badge", "^at its canary")
	wantEqual(t, "versions at the canary", w.versions(), "211")

	w.write("app_2.hold", "")
	w.write("app_2.broken", "")
	b.press("Promote")
	b.sees(".plan", "2 batches", "batch 2")
	b.press("Promote local")
	b.sees(".news", "The rollout of app is under way: 1 of 2 batches done")
	b.sees(".batches li", "Batch 1 doneapp_1", "Batch 2 changingapp_2")
	check(t, os.Remove(w.path("app_2.hold")))
	b.sees(".news", "The promote failed", "The rollout of app is halted")
	check(t, os.Remove(w.path("app_2.broken")))
	b.press("Try again")
	b.press("Promote local")
	b.find(".heading .badge", "^deployed")
	wantEqual(t, "versions once promoted", w.versions(), "222")

	w.write("app_1.broken", "")
	w.exits(1, "rollback")
	b.sees(".news", "The rollback failed")
	check(t, os.Remove(w.path("app_1.broken")))
	b.press("Try again")
	b.press("Roll back local")
	b.find(".heading .badge", "^deployed")
	wantEqual(t, "versions once rolled back", w.versions(), "111")
}
