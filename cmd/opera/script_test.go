package main

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain puts this program on the PATH as opera, so that all tests drive a real process.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"opera": main})
}

// TestScripts runs each script with a copy of testdata/shop in the folder shop.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", t.TempDir())
			env.Setenv("LC_ALL", "C.UTF-8")
			return os.CopyFS(filepath.Join(env.WorkDir, "shop"), os.DirFS("testdata/shop"))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "private": private},
	})
}

// exits is the script command "exits CODE PROGRAM ARG...".
func exits(ts *testscript.TestScript, _ bool, args []string) {
	if got := strconv.Itoa(exitCode(ts.Exec(args[1], args[2:]...))); got != args[0] {
		ts.Fatalf("the exit code is %s, not %s", got, args[0])
	}
}

// private is the script command "private FILE", which wants it closed to all but its owner.
func private(ts *testscript.TestScript, _ bool, args []string) {
	info, err := os.Stat(ts.MkAbs(args[0]))
	ts.Check(err)
	if mode := info.Mode() & fs.ModePerm; mode != 0o600 {
		ts.Fatalf("%s has mode %o", args[0], mode)
	}
}

// exitCode is -1 for a process that did not start or was ended by a signal.
func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	if err != nil {
		return -1
	}
	return 0
}

func TestReferenceIsCurrent(t *testing.T) {
	t.Parallel()
	want, err := os.ReadFile("../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	if got := newSandbox(t, "testdata/shop").must("docs", "markdown"); got != string(want) {
		t.Error("docs/cli.md is out of date; run: go run ./cmd/opera docs markdown > docs/cli.md")
	}
}

func TestEveryCommandHasHelpAndAnExample(t *testing.T) {
	for _, group := range (&app{}).commands() {
		for _, cmd := range group.commands {
			if !cmd.Hidden && (cmd.Short == "" || cmd.Long == "" || cmd.Example == "") {
				t.Errorf("%s lacks a short text, a long one or an example", cmd.Name())
			}
		}
	}
}
