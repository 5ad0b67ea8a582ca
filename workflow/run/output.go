package run

import (
	"errors"
	"io"
	"slices"

	"opera/executor"
	"opera/internal/value"
	"opera/state"
	"opera/topology"
	"opera/workflow/record"
	"opera/workflow/report"
	"opera/workflow/source/bundle"
)

// maxHeldBytes bounds the output that is held back for one operation.
const maxHeldBytes = 16 << 20

// output is what an operation prints, on its way to the log and the events.
type output struct {
	log *state.LogFile
	// holding says that lines wait in held for the operation's end, since one may
	// show a secret that is known only once it has been returned.
	holding   bool
	held      []executor.Line
	heldBytes int
	// newSecret says that it returned a secret that was not known.
	newSecret bool
}

// mayReturnSecret reports whether an operation returns results, and has a place for a secret among them.
func mayReturnSecret(call *record.Call, stage *bundle.Stage) bool {
	isFit := func(name string, shape topology.Shape) bool {
		isOpen := shape.Kind == "" || shape.Kind == "map" && shape.Fields == nil && (shape.Entry == nil || shape.Entry.Kind != "map")
		return isOpen || shape.HasSecret() || value.SensitiveName(name)
	}
	if slices.ContainsFunc(call.Outputs, func(m topology.Mapping) bool { return value.SensitiveName(m.Name) || isFit(m.To.Name, m.Shape) }) {
		return true
	}
	for name, shape := range call.Spec.Shapes {
		if _, given := call.Spec.Properties[name]; !given && isFit(name, shape) {
			return call.Kind == string(executor.Playbook) && stage.Mentions("set_stats")
		}
	}
	return false
}

// earlyResults are what an operation has returned while it still runs.
type earlyResults struct {
	launch  *launch
	outputs executor.Values
	// machine, in their place, is where it has begun.
	machine string
	taken   chan struct{}
}

// watch takes a line. It runs in the operation's goroutine.
func (l *loop) watch(launched *launch, line executor.Line) {
	switch {
	case line.Kind == executor.SecretLine:
		l.Records.LearnVaulted(line.Text)
	case line.Kind == executor.ResultsLine, line.Kind == executor.MachineLine:
		// The next line waits, since it may show a secret among these.
		early := earlyResults{launched, line.Results, line.Text, make(chan struct{})}
		l.early <- early
		<-early.taken
	case !launched.holding || line.Kind == executor.NoteLine:
		l.show(launched, line)
	default:
		if launched.heldBytes += len(line.Text) + 1; launched.heldBytes <= maxHeldBytes {
			launched.held = append(launched.held, line)
		}
	}
}

func (l *loop) show(launched *launch, line executor.Line) {
	event := launched.event(report.Printed)
	event.Text = l.Records.Secrets.Text(line.Text)
	logged := event.Text
	switch line.Kind {
	case executor.TaskLine:
		event.Kind, logged = report.TaskStarted, "TASK "+logged
	case executor.WarningLine:
		event.Kind, logged = report.Warned, "warning: "+logged
	}
	launched.write(logged)
	l.Emit(event)
}

// release shows the lines that were held back.
func (l *loop) release(launched *launch) {
	for _, line := range launched.held {
		l.show(launched, line)
	}
	if launched.held = nil; launched.heldBytes > maxHeldBytes {
		l.show(launched, executor.Line{Kind: executor.NoteLine, Text: "The rest of its output is left out, since it is past the limit of 16 MiB."})
	}
}

func (o *output) write(line string) {
	if o.log != nil {
		_, _ = io.WriteString(o.log, line+"\n") // a full disk must not stop the operation; the commit reports it
	}
}

// closeLog masks what was stored before a secret in it became known.
func (l *loop) closeLog(launched *launch) {
	if launched.log == nil {
		return
	}
	if launched.log.Close(); !launched.newSecret || launched.holding {
		return
	}
	shown := false
	err := launched.log.Rewrite(func(old string) string {
		masked := l.Records.Secrets.Text(old)
		shown = masked != old
		return masked
	})
	if shown {
		err = errors.Join(err, l.recorder.maskAgain(l.Records.Secrets.Text))
	}
	if err != nil {
		l.Warn("the log of %s may show a secret: %v", launched.about.Name, err)
	}
}
