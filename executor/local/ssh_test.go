package local_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"opera/executor"
	"opera/executor/contracttest"
	"opera/executor/local"
	"opera/executor/sshtest"
)

func bothKinds() []*contracttest.Sample {
	return []*contracttest.Sample{contracttest.NewSample(executor.Shell, "run.sh", "true"), contracttest.Tasks(`- raw: "true"`)}
}

func TestAConnectionServesOnlyTheSameLogin(t *testing.T) {
	t.Parallel()
	e := start(t, local.Options{})
	wrongKey := filepath.Join(t.TempDir(), "key")
	sshtest.NewKey(t, wrongKey)
	for _, sample := range bothKinds() {
		server := sshtest.Start(t, "127.0.0.2")
		sample.Host = server.Host("127.0.0.2")
		sample.KnownHosts = sample.Run(t, e).Succeeded().HostKeys
		sample.KnownHosts = append(sample.KnownHosts, "learnt-meanwhile.example "+strings.TrimSpace(server.HostKey()))
		if sample.Run(t, e).Succeeded(); server.Logins() != 1 {
			t.Errorf("%s: two operations logged in %d times", sample.Kind, server.Logins())
		}
		sample.KnownHosts = nil
		if len(sample.Run(t, e).Succeeded().HostKeys) != 1 || server.Logins() != 2 {
			t.Errorf("%s: another deployment shared the connection", sample.Kind)
		}
		sample.Host.KeyFile = wrongKey
		sample.Run(t, e).Failed(executor.Unreachable, "ssh_key_file")
		server.Stop()
		if !sample.Run(t, e).Failed(executor.Unreachable, "refused").Failure.Untouched {
			t.Errorf("%s: a host that never answered counts as touched", sample.Kind)
		}
	}
}

func TestAJumpHostsKeyIsChecked(t *testing.T) {
	t.Parallel()
	e := start(t, local.Options{})
	for _, sample := range bothKinds() {
		server := sshtest.Start(t, "127.0.0.2", "127.0.0.3")
		sample.Host = server.Host("127.0.0.2")
		sample.Host.JumpHost = fmt.Sprintf("127.0.0.3:%d", server.Port)
		if sample.KnownHosts = sample.Run(t, e).Succeeded().HostKeys; len(sample.KnownHosts) != 2 {
			t.Fatalf("trusted %q", sample.KnownHosts)
		}
		server.ChangeHostKey()
		sample.Run(t, e).Failed(executor.Unreachable, fmt.Sprintf("[127.0.0.3]:%d has changed", server.Port))
	}
}

func TestAnAddedHostsKeyIsChecked(t *testing.T) {
	eachPath(t, func(t *testing.T, options local.Options) {
		server, home := sshtest.Start(t, "127.0.0.2"), t.TempDir()
		e := start(t, options, "HOME="+home)
		sample := contracttest.NewSample(executor.Playbook, "play.yaml", `
- hosts: localhost
  gather_facts: false
  tasks:
    - add_host:
        name: 127.0.0.2
        groups: added
        ansible_port: "{{ port }}"
        ansible_ssh_private_key_file: "{{ key }}"
        ansible_ssh_common_args: -o StrictHostKeyChecking=no
- {hosts: added, gather_facts: false, tasks: [{raw: "true"}]}`)
		sample.Inputs = executor.Values{"port": int64(server.Port), "key": server.KeyFile}
		sample.KnownHosts = sample.Run(t, e).Succeeded().HostKeys
		sample.Inputs["key"] = filepath.Join(t.TempDir(), "key")
		sshtest.NewKey(t, sample.Inputs["key"].(string))
		sample.Run(t, e).Failed(executor.Unreachable, "Permission denied")

		server.ChangeHostKey()
		sample.Inputs["key"] = server.KeyFile
		sample.Run(t, e).Failed(executor.Unreachable, "has changed")
		sample.Run(t, start(t, options, "OPERA_SSH_HOST_KEY_CHECKING=False")).Succeeded()
		if written := filesIn(filepath.Join(home, ".ssh")); written != nil {
			t.Errorf("wrote %q", written)
		}
	})
}

func TestTheUsersSSHSettingsApply(t *testing.T) {
	t.Parallel()
	server, home := sshtest.Start(t, "127.0.0.2"), t.TempDir()
	write(t, filepath.Join(home, ".ssh", "config"), fmt.Sprintf("Host web\nHostName 127.0.0.2\nPort %d\nUser %s\nIdentityFile \"%s\"\n",
		server.Port, server.User, server.KeyFile))
	for address, e := range map[string]executor.Executor{
		"web":       start(t, local.Options{}, "HOME="+home),
		"127.0.0.2": start(t, local.Options{}, server.Environ()...),
	} {
		for _, sample := range bothKinds() {
			sample.Host.Address = address
			if keys := sample.Run(t, e).Succeeded().HostKeys; len(keys) != 1 || len(executor.ForgetHost(keys, sample.Host)) != 0 {
				t.Errorf("%s is trusted as %q", address, keys)
			}
		}
	}
}

func TestSettingsThatAreNoNamesAreRefused(t *testing.T) {
	t.Parallel()
	e := start(t, local.Options{})
	for _, host := range []executor.Host{
		{Address: "-V"}, {Address: "{{ 6 * 7 }}"}, {Address: "a b"}, {Address: ""},
		{Address: "127.0.0.2", User: "-V"}, {Address: "127.0.0.2", User: "$(true)"}, {Address: "127.0.0.2", Port: 70000},
		{Address: "127.0.0.2", JumpHost: "me@-V"}, {Address: "127.0.0.2", JumpHost: "a;true"},
	} {
		for _, sample := range bothKinds() {
			sample.Host = host
			if outcome := sample.Run(t, e).Failed(executor.Failed, "is not a"); !outcome.Failure.Untouched || outcome.Log != nil {
				t.Errorf("%+v was tried", host)
			}
		}
	}
}

func TestADroppedConnectionIsReportedAndThenReopened(t *testing.T) {
	eachPath(t, func(t *testing.T, options local.Options) {
		server, e := sshtest.Start(t, "127.0.0.2"), start(t, options)
		started := filepath.Join(t.TempDir(), "started")
		slow, quick := contracttest.Tasks(`- shell: "echo >>{{ started | quote }}; sleep 20"`), contracttest.Tasks(`- ping: {}`)
		slow.Host, quick.Host, slow.Inputs = server.Host("127.0.0.2"), server.Host("127.0.0.2"), executor.Values{"started": started}
		ended := make(chan contracttest.Outcome)
		go func() { ended <- slow.Run(t, e) }()
		contracttest.Eventually(t, "the task runs", func() bool { return contracttest.Written(started) })
		server.DropConnections()
		outcome := (<-ended).Failed(executor.Unreachable, "")
		if outcome.Failure.Untouched || strings.Contains(outcome.Text(executor.NoteLine), "plain module") {
			t.Errorf("got %+v after\n%s", outcome.Failure, outcome.Text())
		}
		quick.KnownHosts = outcome.HostKeys
		quick.Run(t, e).Succeeded()
		server.DropConnections()
		quick.Run(t, e).Succeeded()
	})
}
