// Package sshtest starts a real OpenSSH server for a test.
//
// The server accepts the current user, root or not, with a key made for the
// test. Its keys and configuration lie in the test's temporary folder.
package sshtest

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"opera/executor"
)

// A Server is a running sshd. It stops when the test ends.
type Server struct {
	User    string
	KeyFile string
	Port    int
	// Home is the HOME of its logins, and TempDir their TMPDIR.
	Home, TempDir string

	t         testing.TB
	folder    string
	addresses []string
	// wrapper is the command that starts sshd, if any.
	wrapper []string
	cmd     *exec.Cmd
}

// Start listens on one free port of the given loopback addresses, such as 127.0.0.2.
func Start(t testing.TB, addresses ...string) *Server {
	t.Helper()
	current, err := user.Current()
	must(t, err)
	folder := t.TempDir()
	s := &Server{
		User: current.Username, KeyFile: filepath.Join(folder, "key"), Port: freePort(t, addresses[0]),
		Home: filepath.Join(folder, "home"), TempDir: filepath.Join(folder, "tmp"),
		t: t, folder: folder, addresses: addresses,
	}
	must(t, os.Mkdir(s.Home, 0o700))
	must(t, os.Mkdir(s.TempDir, 0o700))
	if os.Geteuid() == 0 {
		_ = os.MkdirAll("/run/sshd", 0o755) // Debian's sshd wants it; others do not
	}
	NewKey(t, s.KeyFile)
	NewKey(t, s.path("host_key"))
	must(t, os.WriteFile(s.path("config"), s.config(), 0o600))
	t.Cleanup(s.Stop)
	s.listen()
	return s
}

// Host returns the settings that reach the server at one of its addresses.
func (s *Server) Host(address string) executor.Host {
	return executor.Host{Address: address, User: s.User, Port: s.Port, KeyFile: s.KeyFile}
}

// Environ returns the variables with which opera reaches the server.
func (s *Server) Environ() []string {
	return []string{
		"OPERA_SSH_USER=" + s.User, "OPERA_SSH_IDENTITY_FILE=" + s.KeyFile, "OPERA_SSH_PORT=" + strconv.Itoa(s.Port),
		"ANSIBLE_SSH_USETTY=" + strconv.FormatBool(HasTerminals()),
	}
}

// HasTerminals reports whether Ansible may ask a Server for a terminal. On
// some systems only root can hand one out.
func HasTerminals() bool { return os.Geteuid() == 0 }

// Logins counts the connections that the server has accepted.
func (s *Server) Logins() int {
	return bytes.Count(s.log(), []byte("Accepted publickey"))
}

// HostKey returns the server's public key.
func (s *Server) HostKey() string {
	key, err := os.ReadFile(s.path("host_key.pub"))
	must(s.t, err)
	return string(key)
}

// TakeGroupsFrom restarts the server with a file as its own /etc/group, or skips the test if that is not allowed.
func (s *Server) TakeGroupsFrom(file string) {
	s.wrapper = []string{"unshare", "--mount", "sh", "-c", `mount --bind "$0" /etc/group && exec "$@"`, file}
	if output, err := exec.Command(s.wrapper[0], append(s.wrapper[1:], "true")...).CombinedOutput(); err != nil {
		s.t.Skipf("needs a mount namespace: %v: %s", err, output)
	}
	s.Stop()
	s.listen()
}

// ChangeHostKey drops all connections and comes back as a rebuilt machine would.
func (s *Server) ChangeHostKey() {
	s.Stop()
	must(s.t, os.Remove(s.path("host_key")))
	NewKey(s.t, s.path("host_key"))
	s.listen()
}

// DropConnections ends the open connections. The server goes on listening.
func (s *Server) DropConnections() {
	children, _ := exec.Command("pgrep", "-P", strconv.Itoa(s.cmd.Process.Pid)).Output() // fails when there are none
	for _, child := range strings.Fields(string(children)) {
		if pid, err := strconv.Atoi(child); err == nil {
			_ = syscall.Kill(-pid, syscall.SIGKILL) // each connection is a process group
		}
	}
}

// Stop ends the server and its connections.
func (s *Server) Stop() {
	if s.cmd != nil {
		s.DropConnections()
		_ = s.cmd.Process.Kill()
		_ = s.cmd.Wait()
		s.cmd = nil
	}
}

// NewKey writes a new private key to path, and the public one beside it.
func NewKey(t testing.TB, path string) {
	t.Helper()
	if output, err := exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path).CombinedOutput(); err != nil {
		t.Fatalf("ssh-keygen: %v: %s", err, output)
	}
}

func (s *Server) config() []byte {
	config := fmt.Appendf(nil, `Port %d
HostKey "%s"
AuthorizedKeysFile "%s.pub"
SetEnv "HOME=%s" "TMPDIR=%s"
PidFile none
StrictModes no
PasswordAuthentication no
KbdInteractiveAuthentication no
MaxStartups 100
Subsystem sftp internal-sftp
`, s.Port, s.path("host_key"), s.KeyFile, s.Home, s.TempDir)
	for _, address := range s.addresses {
		config = fmt.Appendf(config, "ListenAddress %s\n", address)
	}
	return config
}

func (s *Server) listen() {
	s.t.Helper()
	program, err := exec.LookPath("sshd")
	if err != nil {
		program = "/usr/sbin/sshd"
	}
	listening := func() int { return bytes.Count(s.log(), []byte("Server listening")) }
	wanted := listening() + len(s.addresses)
	args := append(slices.Clone(s.wrapper), program, "-D", "-f", s.path("config"), "-E", s.path("log"))
	cmd := exec.Command(args[0], args[1:]...)
	must(s.t, cmd.Start())
	s.cmd = cmd
	for deadline := time.Now().Add(30 * time.Second); listening() < wanted; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("sshd did not start:\n%s", s.log())
		}
	}
}

func (s *Server) path(name string) string { return filepath.Join(s.folder, name) }

func (s *Server) log() []byte {
	text, _ := os.ReadFile(s.path("log")) // empty until sshd has made it
	return text
}

func freePort(t testing.TB, address string) int {
	t.Helper()
	listener, err := net.Listen("tcp", net.JoinHostPort(address, "0"))
	must(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
