package ssh

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"opera/executor"
	"opera/executor/internal/process"
)

// A Route is the SSH set-up of one operation.
type Route struct {
	// Host has its defaults filled in.
	Host executor.Host
	// Folder holds the control sockets, whose names end in ".ssh".
	Folder string

	env      process.Env
	watchdog *process.Watchdog
	id       identity
	trusted  []string
	expiry   *time.Timer

	mu sync.Mutex
	// granted lasts for one lease, since an operation may edit what ssh reads.
	granted map[string]func() (Access, error)
	// latest is the last login that was asked for.
	latest Login
	// earlier holds what other leases were granted, which stands while its connection is open.
	earlier map[string]Access
	// reached holds the names, in lower case, under which the keys of its hosts are filed.
	reached map[string]bool
	// connections are found by their sockets.
	connections map[string]connection
}

func (p *Pool) open(id identity) (*Route, error) {
	folder, err := p.watchdog.SocketFolder()
	if err != nil {
		return nil, err
	}
	return &Route{
		Host: id.host, Folder: folder, env: p.env, watchdog: p.watchdog, id: id, reached: map[string]bool{},
		granted: map[string]func() (Access, error){}, earlier: map[string]Access{}, connections: map[string]connection{},
	}, nil
}

func (r *Route) trustOnly(knownHosts []string) error {
	r.trusted = slices.Clone(knownHosts)
	return writeLines(r.knownHostsFile(), knownHosts)
}

// agreesWith reports whether knownHosts say the same as the Route's own of the hosts that it has reached.
// The keys of other hosts come and go all through a run.
func (r *Route) agreesWith(knownHosts []string) bool {
	relevant := func(lines []string) []string {
		lines = slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
			name, _, _ := strings.Cut(line, " ")
			return !r.reached[strings.ToLower(name)] && !strings.ContainsAny(name, "@|,*?!")
		})
		slices.Sort(lines)
		return slices.Compact(lines)
	}
	return slices.Equal(relevant(r.trusted), relevant(knownHosts))
}

func (r *Route) knownHostsFile() string { return filepath.Join(r.Folder, "known_hosts") }

// Shell prepares a POSIX shell on the host that reads its standard input.
func (r *Route) Shell(ctx context.Context) (*exec.Cmd, error) {
	return r.logIn(ctx, Login{Host: r.Host.Address, User: r.Host.User, Port: r.Host.Port, KeyFile: r.Host.KeyFile}, nil, "exec", "sh")
}

func (r *Route) logIn(ctx context.Context, login Login, options []string, remote ...string) (*exec.Cmd, error) {
	access, err := r.Access(ctx, login)
	if err != nil {
		return nil, err
	}
	return r.command("ssh", slices.Concat(options, access.Options, []string{"-T", "-o", "BatchMode=yes"}, login.destination(), remote)...), nil
}

// command prepares one of OpenSSH's programs. If it is missing, the shell that starts it says so.
func (r *Route) command(name string, args ...string) *exec.Cmd {
	return &exec.Cmd{Path: name, Args: append([]string{name}, args...), Env: r.env.Vars}
}

// output runs a command to its end. If it fails, the error is what it complained of.
func (r *Route) output(ctx context.Context, cmd *exec.Cmd) (string, error) {
	var printed, complaints strings.Builder
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &printed, &complaints, time.Second
	group, err := r.watchdog.Start(cmd)
	if err != nil {
		return "", err
	}
	defer group.Release()
	defer context.AfterFunc(ctx, group.Kill)()
	if _ = cmd.Wait(); !cmd.ProcessState.Success() {
		return "", errors.New(strings.TrimSpace(complaints.String()))
	}
	return printed.String(), nil
}

// learnKeys returns the keys that ssh has added, which the Route trusts from now on.
func (r *Route) learnKeys() []string {
	text, err := os.ReadFile(r.knownHostsFile())
	if err != nil {
		return nil
	}
	seen := make(map[string]bool, len(r.trusted))
	for _, line := range r.trusted {
		seen[strings.TrimSpace(line)] = true
	}
	var learnt []string
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" && !seen[line] {
			seen[line] = true
			learnt = append(learnt, line)
		}
	}
	r.trusted = append(r.trusted, learnt...)
	return learnt
}

func writeLines(path string, lines []string) error {
	return os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600)
}
