package local_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"opera/executor"
	"opera/executor/contracttest"
	"opera/executor/local"
	"opera/executor/sshtest"
)

func TestCentOSIsTheLastResort(t *testing.T) {
	eachAnsible(t, func(t *testing.T, path string) {
		server, e := sshtest.Start(t, "127.0.0.2", "127.0.0.3"), start(t, local.Options{}, path)
		sampleWith := func(keyword string) *contracttest.Sample {
			sample := contracttest.NewSample(executor.Playbook, "play.yaml", "- hosts: all\n  gather_facts: false\n  "+keyword+
				"\n  tasks: [{set_stats: {data: {user: '{{ ansible_user }}'}}}, {raw: 'true'}]")
			sample.Host = server.Host("127.0.0.2")
			sample.Host.User, sample.Inputs = "", executor.Values{"me": server.User}
			return sample
		}
		me := executor.Values{"user": server.User}
		sampleWith(`remote_user: "{{ ansible_user }}"`).Run(t, e).Failed(executor.Unreachable, "centos@").Returned(executor.Values{"user": "centos"})
		sampleWith(`remote_user: "{{ me }}"`).Run(t, e).Succeeded().Returned(me)

		jumping := sampleWith("remote_user: stranger")
		jumping.Host.JumpHost = fmt.Sprintf("127.0.0.3:%d", server.Port)
		jumping.Run(t, e).Failed(executor.Unreachable, "stranger@127.0.0.3")

		configured := sampleWith("")
		configured.Add("ansible.cfg", "[defaults]\nremote_user = "+server.User)
		configured.Run(t, e).Succeeded().Returned(me)

		inSSHConfig := sampleWith("vars: {ansible_ssh_common_args: -F ssh.cfg}")
		inSSHConfig.Add("ssh.cfg", "User "+server.User)
		inSSHConfig.Run(t, e).Succeeded().Returned(me)

		onCompute := sampleWith("remote_user: nobody")
		onCompute.Host.User = server.User
		onCompute.Run(t, e).Succeeded().Returned(me)
	})
}

func TestTheNextOperationHasTheUsersNewGroups(t *testing.T) {
	t.Parallel()
	server, e := sshtest.Start(t, "127.0.0.2"), start(t, local.Options{})
	groups := write(t, filepath.Join(t.TempDir(), "group"), "")
	server.TakeGroupsFrom(groups)
	const isMember = "id -Gn | grep -qw docker"
	for _, sample := range []*contracttest.Sample{contracttest.NewSample(executor.Shell, "run.sh", isMember), contracttest.Tasks("- shell: " + isMember)} {
		write(t, groups, "docker:x:4242:\n")
		sample.Host = server.Host("127.0.0.2")
		sample.KnownHosts = sample.Run(t, e).Failed(executor.Failed, "status 1").HostKeys
		write(t, groups, "docker:x:4242:"+server.User+"\n")
		sample.Run(t, e).Succeeded()
	}
}

func TestTheNextOperationLogsInAnewOncePAMsSettingsHaveChanged(t *testing.T) {
	t.Parallel()
	server, e := sshtest.Start(t, "127.0.0.2"), start(t, local.Options{})
	sample := contracttest.NewSample(executor.Shell, "run.sh", `echo "A DEFAULT=1" >"$HOME/.pam_environment"`)
	sample.Host = server.Host("127.0.0.2")
	sample.KnownHosts = sample.Run(t, e).Succeeded().HostKeys
	if sample.Run(t, e).Succeeded(); server.Logins() != 2 {
		t.Errorf("logged in %d times", server.Logins())
	}
}

func TestTheNextTaskHasWhatAnIdleBashrcNowSets(t *testing.T) {
	t.Parallel()
	server := sshtest.Start(t, "127.0.0.2")
	write(t, filepath.Join(server.Home, ".bashrc"), "case $- in *i*) ;; *) return ;; esac\n")
	sample := contracttest.Tasks(
		`- {lineinfile: {path: ~/.bashrc, line: export WORD=new, insertbefore: BOF}}`,
		`- {shell: echo $WORD, register: module}`,
		`- {raw: echo $WORD, register: login}`,
		`- set_stats: {data: {same: "{{ module.stdout == login.stdout | trim }}"}}`)
	sample.Host = server.Host("127.0.0.2")
	sample.Run(t, start(t, local.Options{})).Succeeded().Returned(executor.Values{"same": true})
}

func TestTheNextTaskHasWhatTheShellNowSets(t *testing.T) {
	eachAnsible(t, func(t *testing.T, path string) {
		server := sshtest.Start(t, "127.0.0.2")
		write(t, filepath.Join(server.Home, ".bashrc"), `export READ=yes; for f in "$HOME"/parts/*; do [ ! -f "$f" ] || . "$f"; done`)
		if err := os.Mkdir(filepath.Join(server.Home, "parts"), 0o700); err != nil {
			t.Fatal(err)
		}
		sample := contracttest.Tasks(
			`- {shell: echo $READ, register: read}`,
			`- shell: echo export WORD=new >"$HOME/parts/app"`,
			`- {shell: echo $WORD; echo umask 027 >>"$HOME/parts/app", register: word}`,
			`- {shell: umask, register: mask}`,
			`- set_stats: {data: {read: "{{ read.stdout }}", seen: "{{ word.stdout }} {{ mask.stdout }}"}}`)
		sample.Host = server.Host("127.0.0.2")
		outcome := sample.Run(t, start(t, local.Options{}, path)).Succeeded()
		if outcome.Outputs["read"] != "yes" {
			t.Skip("this user's shell does not read .bashrc")
		}
		outcome.Returned(executor.Values{"read": "yes", "seen": "new 0027"})
	})
}
