package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"runtime/metrics"
	"sync"

	"opera/daemon/api"
)

const metricsType = "text/plain; version=0.0.4; charset=utf-8"

type health struct {
	Status string `json:"status"`
}

type document struct {
	Type string `header:"Content-Type"`
	Body []byte
}

func (s *server) systemRoutes() {
	handle(s, route{pattern: "GET /healthz", root: true, role: anyone, summary: "Check health"},
		func(context.Context, *nothing) (health, error) { return health{Status: "ok"}, nil })

	handleRaw(s, route{pattern: "GET /metrics", root: true, role: api.Viewer, summary: "Get Prometheus metrics", returns: "text/plain"},
		func(ctx context.Context, _ *nothing) (*document, error) {
			return &document{metricsType, s.metrics(callerOf(ctx).Deployments)}, nil
		})

	openAPI := sync.OnceValues(func() ([]byte, error) { return json.Marshal(s.api.OpenAPI()) })
	handle(s, route{pattern: "GET /openapi.json", role: api.Viewer, summary: "Get this document"},
		func(context.Context, *nothing) (json.RawMessage, error) { return openAPI() })
}

// metrics writes Prometheus's text format. Its client library would add most of
// a millisecond to the start of every command.
func (s *server) metrics(scope api.Scope) []byte {
	counts := s.Queue.Counts(scope)
	var text bytes.Buffer
	declare := func(name, kind, help string) {
		fmt.Fprintf(&text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, kind)
	}
	gauge := func(name, help string, value any) {
		declare(name, "gauge", help)
		fmt.Fprintln(&text, name, value)
	}
	declare("opera_runs_total", "counter", "Runs that have ended, by status.")
	for _, status := range []api.RunStatus{api.Done, api.Failed, api.Interrupted, api.Cancelled, api.Skipped, api.Held} {
		fmt.Fprintf(&text, "opera_runs_total{status=%q} %d\n", status, counts[status])
	}
	gauge("opera_runs_queued", "Runs that wait.", counts[api.Queued])
	gauge("opera_runs_running", "Runs under way.", counts[api.Running])
	if !scope.IsAll() {
		return text.Bytes() // The rest is about all deployments.
	}
	gauge("go_goroutines", "Goroutines that exist.", runtime.NumGoroutine())
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)
	gauge("go_gc_heap_live_bytes", "Heap in use at the last collection.", heap[0].Value.Uint64())
	if open, err := os.ReadDir("/dev/fd"); err == nil {
		gauge("process_open_fds", "Open file descriptors.", len(open))
	}
	return text.Bytes()
}
