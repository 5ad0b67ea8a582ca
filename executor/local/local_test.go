package local_test

import (
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"opera/executor"
	"opera/executor/contracttest"
	"opera/executor/local"
)

// full says whether to run every combination of path, host and Ansible.
func full() bool { return os.Getenv("OPERA_TEST_FULL") == "1" }

// eachAnsible runs test with the ansible-playbook on the PATH, and with each
// one in the folders of OPERA_TEST_ANSIBLES. It passes the PATH to use.
func eachAnsible(t *testing.T, test func(t *testing.T, path string)) {
	t.Parallel()
	for _, folder := range append([]string{""}, filepath.SplitList(os.Getenv("OPERA_TEST_ANSIBLES"))...) {
		name, path := "PATH", "PATH="+os.Getenv("PATH")
		if folder != "" {
			name, path = filepath.Base(filepath.Dir(folder)), "PATH="+folder+":"+os.Getenv("PATH")
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, path)
		})
	}
}

// eachPath runs test on the warm and the plain path of each Ansible.
func eachPath(t *testing.T, test func(t *testing.T, options local.Options)) {
	eachAnsible(t, func(t *testing.T, path string) {
		for name, plain := range map[string]bool{"warm": false, "plain": true} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, local.Options{PlainAnsible: plain, Environ: []string{path}})
			})
		}
	})
}

// TestMain gives all executors one cache, which is not the user's.
func TestMain(m *testing.M) {
	if os.Getenv(victimVariable) == "" {
		cache, err := os.MkdirTemp("", "")
		if err != nil || os.Setenv("XDG_CACHE_HOME", cache) != nil {
			log.Fatal("cannot make a cache: ", err)
		}
		defer os.RemoveAll(cache)
	}
	m.Run()
}

