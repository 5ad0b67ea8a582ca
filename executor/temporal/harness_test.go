package temporal

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"sync"
	"testing"
	"time"

	"opera/executor"
	"opera/executor/contracttest"
	"opera/executor/temporal/devserver"
)

var server *devserver.Server

func TestMain(m *testing.M) {
	var err error
	if server, err = devserver.Start(""); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer server.Kill()
	m.Run()
}

// A site is what one test has of the server: a key of its own keeps it apart.
type site struct {
	t *testing.T
	Connection
	grace time.Duration
}

func newSite(t *testing.T) site {
	t.Parallel()
	s := site{t, Connection{Address: server.Address, Namespace: devserver.Namespace}, time.Minute}
	rand.Read(s.Key[:])
	return s
}

func (s site) coordinator() *Executor {
	e, err := Connect(s.Connection, s.grace)
	check(s.t, err)
	s.t.Cleanup(e.Close)
	return e
}

// worker starts a worker, with roomy defaults for what options leave out.
func (s site) worker(options WorkerOptions) *Worker {
	if options.Slots == 0 {
		options.Slots = 10
	}
	if options.CacheDir == "" {
		options.CacheDir, options.CacheBytes = s.t.TempDir(), 1<<30
	}
	if options.Report == nil {
		options.Report = func(string) {}
	}
	w, err := StartWorker(s.t.Context(), s.Connection, options)
	check(s.t, err)
	s.t.Cleanup(w.Close)
	return w
}

// A stub stands in for Ansible, where only the way there and back is tested.
type stub func(context.Context, executor.Operation, executor.Contents, func(executor.Line)) executor.Result

func (s stub) Run(ctx context.Context, op executor.Operation, contents executor.Contents, watch func(executor.Line)) executor.Result {
	return s(ctx, op, contents, watch)
}

// echo returns an operation's inputs, and its files by path.
var echo = stub(func(_ context.Context, op executor.Operation, contents executor.Contents, _ func(executor.Line)) executor.Result {
	outputs := executor.Values{}
	for name, input := range op.Inputs {
		outputs[name] = input
	}
	for _, file := range op.Files {
		source, err := contents.Open(file.Digest)
		if err != nil {
			return executor.Refused(err)
		}
		text, err := io.ReadAll(source)
		if err != nil {
			return executor.Refused(err)
		}
		outputs[file.Path] = string(text)
	}
	return executor.Result{Outputs: outputs}
})

func newSample() *contracttest.Sample {
	sample := contracttest.NewSample(executor.Shell, "run.sh", "true")
	sample.ID = rand.Text()
	return sample
}

// A run is an operation in the background, whose log can be read meanwhile.
type run struct {
	result chan executor.Result
	mu     sync.Mutex
	lines  []executor.Line
}

func startRun(ctx context.Context, e *Executor, sample *contracttest.Sample) *run {
	r, op := &run{result: make(chan executor.Result, 1)}, sample.Operation
	go func() {
		r.result <- e.Run(ctx, op, sample, func(line executor.Line) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.lines = append(r.lines, line)
		})
	}()
	return r
}

func (r *run) text(kinds ...executor.LineKind) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return contracttest.Outcome{Log: r.lines}.Text(kinds...)
}

// noise is text that does not compress well.
func noise(size int) string {
	random := make([]byte, size/2)
	rand.Read(random)
	return fmt.Sprintf("%x", random)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
