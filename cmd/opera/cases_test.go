package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// An expectation is the expect.json beside a case's service.yaml.
type expectation struct {
	// One of Validate and Deploy is "ok" or "error".
	Validate, Deploy string
	Inputs           string         // a file for --inputs
	Mentions         []string       // words that the error must contain
	Then             [][]string     // further commands, which must succeed
	Outputs          map[string]any // the values of the outputs at the end
	Log              []string       // the lines of $CASE_OUT/log at the end
	Why              string         // the rule that the case stands for
}

func TestCases(t *testing.T) {
	t.Parallel()
	cases, err := os.ReadDir("testdata/cases")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		t.Run(c.Name(), func(t *testing.T) {
			t.Parallel()
			runCase(newSandbox(t, filepath.Join("testdata/cases", c.Name())))
		})
	}
}

func runCase(s *sandbox) {
	var want expectation
	s.check(json.Unmarshal([]byte(s.read("expect.json")), &want))
	s.Log(want.Why)
	out := s.TempDir()
	s.env = append(s.env, "CASE_OUT="+out)

	args := []string{"validate", "service.yaml"}
	if want.Deploy != "" {
		args[0] = "deploy"
	}
	if want.Inputs != "" {
		args = append(args, "--inputs", want.Inputs)
	}
	if want.Validate+want.Deploy == "error" {
		checkRefusal(s, args, want.Mentions)
		if left, _ := os.ReadDir(out); want.Log == nil && len(left) > 0 {
			s.Error("an operation ran that must not")
		}
	} else {
		s.must(args...)
	}
	for _, args := range want.Then {
		s.must(args...)
	}
	if want.Outputs != nil {
		checkOutputs(s, want.Outputs)
	}
	log, _ := os.ReadFile(filepath.Join(out, "log"))
	if got := strings.FieldsFunc(string(log), func(r rune) bool { return r == '\n' }); want.Log != nil && !slices.Equal(got, want.Log) {
		s.Errorf("the log is %q, not %q", got, want.Log)
	}
}

func checkRefusal(s *sandbox, args, mentions []string) {
	said, err := s.command("opera", args...).CombinedOutput()
	if exitCode(err) != exitFailed || strings.Contains(string(said), "a fault of its own") {
		s.Fatalf("opera %v ended with %v:\n%s", args, err, said)
	}
	for _, word := range mentions {
		if !strings.Contains(string(said), word) {
			s.Errorf("the error does not mention %q:\n%s", word, said)
		}
	}
}

func checkOutputs(s *sandbox, want map[string]any) {
	var outputs map[string]struct{ Value any }
	s.check(json.Unmarshal([]byte(s.must("outputs", "--format", "json")), &outputs))
	got := map[string]any{}
	for name, output := range outputs {
		got[name] = output.Value
	}
	if !reflect.DeepEqual(got, want) {
		s.Errorf("the outputs are %v, not %v", got, want)
	}
}