// start returns an executor with a home of its own, and options.Environ added to the environment.
func start(t *testing.T, options local.Options, variables ...string) *local.Executor {
	options.Environ = append(append(append(os.Environ(), "HOME="+t.TempDir()), options.Environ...), variables...)
	e := local.New(options)
	t.Cleanup(e.Close)
	return e
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func noted(t *testing.T, outcome contracttest.Outcome, words string) {
	t.Helper()
	if notes := outcome.Text(executor.NoteLine); !strings.Contains(notes, words) {
		t.Errorf("the notes are %q, want %q", notes, words)
	}
}

func TestContract(t *testing.T) {
	eachPath(t, func(t *testing.T, options local.Options) { contracttest.Run(t, start(t, options)) })
}

func TestMissingAnsibleSaysHowToGetIt(t *testing.T) {
	t.Parallel()
	e := start(t, local.Options{}, "PATH="+t.TempDir())
	e.Warm()
	if !contracttest.Tasks(`- debug: {}`).Run(t, e).Failed(executor.Failed, "install").Failure.Untouched {
		t.Error("the failure does not say that nothing ran")
	}
}

func TestOperationsGetTheUsersEnvironmentWithoutOperasSecrets(t *testing.T) {
	eachPath(t, func(t *testing.T, options local.Options) {
		e := start(t, options, "OPERA_TOKEN=x", "OPERA_WORKER_KEY=x", "OPERA_AGE_KEY_FILE=x", "OPERA_INPUT_password=x",
			"OPERA_KEPT=x", "ANSIBLE_STDOUT_CALLBACK=minimal", "LC_ALL=POSIX")
		const list = `env | grep -v ^OPERA_TEST | grep -E '^(OPERA|ANSIBLE)' | sort | xargs`
		script := contracttest.NewSample(executor.Shell, "run.sh", "export seen=$("+list+")")
		script.Outputs = []string{"seen"}
		playbook := contracttest.Tasks("- shell: "+list, "  register: listed", `- set_stats: {data: {seen: "{{ listed.stdout }}"}}`)
		for _, sample := range []*contracttest.Sample{script, playbook} {
			sample.Run(t, e).Succeeded().Returned(executor.Values{"seen": "ANSIBLE_STDOUT_CALLBACK=minimal OPERA_KEPT=x"})
		}
	})
}

func TestConfigurationIsFoundWhereAnsibleLooks(t *testing.T) {
	home, started := t.TempDir(), t.TempDir()
	t.Chdir(started)
	sample := contracttest.Tasks(`- set_stats: {data: {user: "{{ lookup('config', 'DEFAULT_REMOTE_USER') }}"}}`,
		`- shell: case $ANSIBLE_CONFIG in */ansible.cfg) echo it would reach an Ansible that a task starts; exit 1; esac`)
	config := func(user string) string { return "[defaults]\nremote_user = " + user }
	expect := func(e executor.Executor, user, note string) {
		t.Helper()
		noted(t, sample.Run(t, e).Succeeded().Returned(executor.Values{"user": user}), note)
	}
	e := start(t, local.Options{}, "HOME="+home)
	for _, user := range []string{"home", "edited"} {
		write(t, filepath.Join(home, ".ansible.cfg"), config(user))
		expect(e, user, "warm")
	}
	write(t, filepath.Join(started, "ansible.cfg"), config("started"))
	e = start(t, local.Options{}, "HOME="+home)
	expect(e, "started", "warm")
	sample.Add("ansible.cfg", config("staged"))
	expect(e, "staged", "warm")
	write(t, filepath.Join(started, "named.cfg"), config("named"))
	expect(start(t, local.Options{}, "ANSIBLE_CONFIG=named.cfg"), "named", "warm")
}

func TestAWorkerQueueIsNotIgnoredInSilence(t *testing.T) {
	t.Parallel()
	sample, e := contracttest.NewSample(executor.Shell, "run.sh", "true"), start(t, local.Options{})
	sample.Host.Queue = "dmz"
	if first, second := sample.Run(t, e).Text(executor.WarningLine), sample.Run(t, e).Text(executor.WarningLine); !strings.Contains(first, "dmz") || second != "" {
		t.Errorf("warned %q, and then %q", first, second)
	}
}

func TestPWDIsWhereOperaWasStarted(t *testing.T) {
	eachPath(t, func(t *testing.T, options local.Options) {
		started, _ := os.Getwd()
		sample := contracttest.NewSample(executor.Playbook, "play.yaml", `- import_playbook: "{{ lookup('env', 'PWD') }}/testdata/pwd.yaml"`)
		sample.Run(t, start(t, options)).Succeeded().Returned(executor.Values{"pwd": started})
	})
}

func TestWhatTheWarmPathCannotDoIsPlain(t *testing.T) {
	t.Parallel()
	wrappers, past := t.TempDir(), t.TempDir()
	write(t, filepath.Join(wrappers, "ansible-playbook"), "#!/bin/sh\nPATH=${PATH#*:} exec ansible-playbook \"$@\"\n")
	write(t, filepath.Join(past, "sitecustomize.py"), "import ansible.release\nansible.release.__version__ = '2.13.0'\n")
	for variable, reason := range map[string]string{
		"PATH=" + wrappers + ":" + os.Getenv("PATH"): "is a wrapper",
		"PYTHONPATH=" + past:                         "ansible-core 2.13.0 is too old",
		"PYTHONPATH=:/nowhere":                       "PYTHONPATH holds a relative path",
		"ANSIBLE_ROLES_PATH=roles":                   "relative path",
	} {
		sample := contracttest.Tasks(`- set_stats: {data: {ran: true}}`)
		noted(t, sample.Run(t, start(t, local.Options{}, variable)).Succeeded().Returned(executor.Values{"ran": true}), reason)
	}
}

func TestANewerAnsibleIsWarmIfItPassesTheSelfCheck(t *testing.T) {
	eachAnsible(t, func(t *testing.T, path string) {
		future := t.TempDir()
		write(t, filepath.Join(future, "sitecustomize.py"), `import os, ansible.release
ansible.release.__version__ = os.environ["VERSION"]
if os.environ["VERSION"] == "3.0.0":  # it no longer does what the warm path's agent expects
    os.setpgid = lambda pid, group, setpgid=os.setpgid: os._exit(1) if "opera_agent.agent" in os.sys.modules else setpgid(pid, group)
`)
		sample := contracttest.Tasks(`- ping: {}`)
		for _, c := range [][2]string{{"2.99.0", "warm Ansible"}, {"3.0.0", "failed the warm path's self-check"}} {
			e := start(t, local.Options{}, path, "PYTHONPATH="+future, "VERSION="+c[0])
			noted(t, sample.Run(t, e).Succeeded(), c[1])
		}
	})
}

func TestARunawayCommandIsStopped(t *testing.T) {
	eachAnsible(t, func(t *testing.T, path string) {
		contracttest.Tasks(`- shell: yes | head -c 100000000`).Run(t, start(t, local.Options{}, path)).Failed(executor.Failed, "64 MiB")
	})
}

func TestAPanicOverALineStopsOnlyItsOperation(t *testing.T) {
	t.Parallel()
	sample := contracttest.NewSample(executor.Shell, "run.sh", "echo boom; sleep 600")
	result := start(t, local.Options{}).Run(t.Context(), sample.Operation, sample, func(line executor.Line) {
		if line.Kind == executor.OutputLine {
			panic(line.Text)
		}
	})
	if result.Failure == nil || !strings.Contains(result.Failure.Message, "boom") {
		t.Errorf("got %+v", result.Failure)
	}
}

func TestFilesSavedAsUTF16RunLikeOthers(t *testing.T) {
	t.Parallel()
	e := start(t, local.Options{})
	saved := func(text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text + "\r\n")
		return encoded
	}
	script := contracttest.NewSample(executor.Shell, "run.sh", saved("export word=é"))
	script.Outputs = []string{"word"}
	playbook := contracttest.NewSample(executor.Playbook, "play.yaml", saved("- {hosts: all, gather_facts: false, roles: [web]}"))
	playbook.Add("roles/web/tasks/main.yml", saved(`[{command: iconv -f UTF-16 -t UTF-8 files/data.yaml, register: read},
  {set_stats: {data: {word: "{{ read.stdout }}"}}}]`))
	playbook.Add("files/data.yaml", saved("é"))
	for _, sample := range []*contracttest.Sample{script, playbook} {
		sample.Run(t, e).Succeeded().Returned(executor.Values{"word": "é"})
	}
}
