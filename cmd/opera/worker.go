package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"opera/executor/temporal"
)

func (a *app) workerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker --temporal ADDRESS",
		Short: "Run the operations that another opera sends through Temporal",
		Long: `Run operations for an opera that was started with --temporal. This machine needs
Ansible, and a way to the hosts and to the Temporal server, but none of the service's
files. A Compute chooses its workers with the metadata opera.worker_queue.

OPERA_WORKER_KEY must hold the same 32 bytes, in hex, on both sides. All that goes
through Temporal is encrypted with it, and the worker runs nothing else.

The first Ctrl-C or SIGTERM lets running operations finish, and the second stops them.`,
		Example: `  export OPERA_WORKER_KEY=$(openssl rand -hex 32)
  opera worker --temporal localhost:7233 &
  opera deploy service.yaml --temporal localhost:7233`,
		Args: cobra.NoArgs,
	}
	var options temporal.WorkerOptions
	var cacheMiB uint32
	flags := cmd.Flags()
	flags.StringVar(&options.Queue, "queue", temporal.DefaultQueue, "take the operations of the queue with this `NAME`")
	flags.StringVar(&options.Machine, "machine", "", "count as the machine `NAME` for operations with no host (default: the host's name)")
	flags.IntVarP(&options.Slots, "workers", "w", 10, "run up to `N` operations at once")
	flags.StringVar(&options.CacheDir, "cache", "", "keep the operations' files under `DIR` (default: the user's cache folder)")
	flags.Uint32Var(&cacheMiB, "max-cache", 4096, "keep up to this many `MIB` of them between operations")
	a.addExecutorFlags(cmd)
	flags.Lookup("temporal").Usage = "take operations from the Temporal server at `ADDRESS` (host:port)"
	flags.Lookup("temporal-grace").Hidden = true // the coordinator sets it for each operation
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		connection, err := a.temporal.connection(a.log)
		switch {
		case err != nil:
			return err
		case connection == nil:
			return usageErrorf("name the Temporal server, with --temporal or OPERA_TEMPORAL")
		case options.Slots < 1:
			return usageErrorf("--workers is %d, and must be a positive number", options.Slots)
		}
		usualCache, err := os.UserCacheDir()
		if options.CacheDir = cmp.Or(options.CacheDir, usualCache); options.CacheDir == "" {
			return usageErrorf("name a folder with --cache, since %v", err)
		}
		options.CacheBytes = int64(cacheMiB) << 20
		return a.work(cmd.Context(), *connection, options)
	}
	return cmd
}

func (a *app) work(ctx context.Context, connection temporal.Connection, options temporal.WorkerOptions) error {
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	drain := make(chan struct{})
	a.signals = newSignalWatch()
	defer a.signals.onInterrupt(func() { close(drain) }, interrupt)()

	a.startLocalExecutor()
	options.Executor = a.executor
	options.Report = func(text string) { a.Out.Line("%s %s", time.Now().Format(time.DateTime+" MST"), text) }
	worker, err := temporal.StartWorker(ctx, connection, options)
	if err != nil {
		return err
	}
	defer worker.Close()
	options.Report(fmt.Sprintf("taking operations from the queue %q at %s, up to %d at once", options.Queue, connection, options.Slots))
	select {
	case err := <-worker.Failed():
		return fmt.Errorf("the worker was turned away by Temporal: %w", err)
	case <-drain:
		options.Report("stopping once the running operations have finished; interrupt again to stop them too")
		return nil
	}
}
