// Package script runs shell and Python scripts and delivers files, on this
// machine or over SSH, without Ansible.
//
// Either way it talks to one POSIX shell (driver.sh), which receives the
// files, runs the script, reports its outputs and removes its folder. Inputs
// travel on that shell's standard input, never in arguments. When standard
// input ends early, the shell kills the script's process group.
package script

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path"
	"strconv"

	"opera/executor"
	"opera/executor/internal/process"
	"opera/executor/internal/ssh"
)

// A Runner runs operations of the kinds Shell, Python and Delivery.
type Runner struct {
	env      process.Env
	watchdog *process.Watchdog
}

// NewRunner returns a Runner whose local scripts inherit env.
func NewRunner(env process.Env, watchdog *process.Watchdog) *Runner {
	return &Runner{env: env, watchdog: watchdog}
}

// Run runs op on the route's host.
func (r *Runner) Run(ctx context.Context, op executor.Operation, contents executor.Contents, route *ssh.Route, watch func(executor.Line)) executor.Result {
	work := func(c *conversation) error { return deliver(c, op, contents, watch) }
	remote := route.Host.Address != executor.LocalAddress
	keep := func(c *conversation) error { return takeBack(c, op) }
	if op.Kind != executor.Delivery {
		launch, err := newLaunch(op, contents, remote)
		if err != nil {
			return executor.Refused(err)
		}
		var parent string
		if !remote {
			if parent, err = r.watchdog.Folder("script-"); err != nil {
				return executor.Refused(err)
			}
			defer r.watchdog.Discard(parent)
			keep = func(c *conversation) error { return keepStates(c, op, parent) }
		}
		work = func(c *conversation) error { return r.runScript(c, parent, launch, op, contents, watch) }
	}
	shell, err := r.shell(ctx, route, remote)
	if err != nil {
		return executor.Refused(err)
	}
	c, err := startConversation(ctx, r.watchdog, shell, watch)
	if err != nil {
		return executor.Refused(err)
	}
	if err = c.greet(); err == nil {
		err = work(c)
	}
	result := c.end(err, remote)
	if result.LoseFolder(keep(c)); result.Failure != nil {
		result.Failure.Task.File = op.Primary
	}
	return result
}

func (r *Runner) shell(ctx context.Context, route *ssh.Route, remote bool) (*exec.Cmd, error) {
	if remote {
		return route.Shell(ctx)
	}
	return r.env.Command("/bin/sh"), nil
}

// runScript runs it in parent, which is empty on a host.
func (r *Runner) runScript(c *conversation, parent string, launch launch, op executor.Operation, contents executor.Contents, watch func(executor.Line)) error {
	if err := c.call(nil, "enter", parent); err != nil {
		return fmt.Errorf("cannot make a temporary folder: %w", err)
	}
	for _, file := range op.Files {
		if err := stage(c, file, op, contents); err != nil {
			return fmt.Errorf("cannot stage %s: %w", file.Path, err)
		}
	}
	for name, text := range launch {
		if err := receive(c, name, []byte(text), ""); err != nil {
			return fmt.Errorf("cannot stage the inputs: %w", err)
		}
	}
	err := sendFolder(c, op, parent == "")
	if err == nil && parent != "" {
		c.unguard, err = r.watchdog.Guard(op.Folder.Path, parent, path.Join(parent, workFolder))
	}
	if err != nil {
		return fmt.Errorf("cannot stage the node's folder: %w", err)
	}
	watch(executor.Line{Kind: executor.TaskLine, Text: op.Primary})
	err = c.run(op.Primary)
	c.read = reads(op.Files, c.unread)
	return err
}

func stage(c *conversation, file executor.File, op executor.Operation, contents executor.Contents) error {
	target := path.Join(workFolder, file.Path)
	if file.Folder {
		return c.call(nil, "receive_folder", "./"+target, mode(file))
	}
	if (file.Path == op.Primary || path.Ext(file.Path) == ".sh") && file.Size <= maxScriptBytes {
		text, err := readScript(file, contents)
		if err != nil {
			return err
		}
		return receive(c, target, text, mode(file))
	}
	return send(c, file, contents, "receive", "./"+target)
}

func receive(c *conversation, name string, data []byte, mode string) error {
	return c.call(bytes.NewReader(data), "receive", "./"+name, strconv.Itoa(len(data)), mode)
}

// send streams a file to the driver's receive or deliver.
func send(c *conversation, file executor.File, contents executor.Contents, function, target string) error {
	source, err := contents.Open(file.Digest)
	if err != nil {
		return err
	}
	defer source.Close()
	body := &exactReader{source, file.Size}
	return c.call(body, function, target, strconv.FormatInt(file.Size, 10), mode(file), path.Base(file.Path))
}

// mode is an argument for chmod, or empty to leave it to the host's umask.
func mode(file executor.File) string {
	if file.Mode == 0 {
		return ""
	}
	return fmt.Sprintf("%o", file.Permissions())
}

// An exactReader fails unless its source has the size that the driver expects:
// with less the driver would wait for ever, and more it would take for commands.
type exactReader struct {
	source io.Reader
	left   int64
}

func (r *exactReader) Read(buffer []byte) (int, error) {
	n, err := r.source.Read(buffer)
	r.left -= int64(n)
	if r.left < 0 || r.left > 0 && err == io.EOF {
		return 0, errChangedSize
	}
	return n, err
}
