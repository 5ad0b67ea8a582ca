package view

import (
	"cmp"
	"sync"

	"opera/daemon/api"
	"opera/workflow"
)

// Progress shows a run as it goes. Its methods are safe for concurrent use.
type Progress interface {
	Event(workflow.Event)
	// End shows how the run ended. An error's message is left to Stream.Error.
	End(*workflow.Report, error)
}

// ProgressOptions choose among the forms of Progress.
type ProgressOptions struct {
	Command workflow.Command
	// JSON writes each event as a line of JSON.
	JSON bool
	// Verbose adds each task and what it printed.
	Verbose bool
	// Approved is the ID of a plan that the user has just seen.
	Approved string
	// Hint words an error's remedies.
	Hint func(*workflow.Error) string
	// AtCanary says what to do after a run that leaves a rollout waiting.
	AtCanary string
}

// NoProgress shows nothing.
type NoProgress struct{}

// Event implements Progress.
func (NoProgress) Event(workflow.Event) {}

// End implements Progress.
func (NoProgress) End(*workflow.Report, error) {}

// NewProgress returns the form of Progress that suits the options and the console.
func NewProgress(c *Console, options ProgressOptions) Progress {
	if options.JSON {
		return jsonProgress{c.Out, options.Hint}
	}
	lines := &lineProgress{console: c, options: options}
	if c.Out.redrawable() {
		return newLiveProgress(lines)
	}
	return lines
}

// maxBacklog bounds the memory spent on a reader who has stalled. Past it,
// playbook output is left to the stored logs.
const maxBacklog = 64 << 20

func (s *Stream) sheds(e workflow.Event) bool {
	return e.Kind == workflow.Printed && s.spool.backlog() > maxBacklog
}

// jsonProgress writes a line for each event, and a last one of kind "result".
type jsonProgress struct {
	out  *Stream
	hint func(*workflow.Error) string
}

func (p jsonProgress) Event(e workflow.Event) {
	if !p.out.sheds(e) {
		p.line(e)
	}
}

func (p jsonProgress) End(report *workflow.Report, err error) {
	var failure *api.Failure
	if err != nil {
		failure = api.NewFailure(err)
		failure.Hint = p.hint(&failure.Error)
	}
	p.line(struct {
		Kind   string           `json:"kind"`
		Report *workflow.Report `json:"report,omitempty"`
		Error  *api.Failure     `json:"error,omitempty"`
	}{"result", report, failure})
}

func (p jsonProgress) line(v any) {
	data, err := encodeJSON(v, "")
	if err != nil {
		data, _ = encodeJSON(workflow.Event{Kind: workflow.Warned, Text: err.Error()}, "")
	}
	_, _ = p.out.Write(data)
}

// lineProgress writes plain lines, for a log.
type lineProgress struct {
	mu      sync.Mutex
	console *Console
	options ProgressOptions
}

func (p *lineProgress) Event(e workflow.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	out, name := p.console.Out, cmp.Or(e.Name, e.Node)
	switch e.Kind {
	case workflow.Planned:
		if e.Plan != nil && e.Plan.ID != p.options.Approved && !e.Plan.Empty() {
			out.startingPlan(e.Plan, p.options.Command)
		}
	case workflow.Warned:
		p.console.Err.Problems(e.Problems)
		if e.Text != "" {
			p.console.Err.Warning(about(name, e.Text))
		}
	case workflow.Noted:
		out.Text(about(name, e.Text))
	case workflow.OperationStarted:
		out.Line("%s %s: %s%s", cyan("→"), name, e.Operation, on(e.Host))
	case workflow.OperationFinished:
		out.Line("  %s: %s done in %s", name, e.Operation, seconds(e.Seconds))
	case workflow.OperationFailed:
		p.failed(name, e)
	case workflow.NodeFinished:
		out.Line("%s %s: %s", green("✓"), name, p.finalState(e))
	case workflow.TaskStarted, workflow.Printed:
		p.stream(name, e)
	}
}

func (p *lineProgress) failed(name string, e workflow.Event) {
	out := p.console.Out
	switch {
	case e.Failure == nil:
	case e.Text == "":
		out.Line("  %s: %s %s", name, e.Operation, red(failureVerb(e.Failure)))
	default:
		// The report tells only of the last attempt, so an earlier one is told here.
		out.Line("%s %s: %s; %s", yellow("↻"), name, failureHeading(e.Failure), e.Text)
		out.indented("  ", failureCause(e.Failure))
	}
}

func (p *lineProgress) stream(name string, e workflow.Event) {
	out := p.console.Out
	if !p.options.Verbose || out.sheds(e) {
		return
	}
	if e.Kind == workflow.TaskStarted {
		out.Line("  %s %s", faint(name+" |"), bold("TASK "+e.Text))
	} else {
		out.Line("  %s   %s", faint(name+" |"), e.Text)
	}
}

func (p *lineProgress) End(report *workflow.Report, err error) {
	if err != nil {
		return
	}
	p.console.Out.report(report)
	if len(report.Waiting) > 0 {
		p.console.Out.Text(p.options.AtCanary)
	}
}

func about(name, text string) string {
	if name == "" {
		return text
	}
	return name + ": " + text
}

// finalState says where a node's last step has left it.
func (p *lineProgress) finalState(e workflow.Event) string {
	switch command := p.options.Command; {
	case e.Text != "":
		return e.Text
	case command == workflow.Invoke || command == workflow.Notify:
		return "done"
	case e.State == "initial":
		return "deleted"
	}
	return cmp.Or(e.State, "done")
}
