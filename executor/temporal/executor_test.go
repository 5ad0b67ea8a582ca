package temporal

import (
	"context"
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"

	"opera/executor"
	"opera/executor/contracttest"
	"opera/executor/local"
	"opera/internal/value"
)

func TestContract(t *testing.T) {
	s := newSite(t)
	for range 2 {
		here := local.New(local.Options{Environ: append(os.Environ(), "HOME="+t.TempDir())})
		t.Cleanup(here.Close)
		s.worker(WorkerOptions{Executor: here})
	}
	contracttest.Run(t, s.coordinator())
}

func TestValuesAndFilesMayExceedThePayloadLimit(t *testing.T) {
	s := newSite(t)
	s.worker(WorkerOptions{Executor: echo})
	sample := newSample()
	sample.Inputs = executor.Values{"large": noise(5 << 20), "escaped": strings.Repeat("\x00", 3<<20), "typed": []any{1.0, int64(1), value.Jinja("{{ x }}")}}
	want := executor.Values{"run.sh": "true", "empty": "", "exact": noise(2*maxPayload - len("true")), "large.bin": noise(5 << 20)}
	for i := range filesPerRead + 2 {
		want[fmt.Sprint("roles/", i)] = fmt.Sprint(i / 2) // pairs share their content
	}
	for path, text := range want {
		if path != "run.sh" {
			sample.Add(path, text.(string))
		}
	}
	for name, input := range sample.Inputs {
		want[name] = input
	}
	got := sample.Run(t, s.coordinator()).Succeeded()
	if !reflect.DeepEqual(got.Outputs, want) {
		t.Errorf("got %d values, which differ from the %d sent", len(got.Outputs), len(want))
	}
	if notes := got.Text(executor.NoteLine); !strings.Contains(notes, "sending large.bin (5 MiB)") {
		t.Errorf("the user was told %q", notes)
	}
}

func TestTheLogIsLiveWholeAndInOrder(t *testing.T) {
	s := newSite(t)
	lines := []string{"", "not UTF-8: \xff", strings.Repeat("é", 3*maxPayload)}
	for i := range 100_000 {
		lines = append(lines, fmt.Sprint("line ", i))
	}
	seen := make(chan struct{})
	s.worker(WorkerOptions{Executor: stub(func(ctx context.Context, _ executor.Operation, _ executor.Contents, watch func(executor.Line)) executor.Result {
		watch(executor.Line{Kind: executor.TaskLine, Text: "first"})
		awaitGate(ctx, seen)
		for _, line := range lines {
			watch(executor.Line{Kind: executor.OutputLine, Text: line})
		}
		return executor.Result{}
	})})
	r := startRun(t.Context(), s.coordinator(), newSample())
	contracttest.Eventually(t, "the first line is shown", func() bool { return r.text(executor.TaskLine) == "first\n" })
	close(seen)
	if result := <-r.result; result.Failure != nil || r.text(executor.OutputLine) != strings.Join(lines, "\n")+"\n" {
		t.Errorf("got %+v and %d lines, want %d", result.Failure, len(r.lines), len(lines))
	}
}

func awaitGate(ctx context.Context, gate <-chan struct{}) {
	select {
	case <-gate:
	case <-ctx.Done():
	}
}

func TestAnOperationWaitsForAWorkerOnItsOwnQueue(t *testing.T) {
	s := newSite(t)
	s.worker(WorkerOptions{Executor: echo})
	stranger := s
	stranger.Key[0]++
	stranger.worker(WorkerOptions{Queue: "dmz", Executor: echo})
	e := s.coordinator()

	ctx, cancel := context.WithCancel(t.Context())
	patient, impatient := newSample(), newSample()
	patient.Host.Queue, impatient.Host.Queue = "dmz", "dmz"
	waiting, cancelled := startRun(t.Context(), e, patient), startRun(ctx, e, impatient)
	contracttest.Eventually(t, "the user is told", func() bool {
		return strings.Contains(waiting.text(executor.WarningLine), `no worker free on the queue "dmz"`)
	})
	cancel()
	if failure := (<-cancelled.result).Failure; failure == nil || failure.Cause != executor.Interrupted || !failure.Untouched {
		t.Errorf("the cancelled one ended in %+v", failure)
	}
	s.worker(WorkerOptions{Queue: "dmz", Executor: echo})
	if result := <-waiting.result; result.Outputs["run.sh"] != "true" {
		t.Errorf("got %+v", result)
	}
}

func TestTheNextCoordinatorAttaches(t *testing.T) {
	for _, moment := range []string{"waiting", "running", "finished"} {
		t.Run(moment, func(t *testing.T) {
			s, sample, gate, large := newSite(t), newSample(), make(chan struct{}), noise(3<<20)
			var runs atomic.Int32
			options := WorkerOptions{Executor: stub(func(ctx context.Context, _ executor.Operation, _ executor.Contents, watch func(executor.Line)) executor.Result {
				runs.Add(1)
				awaitGate(ctx, gate)
				watch(executor.Line{Kind: executor.OutputLine, Text: "made it"})
				return executor.Result{Outputs: executor.Values{"id": large}}
			})}
			first := s.coordinator()
			r := startRun(t.Context(), first, sample)
			var w *Worker
			if moment != "waiting" {
				w = s.worker(options)
			}
			contracttest.Eventually(t, "it is under way", func() bool { return runs.Load() > 0 || w == nil && r.text() != "" })
			first.Close()
			if moment == "finished" {
				close(gate)
				w.Close()
			}

			sample.Continues = true
			r = startRun(t.Context(), s.coordinator(), sample)
			contracttest.Eventually(t, "it is attached", func() bool { return strings.Contains(r.text(), "attached") })
			if moment != "finished" {
				close(gate)
				s.worker(options)
			}
			if result := <-r.result; result.Outputs["id"] != large || runs.Load() != 1 || r.text(executor.OutputLine) != "made it\n" {
				t.Errorf("got %+v after %d runs, with the log\n%s", result.Failure, runs.Load(), r.text())
			}
		})
	}
}

