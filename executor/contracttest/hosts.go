package contracttest

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"opera/executor"
	"opera/executor/sshtest"
)

const remoteAddress = "127.0.0.2"

// hostTests run once on this machine and once over SSH.
func hostTests() map[string]func(*testing.T, executor.Executor) {
	tests := map[string]func(*testing.T, executor.Executor){"host keys are trusted on first use": hostKeysAreTrustedOnFirstUse}
	for name, test := range map[string]func(*testing.T, executor.Executor, executor.Host){
		"a shell script exports outputs":  shellScriptExportsOutputs,
		"a Python script exports outputs": pythonScriptExportsOutputs,
		"a delivery copies files":         deliveryCopiesFiles,
		"a delivery removes files":        deliveryRemovesFiles,
		"reads are observed":              readsAreObserved,
		"a time-out stops a script":       timeOutStopsAScript,
		"cancelling kills all":            cancellingKillsAll,
		"a daemon survives":               daemonSurvives,
		"runaway output is stopped":       runawayOutputIsStopped,
	} {
		tests[name+" here"] = func(t *testing.T, e executor.Executor) {
			test(t, e, executor.Host{Address: executor.LocalAddress})
		}
		tests[name+" over SSH"] = func(t *testing.T, e executor.Executor) {
			server := sshtest.Start(t, remoteAddress)
			test(t, e, server.Host(remoteAddress))
			Eventually(t, "nothing is left on the host", func() bool {
				left, err := filepath.Glob(filepath.Join(server.TempDir, "*"))
				return err == nil && len(left) == 0
			})
		}
	}
	return tests
}

// commandSamples returns a script and a playbook that run the same shell command in dir.
func commandSamples(host executor.Host, command string, dir func() string) map[string]*Sample {
	samples := map[string]*Sample{}
	for _, sample := range []*Sample{
		NewSample(executor.Shell, "run.sh", `cd "$dir"`+"\n"+command),
		Tasks(`- set_stats: {data: {id: vm-7}}`, `- {name: Work, shell: {cmd: "{{ command }}", chdir: "{{ dir }}"}}`),
	} {
		folder := dir()
		sample.Host, sample.Inputs = host, executor.Values{"dir": folder, "command": command}
		samples[folder] = sample
	}
	return samples
}

func shellScriptExportsOutputs(t *testing.T, e executor.Executor, host executor.Host) {
	const text = "it's $(false) `false` \"two\"\nlines\\\n"
	sample := NewSample(executor.Shell, "run.sh", "#!/bin/sh\n"+
		`export ECHO="$TEXT" JSON="$LIST $NUMBER" READ="$(cat data/note.txt)"`+"\n"+
		`ps axww | grep -q 'hunter[2]-in-a-script' && exit 9`+"\necho working\necho broken >&2\nexit 4\n")
	sample.Add("data/note.txt", "beside")
	sample.Host, sample.Outputs = host, []string{"ECHO", "JSON", "READ", "UNSET"}
	sample.Inputs = executor.Values{
		"TEXT": text, "LIST": []any{"a&b", map[string]any{"k": int64(1)}}, "NUMBER": 1.5, "SECRET": "hunter2-in-a-script",
	}
	outcome := sample.Run(t, e).Failed(executor.Failed, "run.sh exited with status 4: working\nbroken")
	outcome.Returned(executor.Values{"ECHO": text, "JSON": `["a&b",{"k":1}] 1.5`, "READ": "beside"})
	if got := outcome.Text(executor.OutputLine); got != "working\nbroken\n" {
		t.Errorf("the log is %q", got)
	}
}

func pythonScriptExportsOutputs(t *testing.T, e executor.Executor, host executor.Host) {
	sample := NewSample(executor.Python, "run.py", "import os, sys, helper\n"+
		"if __name__ == '__main__':\n    os.environ['out-put'] = helper.WORD + os.environ['in-put']\n    sys.exit(0)\n")
	sample.Add("helper.py", "WORD = 'got '")
	sample.Host, sample.Inputs, sample.Outputs = host, executor.Values{"in-put": "é"}, []string{"out-put"}
	sample.Run(t, e).Succeeded().Returned(executor.Values{"out-put": "got é"})
}

