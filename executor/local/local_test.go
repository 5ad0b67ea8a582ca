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
		script := contracttest.NewJob(executor.Shell, "run.sh", "export seen=$("+list+")")
		script.Outputs = []string{"seen"}
		playbook := contracttest.Tasks("- shell: "+list, "  register: listed", `- set_stats: {data: {seen: "{{ listed.stdout }}"}}`)
		for _, job := range []*contracttest.Job{script, playbook} {
			job.Run(t, e).Succeeded().Returned(executor.Values{"seen": "ANSIBLE_STDOUT_CALLBACK=minimal OPERA_KEPT=x"})
		}
	})
}

func TestConfigurationIsFoundWhereAnsibleLooks(t *testing.T) {
	home, started := t.TempDir(), t.TempDir()
	t.Chdir(started)
	job := contracttest.Tasks(`- set_stats: {data: {user: "{{ lookup('config', 'DEFAULT_REMOTE_USER') }}"}}`)
	config := func(user string) string { return "[defaults]\nremote_user = " + user }
	expect := func(e executor.Executor, user, note string) {
		t.Helper()
		noted(t, job.Run(t, e).Succeeded().Returned(executor.Values{"user": user}), note)
	}
	e := start(t, local.Options{}, "HOME="+home)
	for _, user := range []string{"home", "edited"} {
		write(t, filepath.Join(home, ".ansible.cfg"), config(user))
		expect(e, user, "warm")
	}
	write(t, filepath.Join(started, "ansible.cfg"), config("started"))
	e = start(t, local.Options{}, "HOME="+home)
	expect(e, "started", "warm")
	job.Add("ansible.cfg", config("staged"))
	expect(e, "staged", "its own ansible.cfg")
	write(t, filepath.Join(started, "named.cfg"), config("named"))
	expect(start(t, local.Options{}, "ANSIBLE_CONFIG=named.cfg"), "named", "warm")
}

func TestWhatTheWarmPathCannotDoIsPlain(t *testing.T) {
	t.Parallel()
	wrappers, future := t.TempDir(), t.TempDir()
	write(t, filepath.Join(wrappers, "ansible-playbook"), "#!/bin/sh\nPATH=${PATH#*:} exec ansible-playbook \"$@\"\n")
	write(t, filepath.Join(future, "sitecustomize.py"), "import ansible.release\nansible.release.__version__ = '2.99.0'\n")
	for variable, reason := range map[string]string{
		"PATH=" + wrappers + ":" + os.Getenv("PATH"): "is a wrapper",
		"PYTHONPATH=" + future:                       "does not know ansible-core 2.99.0",
		"PYTHONPATH=:/nowhere":                       "PYTHONPATH holds a relative path",
		"ANSIBLE_ROLES_PATH=roles":                   "relative path",
	} {
		job := contracttest.Tasks(`- set_stats: {data: {ran: true}}`)
		noted(t, job.Run(t, start(t, local.Options{}, variable)).Succeeded().Returned(executor.Values{"ran": true}), reason)
	}
}

func TestARunawayCommandIsStopped(t *testing.T) {
	eachAnsible(t, func(t *testing.T, path string) {
		contracttest.Tasks(`- shell: yes | head -c 100000000`).Run(t, start(t, local.Options{}, path)).Failed(executor.Failed, "64 MiB")
	})
}

func TestAPanicOverALineStopsOnlyItsOperation(t *testing.T) {
	t.Parallel()
	job := contracttest.NewJob(executor.Shell, "run.sh", "echo boom; sleep 600")
	result := start(t, local.Options{}).Run(t.Context(), job.Operation, job, func(line executor.Line) {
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
	script := contracttest.NewJob(executor.Shell, "run.sh", saved("export word=é"))
	script.Outputs = []string{"word"}
	playbook := contracttest.NewJob(executor.Playbook, "play.yaml", saved("- {hosts: all, gather_facts: false, roles: [web]}"))
	playbook.Add("roles/web/tasks/main.yml", saved(`[{command: iconv -f UTF-16 -t UTF-8 files/data.yaml, register: read},
  {set_stats: {data: {word: "{{ read.stdout }}"}}}]`))
	playbook.Add("files/data.yaml", saved("é"))
	for _, job := range []*contracttest.Job{script, playbook} {
		job.Run(t, e).Succeeded().Returned(executor.Values{"word": "é"})
	}
}
