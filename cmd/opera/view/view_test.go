package view

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"opera/internal/diag"
	"opera/workflow"
)

// shown returns all that write sends to a console that is not a terminal.
func shown(t *testing.T, write func(*Console)) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "out"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	console := NewConsole(file, file)
	write(console)
	if err := console.Flush(nil); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(file.Name())
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestPlanGivesReasonsAndHosts(t *testing.T) {
	plan := &workflow.Plan{Unchanged: 4, Changes: []workflow.Change{
		{Name: "app", Action: workflow.Rerun, Reasons: []string{`greeting: "Hello" → "Welcome"`}, Operations: []workflow.PlannedOperation{
			{Operation: "stop", Host: "web_vm"}, {Operation: "configure", Host: "web_vm"}, {Operation: "add_target", Host: "localhost"},
		}},
		{Name: "cache", Action: workflow.Delete},
	}}
	expect(t, shown(t, func(c *Console) { c.Out.Plan(plan) }), `  ~ app    run again  greeting: "Hello" → "Welcome"
                      stop, configure on web_vm; add_target on localhost
  - cache  delete     nothing to run
Plan: 0 to create, 1 to change, 1 to delete. 4 unchanged.
`)
}

func TestFailureNamesTheTaskAndCommandsThatReachTheSameDeployment(t *testing.T) {
	failure := &workflow.Error{Cause: diag.Error{Message: "The deploy failed."}, Report: &workflow.Report{
		NotStarted: []string{"proxy"},
		Failures: []workflow.Failure{{
			Name: "app", Operation: "configure", Host: "127.0.0.3", Seconds: 1.23, Task: "Write", Where: "app.yaml:4", Message: "not found",
		}},
	}}
	expect(t, shown(t, func(c *Console) { c.Err.Error(failure, "Try again.", "-p live") }), `✗ app: configure failed on 127.0.0.3 after 1.2s
  task "Write" (app.yaml:4): not found
  full log: opera logs app -p live
  not started: proxy
The deploy failed.
Try again.
`)
}

func TestAHealthMessageKeepsItsLines(t *testing.T) {
	checked := &workflow.Report{Summary: "Checked.", Drift: []workflow.NodeDrift{
		{Name: "app", Verdict: workflow.Drifted, Reasons: []string{"refused\r\nsee the log", "no answer"}},
		{Name: "db", Verdict: workflow.Unchanged},
	}}
	expect(t, shown(t, func(c *Console) { c.Out.report(checked) }), `  app  drifted    refused
                  see the log
                  no answer
  db   unchanged
Checked.
`)
	expect(t, shown(t, func(c *Console) { c.Out.Health(checked) }), `
  app  unhealthy  refused
                  see the log
                  no answer
  db   healthy
Checked.
`)
}

func TestControlCharactersNeverPass(t *testing.T) {
	const hostile = "a\x1b[2J\r\a\u009b\u202e\x9bz"
	failure := workflow.Failure{Name: hostile, Operation: hostile, Host: hostile, Task: hostile, Where: hostile, Message: hostile}
	plan := &workflow.Plan{ID: "1", Notes: []string{hostile}, Changes: []workflow.Change{{Name: hostile, Reasons: []string{hostile}}}}
	nodes := []workflow.Node{{Name: hostile, State: hostile, Type: hostile, Values: []workflow.Value{{Name: hostile, Got: hostile}}}}
	got := shown(t, func(c *Console) {
		for _, asJSON := range []bool{false, true} {
			progress := NewProgress(c, ProgressOptions{JSON: asJSON, Verbose: true})
			for _, kind := range []workflow.EventKind{
				workflow.Planned, workflow.Warned, workflow.Noted, workflow.OperationStarted, workflow.OperationFinished,
				workflow.OperationFailed, workflow.TaskStarted, workflow.Printed, workflow.NodeFinished,
			} {
				progress.Event(workflow.Event{Kind: kind, Name: hostile, Operation: hostile, Text: hostile, Failure: &failure, Plan: plan})
			}
			progress.End(&workflow.Report{Summary: hostile, Outputs: []workflow.Output{{Name: hostile, Value: hostile}}}, nil)
		}
		c.Err.Error(&workflow.Error{Cause: diag.Error{Message: hostile}, Report: &workflow.Report{Failures: []workflow.Failure{failure}}}, hostile, "")
		c.Out.Status(&workflow.Service{Nodes: nodes}, "")
		c.Out.Nodes(&workflow.Service{Nodes: nodes})
		c.Out.Logs([]workflow.Log{{Name: hostile, Text: hostile}})
	})
	if strings.ContainsAny(got, "\x1b\r\a\u009b\u202e") || bytes.IndexByte([]byte(got), 0x9b) >= 0 || !strings.Contains(got, `a\x1b[2J\r`) {
		t.Errorf("the output is %q", got)
	}
}

