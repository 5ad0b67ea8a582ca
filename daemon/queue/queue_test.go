package queue

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"filippo.io/age"
	"go.uber.org/zap"

	"opera/daemon/api"
	"opera/daemon/internal/must"
	"opera/daemon/records"
	"opera/internal/diag"
	"opera/workflow"
)

// A rig is a queue whose runs emit two events around a wait for release.
type rig struct {
	*Queue
	t       *testing.T
	started chan api.Run
	release chan struct{}
}

func newRig(t *testing.T, file *records.File, limit int) *rig {
	r := &rig{t: t, started: make(chan api.Run, 1000), release: make(chan struct{})}
	r.Queue = New(file, limit, r.work, func(name string) (*workflow.Deployment, error) {
		return workflow.Open(filepath.Join(file.Dir(), "states", name), workflow.Options{}), nil
	}, zap.NewNop())
	if err := r.Start(func(api.Run) {}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		idle := r.Close()
		r.Interrupt(true)
		<-idle
	})
	return r
}

func (r *rig) work(_ context.Context, run api.Run, order Order, controls workflow.Controls) (*workflow.Report, error) {
	name := order.Ask.Request.(*workflow.DeployRequest).Approved
	if name == "panic" {
		panic("a fault")
	}
	controls.Events(workflow.Event{Text: "before"})
	r.started <- run
	select {
	case <-r.release:
	case <-controls.Drain:
		return nil, diag.Errorf(diag.Interrupted, "drained")
	}
	controls.Events(workflow.Event{Text: "after"})
	return &workflow.Report{Summary: name}, nil
}

func submission(deployment, node string) Submission {
	return Submission{Deployment: deployment, By: "ann", Order: Order{Ask: api.RunRequest{Request: &workflow.DeployRequest{Consent: workflow.Consent{Approved: node}}}}}
}

func (r *rig) submit(deployment, node string) api.Run {
	return must.Get(r.Submit(submission(deployment, node)))
}

// ends waits for a run to end with a status, and returns it with its events after a number.
func (r *rig) ends(run api.Run, status api.RunStatus, after int) (ended api.Run, texts []string) {
	r.t.Helper()
	follower := must.Get(r.Follow(run.Deployment, run.ID, after))
	defer follower.Close()
	err := follower.Emit(r.t.Context(), func(_ int, line json.RawMessage) error {
		var event workflow.Event
		err := json.Unmarshal(line, &event)
		texts = append(texts, event.Text)
		return err
	})
	if ended = must.Get(r.Get(run.Deployment, run.ID)); err != nil || ended.Status != status {
		r.t.Fatalf("got %+v, %v; want %s", ended, err, status)
	}
	return ended, texts
}

func wantKind(t *testing.T, err error, kind diag.Kind) {
	t.Helper()
	if diag.KindOf(err) != kind {
		t.Fatalf("got %v, want %s", err, kind)
	}
}

func TestRunsTakeTurnsWithinTheLimit(t *testing.T) {
	r := newRig(t, records.Open(t.TempDir(), ""), 2)
	all := []api.Run{r.submit("a", ""), r.submit("a", ""), r.submit("b", ""), r.submit("c", "")}
	first := []string{(<-r.started).ID, (<-r.started).ID}
	if slices.Sort(first); !slices.Equal(first, []string{all[0].ID, all[2].ID}) || r.Counts(nil)[api.Queued] != 2 {
		t.Fatalf("started %v of %v", first, all)
	}
	close(r.release)
	for _, run := range all {
		r.ends(run, api.Done, 0)
	}
	if _, texts := r.ends(all[0], api.Done, 1); !slices.Equal(texts, []string{"after"}) {
		t.Fatalf("resumed with %v", texts)
	}
}

func TestABusyDeploymentRefusesSkipsOrQueuesUpToItsLimit(t *testing.T) {
	r := newRig(t, records.Open(t.TempDir(), ""), 1)
	for range maxWaitingPerDeployment {
		r.submit("a", "")
	}
	next := submission("a", "")
	_, err := r.Submit(next)
	wantKind(t, err, api.TooMany)
	next.Order.Ask.OnlyIfIdle = true
	_, err = r.Submit(next)
	wantKind(t, err, diag.Locked)
	wantKind(t, r.Forget("a", nil), diag.Locked)
	next.Schedule = "hourly"
	r.ends(must.Get(r.Submit(next)), api.Skipped, 0)
}

