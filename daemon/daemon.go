// Package daemon serves many deployments over HTTP and redeploys them on
// schedules. This package starts and stops the parts, which lie below it:
//
//	api       the resources and errors that travel over HTTP
//	rest      routes, roles and limits
//	web       the web page and its sessions
//	client    the other end of rest, shaped like workflow.Deployment
//	auth      tokens
//	audit     who did what
//	fleet     named deployments, each an ordinary state folder, and their approvals
//	hook      what git servers send after a push
//	source    uploads, CSAR URLs and git checkouts
//	queue     the runs that wait or are running
//	schedule  schedules and their webhooks
//	records   the bbolt file that these share
//
// Nothing here plans or runs an operation: package workflow does, as it does
// for the command line.
package daemon

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"go.uber.org/zap"

	"opera/daemon/api"
	"opera/daemon/auth"
	"opera/daemon/queue"
	"opera/daemon/rest"
	"opera/daemon/schedule"
	"opera/daemon/web"
	"opera/internal/disk"
	"opera/workflow"
)

const (
	headerTimeout  = 10 * time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
	// farewell is how long open requests get once the runs have ended.
	farewell = 2 * time.Second
)

// A Config says how to serve.
type Config struct {
	// Local is the state folder that is served as api.Local. It need not exist.
	Local string
	// Data is the daemon's own folder. The default lies inside Local.
	Data string
	Endpoint
	// MaxRuns is how many deployments may be running at once.
	MaxRuns int
	// MaxSourceBytes bounds an upload, a download and a git checkout.
	MaxSourceBytes int64
	// DrainTimeout is how long runs may go on starting operations once the daemon is told to stop.
	DrainTimeout time.Duration
	Workflow     workflow.Options
	Log          *zap.Logger
	// Personal is nil for a server.
	Personal *Personal
}

// A Daemon holds its data folder and its port.
type Daemon struct {
	config    Config
	lock      *disk.Hold
	listener  net.Listener
	parts     rest.Parts
	scheduler *schedule.Scheduler
	link      *web.Invitation
}

// Open takes the port and the data folder. The caller must go on to Serve.
func Open(ctx context.Context, config Config) (*Daemon, error) {
	listener, err := config.listen()
	if err != nil {
		return nil, err
	}
	d := &Daemon{config: config, listener: listener}
	if err := d.assemble(ctx); err != nil {
		d.lock.Release()
		listener.Close()
		return nil, err
	}
	return d, nil
}

// URL returns where the daemon answers.
func (d *Daemon) URL() string { return d.config.scheme() + "://" + d.listener.Addr().String() }

func (d *Daemon) assemble(ctx context.Context) error {
	stored, err := OpenStored(d.config)
	if err != nil {
		return err
	}
	// A key that cannot be used would otherwise fail each run.
	if _, err := stored.file.Seal(nil); err != nil {
		return err
	}
	if err := stored.file.CreateDir(); err != nil {
		return err
	}
	if d.lock, err = lockFolder(ctx, stored.file.Dir(), d.URL()); err != nil {
		return err
	}
	log := d.config.Log
	runs := queue.New(stored.file, d.config.MaxRuns, stored.fleet.Run, stored.fleet.Deployment, log)
	d.scheduler = schedule.NewScheduler(stored.Schedules, runs.Submit, log)
	d.parts = rest.Parts{Audit: stored.Audit, Tokens: stored.Tokens, Schedules: stored.Schedules, Sources: stored.sources, Fleet: stored.fleet, Queue: runs, Log: log}
	if err := d.migrate(ctx, stored.file); err != nil {
		return err
	}
	if err := cmp.Or(stored.file.DropUnfinished(), stored.sources.Start(), stored.fleet.Start()); err != nil {
		return err
	}
	if err := d.encrypt(ctx, stored.file); err != nil {
		return err
	}
	return d.admitFirstUser()
}

// Serve serves until drain is closed, and then until the running runs have
// ended. Cancelling ctx stops their operations.
func (d *Daemon) Serve(ctx context.Context, drain <-chan struct{}) (err error) {
	defer d.lock.Release()
	defer d.listener.Close()
	log := d.config.Log
	if err := d.parts.Queue.Start(d.ended); err != nil {
		return err
	}
	server, failed := d.startHTTP()
	stopChores := d.startChores(ctx)
	log.Info("serving", zap.String("url", d.URL()), zap.String("admin_token_file", filepath.Join(d.config.data(), auth.AdminFile)))

	select {
	case <-drain:
	case <-ctx.Done():
	case err = <-failed:
	}
	stopChores()
	d.awaitRuns(ctx)
	stopHTTP(server)
	d.scheduler.Wait()
	log.Info("stopped")
	return err
}

func (d *Daemon) ended(run api.Run) {
	if err := d.parts.Audit.AddRun(run); err != nil {
		d.config.Log.Error("the audit trail could not be written", zap.String("run", run.ID), zap.Error(err))
	}
	d.scheduler.Ended(run)
}

func (d *Daemon) startHTTP() (*http.Server, <-chan error) {
	parts := d.parts
	closing, closeStreams := context.WithCancel(context.Background())
	parts.Closing = closing
	server := &http.Server{
		Handler: lingering(web.New(d.webOptions(), rest.New(parts))), ErrorLog: zap.NewStdLog(d.config.Log),
		ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
	}
	server.RegisterOnShutdown(closeStreams)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(d.listener) }()
	return server, failed
}

func stopHTTP(server *http.Server) {
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		server.Close()
	}
}

// awaitRuns lets the running runs end, while reads are still answered.
func (d *Daemon) awaitRuns(ctx context.Context) {
	runs := d.parts.Queue
	idle := runs.Close()
	d.config.Log.Info("draining")
	defer time.AfterFunc(d.config.DrainTimeout, func() { runs.Interrupt(false) }).Stop()
	defer context.AfterFunc(ctx, func() { runs.Interrupt(true) })()
	<-idle
}
