package ansible

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestInterpreterOf(t *testing.T) {
	const body = "\nfrom ansible.cli.playbook import main\n"
	for script, want := range map[string][]string{
		"#! /usr/bin/python3 -sP" + body:                               {"/usr/bin/python3", "-sP"},
		"#!/usr/bin/env python" + body:                                 {"/usr/bin/env", "python"},
		"#!/bin/sh\n'''exec' \"/my venv/python\" \"$0\" \"$@\"" + body: {"/my venv/python"},
		"#!/usr/bin/env bash\nexec pyenv exec ansible-playbook":        nil,
		"#!/usr/bin/python3\nprint('a stand-in')":                      nil,
	} {
		program := filepath.Join(t.TempDir(), "ansible-playbook")
		if err := os.WriteFile(program, []byte(script), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := interpreterOf(program); !slices.Equal(got, want) || (err == nil) != (want != nil) {
			t.Errorf("%q: got %q, %v", script, got, err)
		}
	}
}
