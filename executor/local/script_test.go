package local_test

import (
	"strings"
	"testing"

	"opera/executor"
	"opera/executor/contracttest"
	"opera/executor/local"
)

func TestScriptsReturnOutputsHoweverTheyEnd(t *testing.T) {
	t.Parallel()
	e := start(t, local.Options{})
	for name, c := range map[string]struct{ text, failure, printed string }{
		"at the end":               {text: "export OUT=done"},
		"by exit":                  {text: "export OUT=done\nexit 0\nOUT=late"},
		"by exec":                  {text: "set -eu\nexec 3>&1\nOUT=early\n(exec true)\nOUT=done\nfalse || A=b exec sh -c 'echo $A $0' $? >&3", printed: "b 1\n"},
		"after exec in a subshell": {text: "OUT=done\n(OUT=inner; exec true)"},
		"by set -e":                {text: "set -eu\nexport OUT=done\nfalse\nOUT=late", failure: "status 1"},
		"elsewhere":                {text: "cd /\nIFS=U\nset -C\nexport OUT=done"},
		"with its own trap":        {text: "set -e\ntrap 'echo bye $?' EXIT\nexport OUT=done\n(exit 7)", failure: "status 7", printed: "bye 7\n"},
		"with its trap undone":     {text: "trap 'echo bye' INT 0\ntrap - EXIT\nexport OUT=done\nexit"},
		"without arguments":        {text: `export OUT=done; echo "$# $0"`, printed: "0 ./run.sh\n"},
		"saved on Windows":         {text: "\r\nif true; then\r\n  export OUT=done\r\nfi\r\n"},
	} {
		for _, shebang := range []string{"", "#!/bin/sh", "\uFEFF#! /usr/bin/env bash"} {
			t.Run(name+" "+shebang, func(t *testing.T) {
				if shebang != "" && c.text[0] != '\r' {
					shebang += "\n"
				}
				sample := contracttest.NewSample(executor.Shell, "run.sh", shebang+c.text)
				sample.Outputs = []string{"OUT"}
				outcome := sample.Run(t, e).Returned(executor.Values{"OUT": "done"})
				if c.failure == "" {
					outcome.Succeeded()
				} else {
					outcome.Failed(executor.Failed, c.failure)
				}
				if got := outcome.Text(executor.OutputLine); got != c.printed {
					t.Errorf("printed %q, want %q", got, c.printed)
				}
			})
		}
	}
}

func TestPythonScriptsReturnOutputsHoweverTheyEnd(t *testing.T) {
	t.Parallel()
	e := start(t, local.Options{})
	for _, ending := range []string{"os._exit(0)", "os.execlp('true', 'true')", "os.execvpe('true', ['true'], {})"} {
		sample := contracttest.NewSample(executor.Python, "run.py", "import os\nos.environ['OUT'] = 'done'\n"+ending)
		sample.Outputs = []string{"OUT"}
		sample.Run(t, e).Succeeded().Returned(executor.Values{"OUT": "done"})
	}
}

func TestTheShebangChoosesTheInterpreter(t *testing.T) {
	t.Parallel()
	e := start(t, local.Options{})
	sample := contracttest.NewSample(executor.Shell, "run", "#!/usr/bin/env python3\nimport os\nos.environ['OUT'] = 'done'\nraise OSError('full')")
	sample.Outputs = []string{"OUT"}
	sample.Run(t, e).Failed(executor.Failed, "OSError: full").Returned(executor.Values{"OUT": "done"})
	contracttest.NewSample(executor.Shell, "run.sh", "#!/bin/sh -e\nfalse\ntrue").Run(t, e).Failed(executor.Failed, "status 1")
	contracttest.NewSample(executor.Shell, "run.sh", "#!/no/such/shell\n").Run(t, e).Failed(executor.Failed, "/no/such/shell")
}

func TestWhatAScriptCannotTakeIsRefused(t *testing.T) {
	t.Parallel()
	e := start(t, local.Options{})
	for words, inputs := range map[string]executor.Values{
		"NUL": {"a": "\x00"}, "128 KiB": {"a": strings.Repeat("x", 128<<10)}, "rename one": {"a-b": "", "a_b": ""},
	} {
		sample := contracttest.NewSample(executor.Shell, "run.sh", "true")
		sample.Inputs = inputs
		sample.Run(t, e).Failed(executor.Failed, words)
	}
	for _, change := range []int64{-1, 1} {
		sample := contracttest.NewSample(executor.Shell, "run.sh", "true")
		sample.Add("data", "text").Size += change
		sample.Run(t, e).Failed(executor.Failed, "size has changed")
	}
	sample := contracttest.NewSample(executor.Python, "run.py", "import os\nos.environ.update(ID='vm-7', HUGE='x' * 17 * 2**20)")
	sample.Outputs = []string{"ID", "HUGE"}
	sample.Run(t, e).Failed(executor.Failed, "16 MiB").Returned(executor.Values{"ID": "vm-7"})
}
