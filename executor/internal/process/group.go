package process

import (
	"fmt"
	"os/exec"
	"strconv"
	"syscall"
)

// A Group is a process group that dies with opera until it is released.
type Group struct {
	ID       int
	watchdog *Watchdog
}

// Start starts cmd as the leader of a new POSIX session. The program reports itself
// to the watchdog before it runs, so that no kill falls between the two.
func (w *Watchdog) Start(cmd *exec.Cmd) (Group, error) {
	if err := w.ready(); err != nil {
		return Group{}, err
	}
	cmd.ExtraFiles = append(cmd.ExtraFiles, w.lifeline)
	report := fmt.Sprintf(`(echo + $$ >&%[1]d); exec "$@" %[1]d>&-`, syscall.Stderr+len(cmd.ExtraFiles))
	cmd.Args = append([]string{"sh", "-c", report, "sh", cmd.Path}, cmd.Args[1:]...)
	cmd.Path = "/bin/sh"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return Group{}, err
	}
	return Group{cmd.Process.Pid, w}, nil
}

// Adopt watches a group that another process started.
func (w *Watchdog) Adopt(id int) Group {
	fmt.Fprintln(w.lifeline, "+", id)
	return Group{id, w}
}

// Stop interrupts the group's processes and those that they have started, and
// kills those that do not end at once.
func (g Group) Stop() {
	if g.watchdog.script("stop", strconv.Itoa(g.ID)).Run() != nil {
		g.Kill()
	}
}

// Kill ends the group's processes without notice.
func (g Group) Kill() {
	_ = syscall.Kill(-g.ID, syscall.SIGKILL) // they may be gone already
}

// Release lets what remains of the group, such as a daemon, outlive opera.
func (g Group) Release() {
	fmt.Fprintln(g.watchdog.lifeline, "-", g.ID)
}
