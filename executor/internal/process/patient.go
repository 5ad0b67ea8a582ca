package process

import (
	"context"
	"fmt"
	"os/exec"
	"syscall"
	"time"
)

// patience is also in watchdog.sh.
const patience = time.Minute

// RunPatiently runs a program that saves its work when it is interrupted. If ctx ends
// or opera dies, it gets one SIGINT and a minute. It must not write to a pipe from here.
func (w *Watchdog) RunPatiently(ctx context.Context, cmd *exec.Cmd) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	group, err := w.Start(cmd)
	if err != nil {
		return err
	}
	defer group.Release()
	fmt.Fprintln(w.lifeline, "!", group.ID)
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	select {
	case err = <-exited:
		if cmd.ProcessState.ExitCode() < 0 {
			group.Stop() // what it started would go on alone
		}
		return err
	case <-ctx.Done():
	}
	_ = cmd.Process.Signal(syscall.SIGINT) // it may have ended
	select {
	case err = <-exited:
		group.Stop()
	case <-time.After(patience):
		group.Stop()
		err = <-exited
	}
	return err
}