func TestOutputsKeepTheirOrderAndText(t *testing.T) {
	outputs := Outputs{{Name: "url", Value: "http://a/?b&c"}, {Name: "count", Description: "How many", Value: 2}}
	for format, want := range map[string]string{
		YAML: "url:\n  description: \"\"\n  value: http://a/?b&c\ncount:\n  description: How many\n  value: 2\n",
		JSON: `{
  "url": {
    "description": "",
    "value": "http://a/?b&c"
  },
  "count": {
    "description": "How many",
    "value": 2
  }
}
`,
	} {
		got, err := Encode(format, outputs)
		if err != nil {
			t.Fatal(err)
		}
		expect(t, string(got), want)
	}
}

func TestAStalledReaderHoldsUpNoWriteAndMissesNothing(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	console := NewConsole(writer, writer)
	var want strings.Builder
	for i := range 100_000 {
		console.Out.Line("line %d", i)
		fmt.Fprintf(&want, "line %d\n", i)
	}
	go func() {
		_ = console.Flush(nil)
		writer.Close()
	}()
	if got, err := io.ReadAll(reader); err != nil || string(got) != want.String() {
		t.Errorf("read %d bytes of %d: %v", len(got), want.Len(), err)
	}
}

func TestPanelStaysSmall(t *testing.T) {
	now := time.Now()
	p := newPanel(now)
	var names []string
	for i := range 10_000 {
		names = append(names, fmt.Sprint("n", i))
	}
	p.apply(workflow.Event{Kind: workflow.Planned, Waiting: names}, now)
	for _, name := range names[:50] {
		p.apply(workflow.Event{Kind: workflow.OperationStarted, Node: name, Name: name, Operation: "create"}, now)
	}
	p.apply(workflow.Event{Kind: workflow.OperationFinished, Node: "n0", Name: "n0", Operation: "create", Seconds: 2}, now)
	expect(t, p.apply(workflow.Event{Kind: workflow.NodeFinished, Node: "n0", Name: "n0"}, now), "create 2.0s")

	rows := p.rows(now.Add(90*time.Second), 5)
	if len(rows) != 5 {
		t.Fatalf("the panel has %d rows", len(rows))
	}
	expect(t, rows[4][0].text+rows[4][1].text, "1m30s  1 done, 49 running, 9950 waiting: n50, n51, n52, n53, n54, n55, n56, n57 and 9942 more")
}

func TestClipCountsColumns(t *testing.T) {
	expect(t, clip("データベース", 6), "デー…")
	expect(t, clip("short", 5), "short")
	expect(t, clip("short", 1), "…")
	expect(t, clip("short", 0), "")
}

func TestWhatIsUndecidedKeptOrLeftOverIsShown(t *testing.T) {
	left := []workflow.LeftOver{{Name: "db@1", Reasons: []string{"its create failed"}, Operations: []workflow.PlannedOperation{{Operation: "delete", Host: "h"}}}}
	expect(t, shown(t, func(c *Console) {
		c.Out.Plan(&workflow.Plan{LeftOver: left, Changes: []workflow.Change{
			{Name: "db", Action: workflow.Undecided, Reasons: []string{"create.sh has changed"}},
			{Name: "app", Action: workflow.Restart, Reasons: []string{"db is replaced"}},
		}})
		c.Out.Status(&workflow.Service{Summary: workflow.Summary{Status: "deployed"}, Nodes: []workflow.Node{
			{Name: "db", State: "started", Host: "h", Type: "Db", Protected: true, Kept: []string{"size: 1 → 2"}},
		}}, "")
	}), `  ? db   choose: rerun, keep or replace  create.sh has changed
  ↻ app  restart                         db is replaced
  ! db@1  left over  its create failed
                     delete on h
  What is left over goes with --allow-delete=db@1 or at undeploy; if it is gone, drop it with opera forget db@1.
Plan: 0 to create, 0 to change, 1 to restart, 0 to delete, 1 undecided. 0 unchanged.
Status:    deployed
Revision:  0

NODE  STATE               HOST  TYPE
db    started, protected  h     Db

  = db  kept despite  size: 1 → 2
`)
}
