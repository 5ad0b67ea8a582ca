package main

import (
	"context"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"opera/cmd/opera/view"
	"opera/executor/local"
	"opera/workflow"
)

// execute carries out the request that a command's flags have made, and asks the
// user whatever it needs answered.
func (a *app) execute(cmd *cobra.Command, f *requestFlags) (*workflow.Report, error) {
	request, err := f.build(cmd)
	if err != nil {
		return nil, err
	}
	d, err := a.openFor(request)
	if err != nil {
		return nil, err
	}
	if undeploy, ok := request.(*workflow.UndeployRequest); ok {
		if err := a.approveUndeploy(cmd.Context(), d, undeploy); err != nil {
			return nil, err
		}
	}
	a.signals = newSignalWatch()
	for {
		progress := view.NewProgress(a.Console, view.ProgressOptions{
			Command: request.Command(), JSON: f.json, Verbose: a.verbose, Approved: workflow.PartOrZero[workflow.Consent](request).Approved,
			Hint: func(failure *workflow.Error) string { return a.wording(cmd, failure).hint() }, AtCanary: a.wording(cmd, nil).atCanary(),
		})
		report, err := a.attempt(cmd.Context(), d, request, progress)
		if err == nil || a.signals.interrupted.Load() {
			return report, err
		}
		if err := a.overcome(workflow.AsError(err), request); err != nil {
			return report, err
		}
	}
}

// openFor returns the deployment, ready to run the operations of a request.
func (a *app) openFor(request workflow.Request) (deployment, error) {
	if a.serverURL() != "" && a.temporal.address != "" {
		return nil, usageErrorf("the server chooses where operations run; give --temporal to `opera serve` instead")
	}
	if a.serverURL() == "" && workflow.Part[workflow.Execution](request) != nil {
		if err := a.startExecutor(); err != nil {
			return nil, err
		}
	}
	return a.open()
}

// openToPlan is openFor without the start of Ansible, since a plan runs only what makes a plan of its own.
func (a *app) openToPlan(request workflow.Request) (deployment, error) {
	switch {
	case a.temporal.address != "":
		return a.openFor(request)
	case a.serverURL() != "":
	case os.Getenv("OPERA_TEMPORAL") != "":
		_ = a.startExecutor() // most plans need no worker, and the others say that they lack one
	default:
		a.executor = local.New(local.Options{})
	}
	return a.open()
}

// perform is execute for a command that has no use for the report.
func (a *app) perform(cmd *cobra.Command, f *requestFlags) error {
	_, err := a.execute(cmd, f)
	return err
}

func (a *app) attempt(ctx context.Context, d deployment, request workflow.Request, progress view.Progress) (*workflow.Report, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	note := func(text string) { progress.Event(workflow.Event{Time: time.Now(), Kind: workflow.Noted, Text: text}) }
	drain := make(chan struct{})
	stop := a.signals.onInterrupt(func() {
		close(drain)
		note("Stopping: running operations may finish, and no more will start. Interrupt again to stop them too.")
	}, func() {
		cancel()
		note("Stopping the running operations.")
	})
	report, err := d.Run(ctx, request, workflow.Controls{Drain: drain, Events: func(e workflow.Event) {
		a.logEvent(e)
		progress.Event(e)
	}})
	stop()
	progress.End(report, err)
	return report, err
}

func (a *app) logEvent(e workflow.Event) {
	if entry := a.log.Check(zap.DebugLevel, string(e.Kind)); entry != nil {
		entry.Write(zap.String("node", e.Node), zap.String("operation", e.Operation), zap.String("host", e.Host), zap.String("text", e.Text))
	}
}

// whoAmI names the user for the history and the lock.
func whoAmI() string {
	name := strconv.Itoa(os.Getuid())
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	host, _ := os.Hostname()
	return fmt.Sprintf("%s@%s", name, host)
}