func TestTheLogThatNoCoordinatorTookGoesWithTheResult(t *testing.T) {
	t.Parallel()
	log := startOutbox(t.Context(), func(context.Context, logBatch) error { return errNoCoordinator })
	for range 100 {
		log.add(executor.Line{Kind: executor.OutputLine, Text: noise(20_000)})
	}
	pieces, err := outcome{Log: log.finish(t.Context())}.pieces()
	check(t, err)
	var packed []byte
	for _, p := range pieces {
		packed = append(packed, p.Data...)
	}
	if o, err := unpack(packed); err != nil || len(o.Log.Entries) != 100 || len(pieces) < 2 {
		t.Errorf("%d pieces hold %d lines: %v", len(pieces), len(o.Log.Entries), err)
	}
}

func TestAnAttemptThatTemporalDoesNotHaveIsNeverStarted(t *testing.T) {
	s, sample, op := newSite(t), newSample(), &endless{}
	s.worker(WorkerOptions{Executor: op})
	s.grace, sample.Continues = time.Second, true
	outcome := sample.Run(t, s.coordinator()).Failed(executor.Interrupted, "no record")
	if outcome.Failure.Untouched || outcome.Failure.Unsettled || op.runs.Load() != 0 || strings.Contains(outcome.Text(), "does not answer") {
		t.Errorf("got %+v after %d runs, with the log\n%s", outcome.Failure, op.runs.Load(), outcome.Text())
	}
}

func TestOperationsWithoutAnIDAreKeptApart(t *testing.T) {
	s := newSite(t)
	s.worker(WorkerOptions{Executor: echo})
	e := s.coordinator()
	for _, text := range []string{"first", "second"} {
		sample := contracttest.NewSample(executor.Shell, "run.sh", text)
		if result := e.Run(t.Context(), sample.Operation, sample, nil); result.Outputs["run.sh"] != text {
			t.Errorf("the %s got %+v", text, result)
		}
	}
}

func TestAnOperationThatAWorkerGaveBackRunsOnAnother(t *testing.T) {
	s, sample := newSite(t), newSample()
	e := s.coordinator()
	stopping, stop := context.WithCancel(t.Context())
	gaveBack := make(chan string, 100)
	leaving, err := StartWorker(stopping, s.Connection, WorkerOptions{Slots: 1, CacheDir: t.TempDir(), Report: func(text string) { gaveBack <- text }})
	check(t, err)
	stop()
	r := startRun(t.Context(), e, sample)
	if report := <-gaveBack; !strings.Contains(report, "without beginning it") {
		t.Errorf("the worker said %q", report)
	}
	leaving.Close()
	s.worker(WorkerOptions{Executor: echo})
	if result := <-r.result; result.Outputs["run.sh"] != "true" {
		t.Errorf("got %+v", result.Failure)
	}
}

func TestAnOperationLostOnItsWayToAWorkerRunsOnAnother(t *testing.T) {
	s := newSite(t)
	e := s.coordinator()
	r := startRun(t.Context(), e, newSample())
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	_, err := e.server.WorkflowService().PollActivityTaskQueue(ctx, &workflowservice.PollActivityTaskQueueRequest{
		Namespace: s.Namespace, TaskQueue: &taskqueue.TaskQueue{Name: s.Key.queue(DefaultQueue)},
	})
	check(t, err)
	s.worker(WorkerOptions{Executor: echo})
	if result := <-r.result; result.Outputs["run.sh"] != "true" {
		t.Errorf("got %+v", result.Failure)
	}
}

func TestAWrongNamespaceIsExplained(t *testing.T) {
	s := newSite(t)
	s.Namespace = "misspelt"
	if _, err := Connect(s.Connection, s.grace); err == nil || !strings.Contains(err.Error(), `no namespace "misspelt"`) {
		t.Errorf("got %v", err)
	}
}

func TestAPlaceIsReachedWithItsKeyAndNamespaceAtAnyAddress(t *testing.T) {
	here := Connection{Address: "temporal:7233", Key: Key{1}}
	for place, want := range map[string]bool{
		here.String(): true,
		Connection{Address: "front:443", Namespace: "default", Key: Key{1}}.String(): true,
		Connection{Address: here.Address, Namespace: "other", Key: Key{1}}.String():  false,
		Connection{Address: here.Address, Key: Key{2}}.String():                      false,
	} {
		if got := (&Executor{connection: here}).Reaches(place); got != want {
			t.Errorf("%s: got %v", place, got)
		}
	}
}

func TestAnOperationOfALaterVersionIsRefused(t *testing.T) {
	if _, err := decodeOperation([]byte(`{"kind": "shell", "sandboxed": true}`)); err == nil || !strings.Contains(err.Error(), "same version") {
		t.Errorf("got %v", err)
	}
}
