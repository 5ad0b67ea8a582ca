package local_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"opera/executor"
	"opera/executor/contracttest"
	"opera/executor/local"
	"opera/executor/sshtest"
)

func mustRun(t *testing.T, args ...string) {
	t.Helper()
	if output, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
		t.Fatalf("%q: %v: %s", args, err, output)
	}
}

// strangersKey returns a public key of another type than a Server's.
func strangersKey(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "key")
	mustRun(t, "ssh-keygen", "-q", "-t", "ecdsa", "-N", "", "-f", path)
	key, err := os.ReadFile(path + ".pub")
	if err != nil {
		t.Fatal(err)
	}
	return string(key)
}

func knownAs(server *sshtest.Server, address, key string) string {
	return fmt.Sprintf("[%s]:%d %s", address, server.Port, strings.TrimSpace(key))
}

func TestKeysThatTheUserPinnedCountFirst(t *testing.T) {
	t.Parallel()
	server, home, wrong := sshtest.Start(t, "127.0.0.2", "127.0.0.3"), t.TempDir(), strangersKey(t)
	pins := filepath.Join(home, "my pins")
	write(t, filepath.Join(home, ".ssh", "config"), fmt.Sprintf("UserKnownHostsFile \"%s\"\n", pins))
	e := start(t, local.Options{}, "HOME="+home)
	for _, sample := range bothKinds() {
		sample.Host = server.Host("127.0.0.2")
		sample.Host.JumpHost = fmt.Sprintf("127.0.0.3:%d", server.Port)
		for _, address := range []string{"127.0.0.2", "127.0.0.3"} {
			write(t, pins, knownAs(server, address, server.HostKey()))
			sample.KnownHosts = []string{knownAs(server, address, wrong)}
			if learnt := sample.Run(t, e).Succeeded().HostKeys; len(learnt) != 1 || strings.Contains(learnt[0], address) {
				t.Errorf("with %s pinned, %q was learnt", address, learnt)
			}

			write(t, pins, knownAs(server, address, wrong))
			mustRun(t, "ssh-keygen", "-H", "-f", pins)
			sample.KnownHosts = []string{knownAs(server, address, server.HostKey())}
			sample.Run(t, e).Failed(executor.Unreachable, fmt.Sprintf("ssh-keygen -f '%s' -R '[%s]:%d'", pins, address, server.Port))
		}
		write(t, pins, "@revoked * "+server.HostKey())
		sample.Run(t, e).Failed(executor.Unreachable, "revoked")
	}
}

func TestAPlaybooksOwnSSHSettingsPinKeys(t *testing.T) {
	t.Parallel()
	server, e := sshtest.Start(t, "127.0.0.2"), start(t, local.Options{})
	for _, c := range []struct{ args, pin, failure string }{
		{"-o UserKnownHostsFile=pins", knownAs(server, "127.0.0.2", strangersKey(t)), "has changed"},
		{"-F ssh.cfg", knownAs(server, "127.0.0.2", server.HostKey()), ""},
		{"-F ssh.cfg", "", "StrictHostKeyChecking=yes"},
		{"-F missing.cfg", "", "missing.cfg"},
	} {
		sample := contracttest.Tasks(`- raw: "true"`)
		sample.Add("pins", c.pin)
		sample.Add("ssh.cfg", "Host 127.*\nUserKnownHostsFile pins\nStrictHostKeyChecking yes\n")
		sample.Host, sample.Inputs = server.Host("127.0.0.2"), executor.Values{"ansible_ssh_common_args": c.args}
		if outcome := sample.Run(t, e); c.failure == "" {
			outcome.Succeeded()
		} else if !outcome.Failed(executor.Unreachable, c.failure).Failure.Untouched {
			t.Errorf("%s: the host counts as touched", c.args)
		}
	}
}

func TestAJumpHostIsReachedThroughTheUsersOpenConnection(t *testing.T) {
	t.Parallel()
	bastion, server, home := sshtest.Start(t, "127.0.0.3"), sshtest.Start(t, "127.0.0.2"), t.TempDir()
	sockets, err := os.MkdirTemp("", "") // a short path
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(sockets)
	config := write(t, filepath.Join(home, ".ssh", "config"), fmt.Sprintf(
		"Host bastion\nHostName 127.0.0.3\nPort %d\nControlMaster auto\nControlPersist 60\nControlPath %s/master\n", bastion.Port, sockets))
	// Only this login has the key, which stands for a one-time code.
	mustRun(t, "ssh", "-F", config, "-i", bastion.KeyFile, "-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null", "bastion", "true")
	e := start(t, local.Options{}, "HOME="+home)
	for _, sample := range bothKinds() {
		sample.Host = server.Host("127.0.0.2")
		sample.Host.JumpHost = "bastion"
		sample.Run(t, e).Succeeded()
	}
	e.Close()
	mustRun(t, "ssh", "-F", config, "-O", "exit", "bastion") // it is still open
}

func TestSynchronizeTakesTheJumpHostAndChecksKeys(t *testing.T) {
	t.Parallel()
	collections, _ := filepath.Abs("../../.tools/collections")
	if _, err := os.Stat(collections); err != nil {
		t.Skip("run `tools/install test` for the collection ansible.posix")
	}
	for _, options := range []local.Options{{}, {PlainAnsible: true}} {
		bastion, server, dir := sshtest.Start(t, "127.0.0.3"), sshtest.Start(t, "127.0.0.2"), t.TempDir()
		home := t.TempDir()
		write(t, filepath.Join(home, ".ssh", "config"), fmt.Sprintf("Host 127.0.0.3\nIdentityFile \"%s\"\n", bastion.KeyFile))
		e := start(t, options, "HOME="+home, "ANSIBLE_COLLECTIONS_PATH="+collections)
		sample := contracttest.Tasks(
			`- ansible.posix.synchronize: {src: note, dest: "{{ dir }}/pushed", rsync_opts: "--exclude=a,--exclude=b"}`,
			`- ansible.posix.synchronize: {src: "{{ dir }}/pushed", dest: "{{ dir }}/pulled", mode: pull, use_ssh_args: true}`)
		sample.Add("files/note", "text")
		sample.Host, sample.Inputs = server.Host("127.0.0.2"), executor.Values{"dir": dir}
		sample.Host.JumpHost = fmt.Sprintf("127.0.0.3:%d", bastion.Port)
		sample.KnownHosts = sample.Run(t, e).Succeeded().HostKeys
		if len(sample.KnownHosts) != 2 || bastion.Logins() != server.Logins() || !contracttest.Written(filepath.Join(dir, "pulled")) {
			t.Errorf("trusted %q after %d logins, of which %d jumped", sample.KnownHosts, server.Logins(), bastion.Logins())
		}
		server.ChangeHostKey()
		sample.Run(t, e).Failed(executor.Failed, "has changed")
	}
}
