package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"opera/daemon"
	"opera/workflow"
)

func (a *app) uiCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ui [SERVICE]",
		Short: "See and change this folder's deployment in a web page",
		Long: `Serve a web page for the deployment in this folder, and print a link that signs one
browser in. The page draws the nodes as they change, and shows their values and logs.

With SERVICE, or where nothing is deployed yet, it shows the service first, and can
deploy it. Nothing runs until you confirm a plan. Only this machine can reach the page.

The first Ctrl-C lets a running run end, and the second stops it.`,
		Example: `  opera ui
  opera ui service.yaml --port 8080`,
		Args: cobra.MaximumNArgs(1),
	}
	service := &serviceFlags{}
	port := cmd.Flags().Uint16("port", 0, "listen on this `PORT` of 127.0.0.1 (default any free one)")
	service.addSourceFlags(cmd)
	f := a.addDaemonFlags(cmd)
	cmd.Flags().StringVarP(&a.instancePath, "instance-path", "p", "", "show the deployment in `DIR` (default .opera)")
	a.addExecutorFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := service.setSource(args, false); err != nil {
			return err
		}
		return f.serveUI(cmd.Context(), *port, service.Source)
	}
	return cmd
}

func (f *daemonFlags) serveUI(ctx context.Context, port uint16, service workflow.Source) error {
	config, err := f.startingConfig()
	if err != nil {
		return err
	}
	summary, err := workflow.Open(config.Local, config.Workflow).Summary(ctx)
	if err != nil {
		return err
	}
	if service.Path == "" && summary.Path == "" {
		service.Path = "."
	}
	config.Listen, config.Log, config.DrainTimeout = fmt.Sprintf("127.0.0.1:%d", port), f.log, time.Minute
	config.MaxRuns, config.MaxSourceBytes = defaultMaxRuns, defaultMaxSourceMiB<<20
	config.Personal = &daemon.Personal{User: whoAmI(), Service: service, Environment: inputsOfEnvironment()}
	return f.runDaemon(ctx, config, func(d *daemon.Daemon) {
		f.Err.Line("Open this link, which signs one browser in. Press Ctrl-C when you are done.")
		f.Out.Line("%s", d.SignInURL())
	})
}
