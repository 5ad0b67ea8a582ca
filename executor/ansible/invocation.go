package ansible

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/apenella/go-ansible/v2/pkg/execute/exec"

	"opera/executor"
	"opera/executor/internal/process"
	"opera/executor/internal/ssh"
)

// An invocation is one run of ansible-playbook. To go-ansible it is both the
// Executabler and the command that this makes.
type invocation struct {
	exec.Cmder // the methods that go-ansible never calls

	runner          *Runner
	folder, scratch string
	route           *ssh.Route
	watch           func(executor.Line)
	isSelfCheck     bool
	config          configuration
	// facts are those of other hosts. If there are none but it is not nil, the playbook fills it.
	facts hostFacts

	// host is the name of the operation's own, sources are its inventory, and environment gives it its project.
	host        string
	sources     []string
	environment map[string]string
	// root and seed are those of the executor.Project.
	root, seed string

	ctx             context.Context
	args            []string
	events, printed *process.Pipe
	ended           chan struct{}
	status          int
	err             error
}

// A child is a started ansible-playbook.
type child struct {
	group process.Group
	// wait returns the exit status, or killed.
	wait func() int
}

const killed = -1

func (i *invocation) Command(name string, args ...string) exec.Cmder {
	return i.CommandContext(context.Background(), name, args...)
}

func (i *invocation) CommandContext(ctx context.Context, name string, args ...string) exec.Cmder {
	i.ctx, i.args = ctx, []string{name}
	for _, source := range i.sources { // go-ansible takes only one
		i.args = append(i.args, "--inventory="+source)
	}
	i.args = append(i.args, args...)
	return i
}

// StdoutPipe carries the callback's events.
func (i *invocation) StdoutPipe() (_ io.ReadCloser, err error) {
	i.events, err = process.NewPipe()
	return eventStream{i.events}, err
}

// StderrPipe carries all that Ansible prints.
func (i *invocation) StderrPipe() (_ io.ReadCloser, err error) {
	i.printed, err = process.NewPipe()
	return i.printed, err
}

func (i *invocation) Start() error {
	started, err := i.start()
	i.events.Writer.Close()
	i.printed.Writer.Close()
	if err != nil {
		i.err = err
		return err
	}
	i.ended = make(chan struct{})
	go func() {
		i.status = started.supervise(i.ctx)
		i.events.Finish()
		i.printed.Finish()
		close(i.ended)
	}()
	return nil
}

// Wait leaves the exit status in the invocation, since go-ansible panics on any
// error that does not come from os/exec.
func (i *invocation) Wait() error {
	<-i.ended
	return nil
}

func (c child) supervise(ctx context.Context) int {
	defer c.group.Release()
	exited := make(chan int, 1)
	go func() { exited <- c.wait() }()
	select {
	case status := <-exited:
		if status == killed {
			c.group.Stop() // its workers would go on alone
		}
		return status
	case <-ctx.Done():
		c.group.Stop()
		<-exited
		return killed
	}
}

// start takes the warm path if it can, and says which path it took.
func (i *invocation) start() (child, error) {
	setup, err := i.runner.prepared()
	if err != nil {
		return child{}, err
	}
	reason := errors.New("it was asked for")
	if !i.runner.plain {
		var forked child
		if forked, reason = i.fork(setup); reason == nil || i.isSelfCheck || i.ctx.Err() != nil {
			return forked, reason
		}
	}
	i.note("plain Ansible, because " + reason.Error())
	return i.spawn(setup)
}

func (i *invocation) note(text string) {
	i.watch(executor.Line{Kind: executor.NoteLine, Text: text})
}

// spawn takes the plain path.
func (i *invocation) spawn(setup *setup) (child, error) {
	env := setup.env.With("OPERA_ANSIBLE="+setup.settings(i), "ANSIBLE_LOCAL_TEMP="+i.scratch)
	for name, setting := range i.environment {
		env = env.With(name + "=" + setting)
	}
	// The shell that starts it would set PWD to the working folder.
	cmd := env.Command("/usr/bin/env", append([]string{"PWD=" + env.Dir}, i.args...)...)
	cmd.Dir = i.folder
	cmd.Stdout, cmd.Stderr = i.printed.Writer, i.printed.Writer
	cmd.ExtraFiles = []*os.File{i.events.Writer}
	group, err := i.runner.watchdog.Start(cmd)
	return child{group, func() int {
		_ = cmd.Wait() // the status says it all
		return cmd.ProcessState.ExitCode()
	}}, err
}