func deliveryCopiesFiles(t *testing.T, e executor.Executor, host executor.Host) {
	dir, binary := t.TempDir(), strings.Repeat("\x00\xff\n'", 1<<20)
	sample := NewSample(executor.Delivery, "not delivered", "")
	sample.Host, sample.Primary = host, ""
	sample.Add("empty", "").DeployPath = dir
	file := sample.Add("app.bin", binary)
	file.DeployPath, file.Mode = filepath.Join(dir, "new $folder", "it's\nhere"), 0o750
	sample.Run(t, e).Succeeded()

	copied, _ := os.ReadFile(file.DeployPath)
	info, err := os.Stat(file.DeployPath)
	if string(copied) != binary || err != nil || info.Mode() != 0o750 {
		t.Errorf("the copy has %d bytes: %v, %v", len(copied), info, err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 2 || entries[0].Name() != "empty" {
		t.Errorf("the folder holds %v", entries)
	}
	file.DeployPath = filepath.Join(dir, "empty", "under a file")
	sample.Run(t, e).Failed(executor.Failed, "cannot copy app.bin")
}

func timeOutStopsAScript(t *testing.T, e executor.Executor, host executor.Host) {
	sample := NewSample(executor.Shell, "run.sh", "sleep 600")
	sample.Host, sample.Timeout = host, time.Second
	sample.Run(t, e).Failed(executor.TimedOut, "1s")
}

func cancellingKillsAll(t *testing.T, e executor.Executor, host executor.Host) {
	const stubborn = `trap '' HUP INT TERM; setsid sh -c 'while [ -d "$PWD" ]; do sleep 0.2; done' & echo $! >pid; wait`
	for dir, sample := range commandSamples(host, stubborn, t.TempDir) {
		pidFile := filepath.Join(dir, "pid")
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan Outcome)
		go func() { ended <- sample.RunContext(ctx, t, e) }()
		Eventually(t, "the command runs", func() bool { return Written(pidFile) })
		cancel()
		outcome := (<-ended).Failed(executor.Interrupted, "")
		if sample.Kind == executor.Playbook && outcome.Returned(executor.Values{"id": "vm-7"}).Failure.Task.Name != "Work" {
			t.Errorf("stopped in %+v", outcome.Failure.Task)
		}
		Eventually(t, "the command has ended", func() bool { return !Alive(t, pidFile) })
	}
}

func daemonSurvives(t *testing.T, e executor.Executor, host executor.Host) {
	const daemon = `nohup sh -c 'echo >up; while [ -e up -a ! -e go ]; do sleep 0.05; done; echo 1; sleep 0.1; echo 2; echo >alive'`
	for dir, sample := range commandSamples(host, daemon+" >/dev/null 2>&1 &\nuntil [ -e up ]; do sleep 0.05; done", t.TempDir) {
		if sample.Kind == executor.Shell { // its daemon may even keep the script's output
			sample = NewSample(executor.Shell, "run.sh", `cd "$dir"; `+daemon+" &")
			sample.Host, sample.Inputs = host, executor.Values{"dir": dir}
		}
		sample.Run(t, e).Succeeded()
		if err := os.WriteFile(filepath.Join(dir, "go"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		Eventually(t, "the daemon answers", func() bool { return Written(filepath.Join(dir, "alive")) })
	}
}

func runawayOutputIsStopped(t *testing.T, e executor.Executor, host executor.Host) {
	command := "yes " + strings.Repeat("y", 10_000) + " | head -c 100000000"
	for _, sample := range []*Sample{NewSample(executor.Shell, "run.sh", command), Tasks("- raw: " + command)} {
		sample.Host = host
		sample.Run(t, e).Failed(executor.Failed, "64 MiB")
	}
}

func hostKeysAreTrustedOnFirstUse(t *testing.T, e executor.Executor) {
	for _, sample := range []*Sample{NewSample(executor.Shell, "run.sh", "true"), Tasks(`- raw: "true"`)} {
		server := sshtest.Start(t, remoteAddress)
		sample.Host = server.Host(remoteAddress)
		sample.KnownHosts = sample.Run(t, e).Succeeded().HostKeys
		if len(sample.KnownHosts) != 1 || len(sample.Run(t, e).Succeeded().HostKeys) != 0 {
			t.Fatalf("trusted %q, or did so twice", sample.KnownHosts)
		}
		server.ChangeHostKey()
		if outcome := sample.Run(t, e).Failed(executor.Unreachable, "has changed"); !outcome.Failure.Untouched || outcome.HostKeys != nil {
			t.Errorf("got %+v and the keys %q", outcome.Failure, outcome.HostKeys)
		}
		sample.KnownHosts = executor.ForgetHost(sample.KnownHosts, sample.Host)
		sample.Run(t, e).Succeeded()
	}
}
