package main

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"opera/executor/temporal"
	"opera/executor/temporal/devserver"
)

// A rig is a Temporal server with a database on disk, and the means to use it.
type rig struct {
	binary, dir string
	server      *devserver.Server
	key         temporal.Key
	// workersErr says why the current workers did not start.
	workersErr error
}

func startRig(binary string) (r *rig, err error) {
	r = &rig{}
	rand.Read(r.key[:])
	if r.binary, err = filepath.Abs(binary); err != nil {
		return nil, err
	}
	if r.dir, err = os.MkdirTemp("", "opera-bench-"); err != nil {
		return nil, err
	}
	if r.server, err = devserver.Start(r.dir); err != nil {
		return nil, errors.Join(err, os.RemoveAll(r.dir))
	}
	return r, nil
}

func (r *rig) close() {
	r.server.Kill()
	os.RemoveAll(r.dir)
}

func (r *rig) opera(args ...string) *exec.Cmd {
	cmd := exec.Command(r.binary, args...)
	cmd.Env = append(os.Environ(), fmt.Sprintf("OPERA_WORKER_KEY=%x", r.key), "OPERA_TEMPORAL=")
	return cmd
}

// startWorkers returns once they are at work. If one fails, so does deploy.
func (r *rig) startWorkers(count, slots int) (stop func()) {
	var workers []*exec.Cmd
	r.workersErr = nil
	for len(workers) < count && r.workersErr == nil {
		worker := r.opera("worker", "--temporal", r.server.Address, "--workers", strconv.Itoa(slots), "--cache", r.dir)
		if r.workersErr = startAndAwaitLine(worker); r.workersErr == nil {
			workers = append(workers, worker)
		}
	}
	time.Sleep(2 * time.Second) // their Ansible is loading, which is not to be measured
	return func() {
		for _, worker := range workers {
			_ = worker.Process.Signal(syscall.SIGTERM)
			_ = worker.Wait()
		}
	}
}

func startAndAwaitLine(cmd *exec.Cmd) error {
	cmd.Stderr = os.Stderr
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	if !bufio.NewScanner(output).Scan() {
		return fmt.Errorf("a worker did not start: %w", cmd.Wait())
	}
	go func() { _, _ = io.Copy(io.Discard, output) }()
	return nil
}

// A service has independent nodes that each run a script, with one file beside it.
type service struct {
	operations, atOnce int
	script             string
	fileBytes          int
	local              bool
}

const types = `tosca_definitions_version: tosca_simple_yaml_1_3
node_types:
  Step:
    derived_from: tosca.nodes.Root
    interfaces: {Standard: {operations: {create: {implementation: {primary: run.sh, dependencies: [file]}}}}}
topology_template:
  node_templates:
`

func (s service) write(dir string) error {
	template := []byte(types)
	for i := range s.operations {
		template = fmt.Appendf(template, "    step%d: {type: Step}\n", i)
	}
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "service.yaml"), template, 0o600),
		os.WriteFile(filepath.Join(dir, "run.sh"), []byte(s.script), 0o600),
		// Zeros will do, since files are not compressed on the way.
		os.WriteFile(filepath.Join(dir, "file"), make([]byte, s.fileBytes), 0o600),
	)
}

// A cost is the time that a deploy took, and the CPU time of two of its parties.
type cost struct{ wall, coordinator, server time.Duration }

func (r *rig) deploy(s service) (cost, error) {
	dir, err := os.MkdirTemp(r.dir, "service-")
	if err != nil {
		return cost{}, err
	}
	defer os.RemoveAll(dir)
	cmd := r.opera("deploy", "service.yaml", "--workers", strconv.Itoa(s.atOnce))
	if cmd.Dir = dir; !s.local {
		cmd.Args = append(cmd.Args, "--temporal", r.server.Address)
	}
	if err := errors.Join(r.workersErr, s.write(dir)); err != nil {
		return cost{}, err
	}
	before, beforeErr := cpuTime(r.server.PID())
	started := time.Now()
	if output, err := cmd.CombinedOutput(); err != nil {
		return cost{}, fmt.Errorf("%w, after:\n%s", err, output[max(0, len(output)-2000):])
	}
	wall := time.Since(started)
	after, afterErr := cpuTime(r.server.PID())
	return cost{wall, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), after - before}, errors.Join(beforeErr, afterErr)
}

// cpuTime adds up fields 14 and 15 of proc_pid_stat(5), which count hundredths of a second.
func cpuTime(pid int) (time.Duration, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	var user, system time.Duration
	_, err = fmt.Sscan(strings.Join(strings.Fields(string(stat))[13:15], " "), &user, &system)
	return (user + system) * 10 * time.Millisecond, err
}
