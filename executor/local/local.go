// Package local runs operations from this process: playbooks with Ansible,
// scripts and deliveries with a shell, on this machine or over SSH.
//
// It owns what all kinds of operation share: the working folder, the time
// limit, the bound on the log, the environment and the SSH connections.
package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"opera/executor"
	"opera/executor/ansible"
	"opera/executor/internal/process"
	"opera/executor/internal/ssh"
	"opera/executor/script"
)

// Options configures an Executor. The zero value is the default.
type Options struct {
	// PlainAnsible starts ansible-playbook afresh for every playbook.
	PlainAnsible bool
	// Environ replaces this process's environment, unless it is nil.
	Environ []string
}

// An Executor implements executor.Executor. One can serve many deployments.
type Executor struct {
	env       process.Env
	watchdog  *process.Watchdog
	routes    *ssh.Pool
	playbooks *ansible.Runner
	scripts   *script.Runner
	observer  observer
	// toldQueues holds the worker queues of which the user has been warned.
	toldQueues sync.Map
	// keyFiles holds what writes the file for each private key that was given as text.
	keyFiles sync.Map

	lifetime context.Context
	end      context.CancelFunc
	// busy is held for reading by all work in progress, which Close waits for.
	busy sync.RWMutex
}

// New returns an Executor. It starts nothing until it is used.
func New(options Options) *Executor {
	if options.Environ == nil {
		options.Environ = os.Environ()
	}
	dir, err := os.Getwd()
	if err != nil {
		dir = "/"
	}
	env := process.Env{Vars: slices.DeleteFunc(slices.Clone(options.Environ), isOperaSecret), Dir: dir}
	watchdog := process.NewWatchdog(env)
	e := &Executor{
		env:       env,
		watchdog:  watchdog,
		routes:    ssh.NewPool(env, watchdog),
		playbooks: ansible.NewRunner(env, watchdog, options.PlainAnsible),
		scripts:   script.NewRunner(env, watchdog),
	}
	e.lifetime, e.end = context.WithCancel(context.Background())
	return e
}

func isOperaSecret(pair string) bool {
	return slices.ContainsFunc([]string{"OPERA_TOKEN=", "OPERA_WORKER_KEY=", "OPERA_AGE_KEY", "OPERA_INPUT_"},
		func(prefix string) bool { return strings.HasPrefix(pair, prefix) })
}

// Warm starts Ansible in the background, so that the first playbook need not wait.
func (e *Executor) Warm() {
	go func() {
		e.busy.RLock()
		defer e.busy.RUnlock()
		if e.lifetime.Err() == nil {
			e.playbooks.Warm()
		}
	}()
}

// Close interrupts the running operations, ends every helper process and
// connection, and deletes all temporary files.
func (e *Executor) Close() {
	e.end()
	e.busy.Lock()
	defer e.busy.Unlock()
	e.playbooks.Close()
	e.routes.Close()
	e.watchdog.Close()
}

// Run implements executor.Executor.
func (e *Executor) Run(ctx context.Context, op executor.Operation, contents executor.Contents, watch func(executor.Line)) executor.Result {
	e.busy.RLock()
	defer e.busy.RUnlock()
	if ctx.Err() != nil || e.lifetime.Err() != nil {
		return executor.Result{Failure: &executor.Failure{Cause: executor.Interrupted, Message: "stopped before it began", Untouched: true}}
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(e.lifetime, func() { stop(nil) })()
	if op.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, op.Timeout, errTimedOut)
		defer cancel()
	}
	log := &boundedLog{watch: watch, stop: stop}
	result := e.runRouted(ctx, op, contents, log.add)
	if result.Failure != nil && ctx.Err() != nil {
		describeStop(result.Failure, op, context.Cause(ctx))
	}
	return result
}

var errTimedOut = errors.New("timed out")

func describeStop(failure *executor.Failure, op executor.Operation, cause error) {
	switch {
	case errors.Is(cause, errTimedOut):
		failure.Cause = executor.TimedOut
		failure.Message = fmt.Sprintf("timed out after %s; raise the operation's timeout if it needs longer", op.Timeout)
	case errors.Is(cause, errLogTooLong), errors.Is(cause, errLogFailed):
		failure.Cause, failure.Message = executor.Failed, cause.Error()
	default:
		failure.Cause, failure.Message = executor.Interrupted, "stopped before it finished"
	}
}

// runRouted runs the operation with the SSH set-up for its host.
func (e *Executor) runRouted(ctx context.Context, op executor.Operation, contents executor.Contents, watch func(executor.Line)) executor.Result {
	kind, err := kindOf(op)
	if err != nil {
		return executor.Refused(err)
	}
	if op.Mode == executor.SyntaxCheck {
		op.Host = executor.Host{Address: executor.LocalAddress} // the real one may not exist yet
	}
	if op.Project.Inventory != nil { // which says how to log in
		op.Host = executor.Host{Address: op.Host.Address, Name: op.Host.Name, Queue: op.Host.Queue}
	}
	if queue := op.Host.Queue; queue != "" {
		if _, told := e.toldQueues.LoadOrStore(queue, true); !told {
			watch(executor.Line{Kind: executor.WarningLine, Text: fmt.Sprintf("its host names the worker queue %q, but without --temporal it runs from this machine", queue)})
		}
	}
	done, err := e.provideFolder(&op)
	if err != nil {
		return executor.Refused(err)
	}
	defer done()
	if op.Host.KeyFile, err = e.keyFile(op.Host.KeyFile); err != nil {
		return executor.Refused(err)
	}
	host, discardKey, err := e.withLentKey(op)
	defer discardKey()
	if err != nil {
		return executor.Refused(err)
	}
	route, err := e.routes.Lease(host, op.KnownHosts)
	if err != nil {
		return executor.Refused(err)
	}
	result := kind.run(e, ctx, op, contents, route, watch)
	unreachable := result.Failure != nil && result.Failure.Cause == executor.Unreachable
	if unreachable {
		message, neverAnswered := route.Explain(ctx, result.Failure.Message)
		result.Failure.Message = message
		result.Failure.Untouched = result.Failure.Untouched && neverAnswered
	}
	result.HostKeys = e.routes.Return(route, !unreachable && ctx.Err() == nil)
	return result
}
