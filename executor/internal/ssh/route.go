package ssh

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"opera/executor"
	"opera/executor/internal/process"
)

// defaultUser is xOpera's.
const defaultUser = "centos"

// A Route is the SSH set-up of one operation.
type Route struct {
	// Host has its defaults filled in.
	Host executor.Host
	// Folder is where control sockets go. Their names must end in ".ssh".
	Folder string
	// Options go first on every command line of ssh, scp and sftp.
	Options []string
	// HostOptions follow them when the destination is Host.
	HostOptions []string

	env     process.Env
	program string
	id      identity
	trusted []string
	expiry  *time.Timer
}

func (p *Pool) open(id identity, knownHosts []string) (*Route, error) {
	folder, err := p.watchdog.SocketFolder()
	if err != nil {
		return nil, err
	}
	route := &Route{Host: id.host, Folder: folder, env: p.env, id: id, trusted: slices.Clone(knownHosts)}
	if err := route.configure(); err != nil {
		p.watchdog.Discard(folder)
		return nil, err
	}
	return route, nil
}

func (r *Route) configure() error {
	r.Options = []string{"-F", r.configFile()}
	for _, setting := range append(r.trustSettings(), "ControlMaster=auto", fmt.Sprintf("ControlPersist=%.0f", idleLimit.Seconds())) {
		r.Options = append(r.Options, "-o", setting)
	}
	if err := errors.Join(writeLines(r.knownHostsFile(), r.trusted), r.writeConfig()); err != nil {
		return err
	}
	if r.Host.Address == executor.LocalAddress {
		return nil
	}
	var found bool
	if r.program, found = r.env.LookPath("ssh"); !found {
		return errors.New("ssh is not on the PATH; install OpenSSH's client, for example with `apt install openssh-client`")
	}
	return r.resolveHost()
}

func (r *Route) configFile() string     { return filepath.Join(r.Folder, "config") }
func (r *Route) knownHostsFile() string { return filepath.Join(r.Folder, "known_hosts") }

func (r *Route) trustSettings() []string {
	if !checksHostKeys(r.env) {
		return []string{"UserKnownHostsFile=/dev/null", "StrictHostKeyChecking=no"}
	}
	return []string{
		"UserKnownHostsFile=" + r.knownHostsFile(), "StrictHostKeyChecking=accept-new",
		"HashKnownHosts=no", "UpdateHostKeys=no", "CheckHostIP=no",
	}
}

// writeConfig writes the one thing that ssh hands on to its connection with a
// jump host. The first value of a setting wins, so what comes before the
// user's configuration is a rule, and what follows it a default.
func (r *Route) writeConfig() error {
	lines := append(r.trustSettings(), "ControlPath=none",
		"Include ~/.ssh/config", "Include /etc/ssh/ssh_config",
		"ConnectTimeout=10", "ServerAliveInterval=20", "ServerAliveCountMax=6")
	if r.Host.JumpHost != "" {
		lines = append(lines, "User="+cmp.Or(r.Host.User, defaultUser))
		if r.Host.KeyFile != "" {
			lines = append(lines, `IdentityFile="`+r.Host.KeyFile+`"`,
				"IdentityFile=~/.ssh/id_rsa", "IdentityFile=~/.ssh/id_ecdsa", "IdentityFile=~/.ssh/id_ed25519")
		}
	}
	if r.Host.Address != executor.LocalAddress {
		lines = append(lines, "Host "+r.Host.Address, "User="+defaultUser)
	}
	return writeLines(r.configFile(), lines)
}

// resolveHost asks ssh what the user's configuration says about the host.
func (r *Route) resolveHost() error {
	if r.Host.JumpHost != "" {
		r.HostOptions = []string{"-o", "ProxyJump=" + r.Host.JumpHost}
	}
	output, err := r.command([]string{"-G"}).CombinedOutput()
	if err != nil {
		return fmt.Errorf("ssh refuses its configuration: %s", strings.TrimSpace(string(output)))
	}
	settings := map[string]string{}
	for line := range strings.Lines(string(output)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		settings[name] = value
	}
	r.Host.User = settings["user"]
	// A key is filed under the address that the deployment knows, or it could not be forgotten.
	if alias := r.Host.Address; !strings.EqualFold(settings["hostname"], alias) || settings["hostkeyalias"] != "" {
		if port := settings["port"]; port != "22" {
			alias = "[" + alias + "]:" + port
		}
		r.HostOptions = append(r.HostOptions, "-o", "HostKeyAlias="+alias)
	}
	return nil
}

// Shell prepares a POSIX shell on the host that reads its standard input.
func (r *Route) Shell() *exec.Cmd {
	return r.command([]string{"-o", "ControlPath=" + filepath.Join(r.Folder, "shell.ssh")}, "exec", "sh")
}

func (r *Route) command(options []string, remote ...string) *exec.Cmd {
	args := slices.Concat(options, r.Options, r.HostOptions, []string{"-T", "-o", "BatchMode=yes"})
	if r.Host.User != "" {
		args = append(args, "-l", r.Host.User)
	}
	if r.Host.Port != 0 {
		args = append(args, "-p", strconv.Itoa(r.Host.Port))
	}
	if r.Host.KeyFile != "" {
		args = append(args, "-i", r.Host.KeyFile)
	}
	return r.env.Command(r.program, slices.Concat(args, []string{"--", r.Host.Address}, remote)...)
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
	r.id.knownHosts = digest(r.trusted)
	return learnt
}

func writeLines(path string, lines []string) error {
	return os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600)
}
