// Package workflow does all that can be done to a deployment.
//
// A command is a Request. It becomes a plan (package plan) from what is stored
// (package world) to what the source wants, and the plan's steps are run in the
// order that package schedule allows. For each operation the intent is
// committed, then the executor acts, then the result is committed. Events tell
// of it as it happens, and a Report afterwards.
//
// Nothing here prints or asks: a question comes back as an Error that the same
// Request, with the answer set, gets past. So the CLI, the API and the web page
// all drive the same code.
//
// To follow a deploy, read session.run below, then source.go (parse and build),
// goal.go (what is wanted), change*.go (plan, consent, apply) and execute*.go
// (the loop that runs steps). Most other files are one command each.
package workflow

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"opera/executor"
	"opera/internal/diag"
	"opera/state"
	"opera/topology"
)

// Options are what a deployment needs from the program around it.
type Options struct {
	// Executor is needed only to run operations.
	Executor executor.Executor
	// Builtin holds the built-in node types and their playbooks.
	Builtin fs.FS
	// CompleteBuiltin adds to a new graph what the built-in types know of their
	// nodes, and returns what would stop those from being deployed.
	CompleteBuiltin func(*topology.Graph) diag.List
	// AgeKey encrypts the state at rest.
	AgeKey string

	// committed lets tests check the state after each commit.
	committed func(*state.Store)
}

// A Deployment is one state folder. It is safe for concurrent use, and every
// error of its methods is an *Error.
type Deployment struct {
	dir     string
	store   *state.Store
	options Options
}

// Open returns the deployment kept in dir, which need not exist. It does no I/O.
func Open(dir string, options Options) *Deployment {
	return &Deployment{dir: dir, store: state.Open(dir, state.Options{AgeKey: options.AgeKey}), options: options}
}

// Run carries out a request, holding the deployment's lock.
func (d *Deployment) Run(ctx context.Context, request Request, controls Controls) (*Report, error) {
	flat, err := flatten(request)
	if err != nil {
		return nil, err
	}
	s := d.newSession(ctx, flat, controls)
	defer s.close()
	if err := s.end(s.run()); err != nil {
		return nil, asError(err)
	}
	return s.report, nil
}

func (s *session) run() error {
	if err := s.check(); err != nil {
		return err
	}
	if err := s.lock(); err != nil {
		return err
	}
	if err := s.attach(); err != nil {
		return err
	}
	switch s.request.Command {
	case Deploy, Update, Redeploy, Rollback, Scale:
		return s.change()
	case Undeploy:
		return s.undeploy()
	}
	if s.world.Deployment.Status == "" {
		return nothingDeployed()
	}
	switch s.request.Command {
	case Forget:
		return s.forget()
	case Invoke:
		return s.invoke()
	case Notify:
		return s.notify()
	case Drift:
		return s.drift()
	}
	return refuse(diag.Refused, "there is no command %q", s.request.Command)
}

// Export writes the whole deployment as one archive.
func (d *Deployment) Export(ctx context.Context, w io.Writer) error {
	if err := d.takeOver(ctx); err != nil {
		return asError(err)
	}
	return asError(d.store.Export(w))
}

// Import reads what Export wrote, into a folder where nothing is deployed.
func (d *Deployment) Import(ctx context.Context, r io.Reader) error {
	writer, err := d.store.Lock(ctx, state.Holder{Command: "state import"}, false)
	if err != nil {
		return asError(err)
	}
	defer writer.Close()
	if err = writer.Import(r); errors.Is(err, state.ErrDamaged) {
		return AsError(err).With(diag.OtherState)
	}
	return asError(err)
}
