package main

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"opera/daemon"
)

const (
	defaultMaxRuns      = 4
	defaultMaxSourceMiB = 4096
)

type serveFlags struct {
	*daemonFlags
	endpoint     daemon.Endpoint
	maxRuns      int
	maxSourceMiB uint32
	drainTimeout time.Duration
}

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve deployments over HTTP, and run their schedules",
		Long: `Hold many named deployments behind a REST API, and redeploy them on schedules. The
deployment in this folder, if there is one, is served under the name "local".

Every request needs a token. The first start writes one to admin-token in the data
folder. Other commands reach the daemon with --server, --name and OPERA_TOKEN, and a
browser finds a web page at its address.

The first Ctrl-C or SIGTERM lets running runs end, and the second stops them.`,
		Example: `  opera serve
  opera serve --data /var/lib/opera --listen :8443 --tls-cert cert.pem --tls-key key.pem`,
		Args: cobra.NoArgs,
	}
	f := &serveFlags{}
	flags := cmd.Flags()
	flags.StringVar(&f.endpoint.Listen, "listen", "127.0.0.1:8080", "listen on this `ADDRESS`")
	f.daemonFlags = a.addDaemonFlags(cmd)
	flags.StringVarP(&a.instancePath, "instance-path", "p", "", "serve the deployment in `DIR` as \"local\" (default .opera)")
	flags.StringVar(&f.endpoint.CertFile, "tls-cert", "", "serve HTTPS with the PEM certificate in `FILE`")
	flags.StringVar(&f.endpoint.KeyFile, "tls-key", "", "the PEM `FILE` with that certificate's key")
	flags.BoolVar(&f.endpoint.BehindProxy, "behind-proxy", false, "allow plain HTTP beyond loopback, since a proxy provides TLS")
	flags.IntVar(&f.maxRuns, "max-runs", defaultMaxRuns, "run up to `N` deployments at once")
	flags.Uint32Var(&f.maxSourceMiB, "max-source", defaultMaxSourceMiB, "refuse uploads, downloads and checkouts over this many `MIB`")
	flags.DurationVar(&f.drainTimeout, "drain-timeout", time.Minute, "when told to stop, start no more operations after this `DURATION`")
	a.addExecutorFlags(cmd)
	cmd.PreRun = func(*cobra.Command, []string) { a.startJSONLog() }
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return f.serve(cmd.Context()) }
	return cmd
}

func (f *serveFlags) serve(ctx context.Context) error {
	if f.maxRuns < 1 || f.maxSourceMiB < 1 {
		return usageErrorf("--max-runs and --max-source must be at least 1")
	}
	config, err := f.startingConfig()
	if err != nil {
		return err
	}
	config.Endpoint, config.Log, config.DrainTimeout = f.endpoint, f.log, f.drainTimeout
	config.MaxRuns, config.MaxSourceBytes = f.maxRuns, int64(f.maxSourceMiB)<<20
	return f.runDaemon(ctx, config, func(*daemon.Daemon) {})
}

// startingConfig is the config of a daemon that is going to run operations.
func (f *daemonFlags) startingConfig() (daemon.Config, error) {
	// Playbooks and git inherit the environment.
	os.Unsetenv("OPERA_TOKEN")
	if err := f.startExecutor(); err != nil {
		return daemon.Config{}, err
	}
	return f.config()
}

// runDaemon serves until it is interrupted, and calls listening once it has its port.
func (a *app) runDaemon(ctx context.Context, config daemon.Config, listening func(*daemon.Daemon)) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	drain := make(chan struct{})
	a.signals = newSignalWatch()
	defer a.signals.onInterrupt(func() { close(drain) }, stop)()
	d, err := daemon.Open(ctx, config)
	if err != nil {
		return err
	}
	listening(d)
	return d.Serve(ctx, drain)
}

// startJSONLog replaces the diagnostic log by the daemon's, which is on by default.
func (a *app) startJSONLog() {
	level, err := zapcore.ParseLevel(cmp.Or(a.logLevel, os.Getenv("OPERA_LOG"), "info"))
	if err != nil {
		return // It is "off": startLog has refused all else.
	}
	encoding := zap.NewProductionEncoderConfig()
	encoding.EncodeTime = zapcore.RFC3339NanoTimeEncoder
	a.log = zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(encoding), zapcore.AddSync(a.Err), level))
}
