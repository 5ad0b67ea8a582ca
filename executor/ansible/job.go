package ansible

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/apenella/go-ansible/v2/pkg/execute/exec"

	"opera/executor"
	"opera/executor/internal/process"
	"opera/executor/internal/ssh"
)

// A job is one run of ansible-playbook. To go-ansible it is both the
// Executabler and the command that this makes.
type job struct {
	exec.Cmder // the methods that go-ansible never calls

	runner          *Runner
	folder, scratch string
	primary         string
	link            *ssh.Link
	watch           func(executor.Line)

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

func (j *job) Command(name string, args ...string) exec.Cmder {
	return j.CommandContext(context.Background(), name, args...)
}

func (j *job) CommandContext(ctx context.Context, name string, args ...string) exec.Cmder {
	j.ctx, j.args = ctx, append([]string{name}, args...)
	return j
}

// StdoutPipe carries the callback's events.
func (j *job) StdoutPipe() (_ io.ReadCloser, err error) {
	j.events, err = process.NewPipe()
	return eventStream{j.events}, err
}

// StderrPipe carries all that Ansible prints.
func (j *job) StderrPipe() (_ io.ReadCloser, err error) {
	j.printed, err = process.NewPipe()
	return j.printed, err
}

func (j *job) Start() error {
	started, err := j.start()
	j.events.Writer.Close()
	j.printed.Writer.Close()
	if err != nil {
		j.err = err
		return err
	}
	j.ended = make(chan struct{})
	go func() {
		j.status = started.supervise(j.ctx)
		j.events.Finish()
		j.printed.Finish()
		close(j.ended)
	}()
	return nil
}

// Wait leaves the exit status in the job, since go-ansible panics on any
// error that does not come from os/exec.
func (j *job) Wait() error {
	<-j.ended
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
func (j *job) start() (child, error) {
	setup, err := j.runner.prepared()
	if err != nil {
		return child{}, err
	}
	var config string
	if j.runner.env.Get("ANSIBLE_CONFIG") == "" {
		config = configIn(filepath.Dir(filepath.Join(j.folder, j.primary)), j.folder)
	}
	var reason error
	switch {
	case j.runner.plain:
		reason = errors.New("it was asked for")
	case config != "":
		reason = errors.New("the operation brings its own " + configName)
	default:
		var forked child
		if forked, reason = j.fork(setup); reason == nil || j.ctx.Err() != nil {
			return forked, reason
		}
	}
	j.note("plain Ansible, because " + reason.Error())
	return j.spawn(setup, config)
}

func (j *job) note(text string) {
	j.watch(executor.Line{Kind: executor.NoteLine, Text: text})
}

// spawn takes the plain path.
func (j *job) spawn(setup *setup, config string) (child, error) {
	env := setup.env.With("OPERA_ANSIBLE="+setup.settings(j.link, j.scratch), "ANSIBLE_LOCAL_TEMP="+j.scratch)
	if config != "" {
		env = env.With("ANSIBLE_CONFIG=" + config)
	}
	cmd := env.Command(j.args[0], j.args[1:]...)
	cmd.Dir = j.folder
	cmd.Stdout, cmd.Stderr = j.printed.Writer, j.printed.Writer
	cmd.ExtraFiles = []*os.File{j.events.Writer}
	group, err := j.runner.watchdog.Start(cmd)
	return child{group, func() int {
		_ = cmd.Wait() // the status says it all
		return cmd.ProcessState.ExitCode()
	}}, err
}
