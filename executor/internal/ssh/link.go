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

// A Link is the SSH set-up of one operation.
type Link struct {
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

func (p *Pool) open(id identity, knownHosts []string) (*Link, error) {
	folder, err := p.watchdog.SocketFolder()
	if err != nil {
		return nil, err
	}
	link := &Link{Host: id.host, Folder: folder, env: p.env, id: id, trusted: slices.Clone(knownHosts)}
	if err := link.configure(); err != nil {
		p.watchdog.Discard(folder)
		return nil, err
	}
	return link, nil
}

func (l *Link) configure() error {
	l.Options = []string{"-F", l.configFile()}
	for _, setting := range append(l.trustSettings(), "ControlMaster=auto", fmt.Sprintf("ControlPersist=%.0f", idleLimit.Seconds())) {
		l.Options = append(l.Options, "-o", setting)
	}
	if err := errors.Join(writeLines(l.knownHostsFile(), l.trusted), l.writeConfig()); err != nil {
		return err
	}
	if l.Host.Address == executor.LocalAddress {
		return nil
	}
	var found bool
	if l.program, found = l.env.LookPath("ssh"); !found {
		return errors.New("ssh is not on the PATH; install OpenSSH's client, for example with `apt install openssh-client`")
	}
	return l.resolveHost()
}

func (l *Link) configFile() string     { return filepath.Join(l.Folder, "config") }
func (l *Link) knownHostsFile() string { return filepath.Join(l.Folder, "known_hosts") }

func (l *Link) trustSettings() []string {
	if !checksHostKeys(l.env) {
		return []string{"UserKnownHostsFile=/dev/null", "StrictHostKeyChecking=no"}
	}
	return []string{
		"UserKnownHostsFile=" + l.knownHostsFile(), "StrictHostKeyChecking=accept-new",
		"HashKnownHosts=no", "UpdateHostKeys=no", "CheckHostIP=no",
	}
}

// writeConfig writes the one thing that ssh hands on to its connection with a
// jump host. The first value of a setting wins, so what comes before the
// user's configuration is a rule, and what follows it a default.
func (l *Link) writeConfig() error {
	lines := append(l.trustSettings(), "ControlPath=none",
		"Include ~/.ssh/config", "Include /etc/ssh/ssh_config",
		"ConnectTimeout=10", "ServerAliveInterval=20", "ServerAliveCountMax=6")
	if l.Host.JumpHost != "" {
		lines = append(lines, "User="+cmp.Or(l.Host.User, defaultUser))
		if l.Host.KeyFile != "" {
			lines = append(lines, `IdentityFile="`+l.Host.KeyFile+`"`,
				"IdentityFile=~/.ssh/id_rsa", "IdentityFile=~/.ssh/id_ecdsa", "IdentityFile=~/.ssh/id_ed25519")
		}
	}
	if l.Host.Address != executor.LocalAddress {
		lines = append(lines, "Host "+l.Host.Address, "User="+defaultUser)
	}
	return writeLines(l.configFile(), lines)
}

// resolveHost asks ssh what the user's configuration says about the host.
func (l *Link) resolveHost() error {
	if l.Host.JumpHost != "" {
		l.HostOptions = []string{"-o", "ProxyJump=" + l.Host.JumpHost}
	}
	output, err := l.command([]string{"-G"}).CombinedOutput()
	if err != nil {
		return fmt.Errorf("ssh refuses its configuration: %s", strings.TrimSpace(string(output)))
	}
	settings := map[string]string{}
	for line := range strings.Lines(string(output)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		settings[name] = value
	}
	l.Host.User = settings["user"]
	// A key is filed under the address that the deployment knows, or it could not be forgotten.
	if alias := l.Host.Address; !strings.EqualFold(settings["hostname"], alias) || settings["hostkeyalias"] != "" {
		if port := settings["port"]; port != "22" {
			alias = "[" + alias + "]:" + port
		}
		l.HostOptions = append(l.HostOptions, "-o", "HostKeyAlias="+alias)
	}
	return nil
}

// Shell prepares a POSIX shell on the host that reads its standard input.
func (l *Link) Shell() *exec.Cmd {
	return l.command([]string{"-o", "ControlPath=" + filepath.Join(l.Folder, "shell.ssh")}, "exec", "sh")
}

func (l *Link) command(options []string, remote ...string) *exec.Cmd {
	args := slices.Concat(options, l.Options, l.HostOptions, []string{"-T", "-o", "BatchMode=yes"})
	if l.Host.User != "" {
		args = append(args, "-l", l.Host.User)
	}
	if l.Host.Port != 0 {
		args = append(args, "-p", strconv.Itoa(l.Host.Port))
	}
	if l.Host.KeyFile != "" {
		args = append(args, "-i", l.Host.KeyFile)
	}
	return l.env.Command(l.program, slices.Concat(args, []string{"--", l.Host.Address}, remote)...)
}

// learnKeys returns the keys that ssh has added, which the Link trusts from now on.
func (l *Link) learnKeys() []string {
	text, err := os.ReadFile(l.knownHostsFile())
	if err != nil {
		return nil
	}
	seen := make(map[string]bool, len(l.trusted))
	for _, line := range l.trusted {
		seen[strings.TrimSpace(line)] = true
	}
	var learnt []string
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" && !seen[line] {
			seen[line] = true
			learnt = append(learnt, line)
		}
	}
	l.trusted = append(l.trusted, learnt...)
	l.id.knownHosts = digest(l.trusted)
	return learnt
}

func writeLines(path string, lines []string) error {
	return os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600)
}