func TestCancelling(t *testing.T) {
	r := newRig(t, records.Open(t.TempDir(), ""), 1)
	running, waiting := r.submit("a", ""), r.submit("a", "")
	must.Get(r.Cancel("a", waiting.ID, "ann", false))
	must.Get(r.Cancel("a", running.ID, "ann", false))
	r.ends(running, api.Cancelled, 0)
	if _, texts := r.ends(waiting, api.Cancelled, 0); texts != nil {
		t.Fatal("the cancelled run started")
	}
}

func TestAPanicFailsOnlyItsRun(t *testing.T) {
	r := newRig(t, records.Open(t.TempDir(), ""), 1)
	close(r.release)
	bad, good := r.submit("a", "panic"), r.submit("a", "")
	r.ends(bad, api.Failed, 0)
	r.ends(good, api.Done, 0)
}

func TestAKeyStartsOneRun(t *testing.T) {
	r := newRig(t, records.Open(t.TempDir(), ""), 1)
	s := submission("a", "")
	s.IdempotencyKey = "key"
	if first, again := must.Get(r.Submit(s)), must.Get(r.Submit(s)); first.ID != again.ID {
		t.Fatal("the repeat started another run")
	}
	s.Order = submission("a", "other").Order
	_, err := r.Submit(s)
	wantKind(t, err, diag.Invalid)
}

func TestWhatACrashLeftIsTakenUp(t *testing.T) {
	key, copied := must.Get(age.GenerateX25519Identity()).String(), t.TempDir()
	before := newRig(t, records.Open(t.TempDir(), key), 1)
	running, waiting := before.submit("a", ""), before.submit("a", "s3cret")
	<-before.started
	order := before.orderPath(waiting)
	if must.Get(os.Stat(order)).Mode().Perm() != 0o600 || bytes.Contains(must.Get(os.ReadFile(order)), []byte("s3cret")) {
		t.Error("the waiting request can be read by others")
	}
	if err := os.CopyFS(copied, os.DirFS(before.file.Dir())); err != nil {
		t.Fatal(err)
	}

	after := newRig(t, records.Open(copied, key), 1)
	close(after.release)
	if ended, _ := after.ends(running, api.Interrupted, 0); !strings.Contains(ended.Error.Hint, "redeploy") {
		t.Errorf("got %+v", ended.Error)
	}
	if ended, _ := after.ends(waiting, api.Done, 0); ended.Summary != "s3cret" || len(must.Get(os.ReadDir(after.ordersDir()))) != 0 {
		t.Errorf("got %+v, or its request was kept", ended)
	}
}

func TestTheEndOfARunIsToldEvenIfItsHistoryCannotTakeIt(t *testing.T) {
	r := newRig(t, records.Open(t.TempDir(), ""), 1)
	close(r.release)
	blocked := filepath.Join(r.file.Dir(), "states", "a")
	if err := errors.Join(os.MkdirAll(blocked, 0o700), os.Mkdir(filepath.Join(blocked, "state.d"), 0o700), os.WriteFile(filepath.Join(blocked, "state.d", "runs"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	run := r.submit("a", "told")
	<-r.started
	<-r.Close()
	if ended := must.Get(r.Get("a", run.ID)); ended.Status != api.Done || ended.Summary != "told" {
		t.Fatalf("got %+v", ended)
	}
}

func TestAnOrderOfFormat1LosesOnlyWhatOperaItselfAdded(t *testing.T) {
	for stored, want := range map[string]string{
		`{"command":"forget","node":"a","allow_delete":true,"only_if_idle":true}`: `{"ask":{"command":"forget","node":"a","only_if_idle":true}}`,
		`{"command":"scale","node":"a","untrusted":true}`:                         `{"ask":{"command":"scale","node":"a","count":0},"untrusted":true}`,
		`{"command":"update","saved_plan":"x","inputs":{},"allow_delete":true}`:   `{"ask":{"command":"update","saved_plan":"x"}}`,
		`{"command":"undeploy","target":["a"]}`:                                   `undeploy takes no "target"`,
	} {
		var flat map[string]json.RawMessage
		var order Order
		err := json.Unmarshal([]byte(stored), &flat)
		if err == nil {
			err = json.Unmarshal(must.Get(json.Marshal(orderFromFormat1(flat))), &order)
		}
		got := fmt.Sprint(err)
		if err == nil {
			got = string(must.Get(json.Marshal(order)))
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s became %s", stored, got)
		}
	}
}
