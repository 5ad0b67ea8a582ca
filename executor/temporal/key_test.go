package temporal

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"opera/executor"
)

func TestParseKey(t *testing.T) {
	good := strings.Repeat("aB", 32)
	if key, err := ParseKey(good + "\r\n"); err != nil || key != Key(bytes.Repeat([]byte{0xab}, 32)) {
		t.Errorf("got %x, %v", key, err)
	}
	for _, bad := range []string{"", good[2:], good + "00", "zz" + good[2:]} {
		if _, err := ParseKey(bad); err == nil {
			t.Errorf("%q was taken", bad)
		}
	}
}

func TestASealOpensOnlyWhatItClosed(t *testing.T) {
	key := Key{1}
	sealed := key.sealFor("a").close(ticketLabel, ticket{Queue: "dmz"})
	var got ticket
	if err := key.sealFor("a").open(ticketLabel, sealed, &got); err != nil || got.Queue != "dmz" || bytes.Contains(sealed, []byte("dmz")) {
		t.Fatalf("got %+v, %v from %q", got, err, sealed)
	}
	damaged := bytes.Clone(sealed)
	damaged[len(damaged)/2]++
	for name, err := range map[string]error{
		"another key":      Key{2}.sealFor("a").open(ticketLabel, sealed, &got),
		"another workflow": key.sealFor("b").open(ticketLabel, sealed, &got),
		"another label":    key.sealFor("a").open(pieceLabel, sealed, &got),
		"damaged":          key.sealFor("a").open(ticketLabel, damaged, &got),
		"empty":            key.sealFor("a").open(ticketLabel, nil, &got),
	} {
		if !errors.Is(err, errNotSealed) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAWorkerRefusesWhatWasNotSealedForThatWorkflow(t *testing.T) {
	s := newSite(t)
	var runs atomic.Int32
	s.worker(WorkerOptions{Executor: stub(func(context.Context, executor.Operation, executor.Contents, func(executor.Line)) executor.Result {
		runs.Add(1)
		return executor.Result{}
	})})

	// A client without the key, which has read the queue's name off the server.
	keyless, err := server.Client(t.Context())
	check(t, err)
	defer keyless.Close()
	desk := worker.New(keyless, t.Name(), worker.Options{})
	desk.RegisterWorkflowWithOptions(func(ctx workflow.Context, input []byte) error {
		ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{TaskQueue: s.Key.queue(DefaultQueue), StartToCloseTimeout: time.Minute})
		return workflow.ExecuteActivity(ctx, activityName, input).Get(ctx, nil)
	}, workflow.RegisterOptions{Name: workflowName})
	check(t, desk.Start())
	defer desk.Stop()

	for name, input := range map[string][]byte{
		"unencrypted":        []byte(`{"kind": "shell", "primary": "run.sh"}`),
		"another workflow's": s.Key.sealFor("another").close(ticketLabel, ticket{Queue: DefaultQueue}),
	} {
		started, err := keyless.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{TaskQueue: t.Name()}, workflowName, input)
		check(t, err)
		err = started.Get(t.Context(), nil)
		if refusal, ok := errors.AsType[*sdk.ApplicationError](err); !ok || refusal.Type() != refused || runs.Load() != 0 {
			t.Errorf("%s: got %v after %d runs", name, err, runs.Load())
		}
	}
}

func TestAnOperationIsHandedToOneJob(t *testing.T) {
	var h, withdrawn handover
	withdrawn.withdraw()
	first, second := request{Claim: "first"}, request{Claim: "second"}
	if !h.admit(first) || h.admit(second) || !h.admit(first) || withdrawn.admit(first) {
		t.Error("a sample other than the first was admitted, or the first was not")
	}
}
