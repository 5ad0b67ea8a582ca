package main

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	onlyDB    = "create db plain\n"
	bothParts = onlyDB + "create app plain\n"
)

// A heldDeploy is a deploy of the shop that is in the middle of creating db.
type heldDeploy struct {
	*sandbox
	cmd *exec.Cmd
}

// holdDeploy starts one. Its output goes to the file "said", unless stdout is given.
func holdDeploy(t *testing.T, stdout *os.File) *heldDeploy {
	t.Helper()
	s := newSandbox(t, "testdata/shop")
	s.check(os.WriteFile(s.path("hold-db"), nil, 0o600))
	if stdout == nil {
		var err error
		stdout, err = os.Create(s.path("said"))
		s.check(err)
	}
	cmd := s.command("opera", "deploy", "--verbose", "service.yaml")
	cmd.Stdout, cmd.Stderr = stdout, stdout
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	s.check(cmd.Start())
	s.check(stdout.Close())
	s.await("db's create to begin", func() bool { return exists(s.path("began-db")) })
	return &heldDeploy{s, cmd}
}

// signal reaches the whole process group, as a terminal's signals do.
func (d *heldDeploy) signal(signal syscall.Signal) { d.check(syscall.Kill(-d.cmd.Process.Pid, signal)) }

func (d *heldDeploy) release() { d.check(os.Remove(d.path("hold-db"))) }

func (d *heldDeploy) awaitWords(words string) {
	d.await(words, func() bool { return strings.Contains(d.read("said"), words) })
}

func (d *heldDeploy) endsWith(code int, journal string) {
	d.Helper()
	if got := exitCode(d.cmd.Wait()); got != code || d.read("journal") != journal {
		d.Fatalf("the exit code is %d and the journal %q, not %d and %q\n%s", got, d.read("journal"), code, journal, d.read("said"))
	}
}

func (d *heldDeploy) resumes() {
	d.Helper()
	d.must("deploy", "--resume")
	if journal := d.read("journal"); journal != bothParts {
		d.Errorf("after resuming, the journal is %q", journal)
	}
}

func TestFirstInterruptLetsRunningOperationsFinish(t *testing.T) {
	t.Parallel()
	d := holdDeploy(t, nil)
	d.signal(syscall.SIGINT)
	d.awaitWords("Stopping")
	d.release()
	d.endsWith(exitFailed, onlyDB)
	d.resumes()
}

func TestSecondInterruptStopsThem(t *testing.T) {
	t.Parallel()
	d := holdDeploy(t, nil)
	d.signal(syscall.SIGTERM)
	d.awaitWords("Stopping")
	time.Sleep(2 * echoWindow)
	d.signal(syscall.SIGTERM)
	d.endsWith(exitFailed, "")
	if status := d.must("status"); !strings.Contains(status, "interrupted") {
		t.Errorf("the status is\n%s", status)
	}
	d.release()
	d.resumes()
}

func TestRunOutlivesItsTerminalAndItsReader(t *testing.T) {
	t.Parallel()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	d := holdDeploy(t, writer)
	d.check(reader.Close())
	d.signal(syscall.SIGHUP)
	d.release()
	d.endsWith(exitDone, bothParts)
}

func TestStalledReaderHoldsUpNeitherTheRunNorTheLock(t *testing.T) {
	t.Parallel()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	_ = writer.SetWriteDeadline(time.Now().Add(100 * time.Millisecond))
	_, _ = writer.Write(make([]byte, 4<<20)) // fills the pipe, and then times out
	d := holdDeploy(t, writer)
	d.release()
	d.await("the deploy to end", func() bool { return strings.Contains(d.must("info"), "status: deployed") })
	d.must("deploy", "--wait")
	d.check(reader.Close())
	d.endsWith(exitDone, bothParts)
}

func TestSecondRunIsLockedOutOrWaitsWhileReadersAreAnswered(t *testing.T) {
	t.Parallel()
	d := holdDeploy(t, nil)
	said, err := d.command("opera", "undeploy").CombinedOutput()
	if exitCode(err) != exitLocked || !strings.Contains(string(said), whoAmI()) {
		t.Errorf("a second run ended with %v:\n%s", err, said)
	}
	if status := d.must("status"); !strings.Contains(status, "creating") {
		t.Errorf("the status is\n%s", status)
	}
	d.must("outputs")
	d.must("logs")
	queued := d.command("opera", "deploy", "--wait", "service.yaml")
	d.check(queued.Start())
	d.release()
	d.check(queued.Wait())
	d.endsWith(exitDone, bothParts)
}
