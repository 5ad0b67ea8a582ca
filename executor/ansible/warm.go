package ansible

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"opera/executor/internal/process"
	"opera/internal/ansiblecfg"
)

var errServerGone = errors.New("the warm Ansible has ended")

// A server is the warm Ansible: python/warm_ansible.py.
type server struct {
	program  string
	used     time.Time
	requests *net.UnixConn
	group    process.Group
	exited   chan struct{}
}

// A reply is a line that the server or its fork writes on an invocation's own socket.
type reply struct {
	Refused string `json:"refused"`
	PID     int    `json:"pid"`
	Version string `json:"version"`
	// Untested says that this version must pass the self-check first.
	Untested bool `json:"untested"`
	Status   int  `json:"status"`
}

// fork takes the warm path. An error says why it cannot, and nothing has run.
func (i *invocation) fork(setup *setup) (child, error) {
	for retried := false; ; retried = true {
		warm, err := i.runner.server(i.args[0], i.config)
		if err != nil {
			return child{}, err
		}
		forked, err := i.forkFrom(warm, setup)
		if !errors.Is(err, errServerGone) || i.ctx.Err() != nil {
			return forked, err
		}
		warm.kill()
		if retried {
			return child{}, err
		}
	}
}

func (i *invocation) forkFrom(warm *server, setup *setup) (child, error) {
	conn, theirs, err := socketPair()
	if err != nil {
		return child{}, err
	}
	rights := syscall.UnixRights(int(theirs.Fd()), int(i.printed.Writer.Fd()), int(i.events.Writer.Fd()))
	_, _, err = warm.requests.WriteMsgUnix([]byte{0}, rights, nil)
	defer theirs.Close()
	replies := json.NewDecoder(conn)
	var greeting reply
	if err == nil {
		theirs.Close()
		unwatch := context.AfterFunc(i.ctx, func() { conn.Close() })
		err = replies.Decode(&greeting)
		unwatch()
	}
	if err != nil || greeting.Refused != "" {
		conn.Close()
		if err != nil {
			return child{}, errServerGone
		}
		return child{}, errors.New(greeting.Refused)
	}
	if greeting.Untested && !i.isSelfCheck {
		if err := i.selfCheck(setup, greeting.Version); err != nil {
			conn.Close()
			return child{}, err
		}
	}
	// The fork does nothing until it has the request, by when it is watched.
	group := i.runner.watchdog.Adopt(greeting.PID)
	i.note("warm Ansible " + greeting.Version)
	request := map[string]any{
		"args": i.args, "folder": i.folder, "started_in": setup.env.Dir, "scratch": i.scratch,
		"settings": setup.settings(i), "environment": i.environment, "is_self_check": i.isSelfCheck,
	}
	return child{group, func() int {
		defer conn.Close()
		var last reply
		if json.NewEncoder(conn).Encode(request) != nil || replies.Decode(&last) != nil {
			return killed
		}
		return last.Status
	}}, nil
}

// maxServers bounds the warm Ansibles, of which each ansible.cfg has its own.
const maxServers = 8

// server returns the warm Ansible of an ansible-playbook and a configuration, starting one if none runs.
func (r *Runner) server(program string, config configuration) (*server, error) {
	setup, err := r.prepared()
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	key := configuration{text: config.text}
	if config.path != "" { // an empty one still hides that of the home folder
		key.path = ansiblecfg.Name
	}
	if warm := r.warm[key]; warm != nil {
		select {
		case <-warm.exited:
		default:
			if warm.program == program {
				warm.used = time.Now()
				return warm, nil
			}
		}
		r.retire(key)
	}
	if len(r.warm) >= maxServers {
		r.retire(slices.MinFunc(slices.Collect(maps.Keys(r.warm)), func(a, b configuration) int { return r.warm[a].used.Compare(r.warm[b].used) }))
	}
	warm, err := r.startServer(program, setup, config)
	if err == nil {
		r.warm[key] = warm
	}
	return warm, err
}

// retire lets a server end, and its forks finish.
func (r *Runner) retire(key configuration) {
	r.warm[key].requests.Close()
	delete(r.warm, key)
}

func (r *Runner) startServer(program string, setup *setup, config configuration) (*server, error) {
	interpreter, err := interpreterOf(program)
	if err != nil {
		return nil, err
	}
	requests, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	folder, err := r.watchdog.SocketFolder()
	env := setup.env
	if err == nil && config.path != "" {
		var copied string
		copied, err = config.leaveFor(folder)
		env = env.With("ANSIBLE_CONFIG=" + copied)
	}
	if err != nil {
		requests.Close()
		return nil, err
	}
	cmd := env.Command(interpreter[0], append(interpreter[1:], filepath.Join(setup.python, "warm_ansible.py"), program)...)
	cmd.Dir, cmd.ExtraFiles = folder, []*os.File{theirs}
	s := &server{program: program, used: time.Now(), requests: requests, exited: make(chan struct{})}
	s.group, err = r.watchdog.Start(cmd)
	go s.outlive(cmd, func() { r.watchdog.Discard(folder) })
	if err != nil {
		return nil, err
	}
	return s, nil
}

// outlive frees all that the server held once it has ended.
func (s *server) outlive(cmd *exec.Cmd, discard func()) {
	if cmd.Process != nil {
		_ = cmd.Wait() // the next invocation starts another
		s.group.Release()
	}
	s.requests.Close()
	discard()
	close(s.exited)
}

// kill ends the server and the module agents, which share its process group.
func (s *server) kill() {
	select {
	case <-s.exited:
	default:
		s.group.Kill()
		<-s.exited
	}
}

// interpreterOf returns the command that an ansible-playbook names in its
// first line. A wrapper around the real one could do anything, so it has none.
func interpreterOf(program string) ([]string, error) {
	text, err := os.ReadFile(program)
	if err != nil {
		return nil, err
	}
	if script := string(text); strings.Contains(script, "ansible.cli") {
		// pip and conda start so where a path is too long for the first line, or has a space.
		if rest, found := strings.CutPrefix(script, "#!/bin/sh\n'''exec' "); found {
			path, _, _ := strings.Cut(rest, ` "$0"`)
			return []string{strings.Trim(path, `"'`)}, nil
		}
		if first, _, _ := strings.Cut(script, "\n"); strings.HasPrefix(first, "#!") && strings.Contains(first, "python") {
			return strings.Fields(first[len("#!"):]), nil
		}
	}
	return nil, fmt.Errorf("%s is a wrapper, not Ansible's own script", program)
}

// socketPair returns our end of a new connection, and the end to give away.
func socketPair() (*net.UnixConn, *os.File, error) {
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	ours, theirs := os.NewFile(uintptr(fds[0]), "socket"), os.NewFile(uintptr(fds[1]), "socket")
	defer ours.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	return conn.(*net.UnixConn), theirs, nil
}
