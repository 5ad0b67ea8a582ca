package process

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// An Env is the environment that programs inherit.
type Env struct {
	// Vars holds NAME=value pairs.
	Vars []string
	// Dir is the folder that opera was started in.
	Dir string
}

// Lookup returns a variable's value and whether it is set.
func (e Env) Lookup(name string) (string, bool) {
	for _, pair := range slices.Backward(e.Vars) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value, true
		}
	}
	return "", false
}

// Get returns a variable's value, or "".
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// With returns a copy in which the NAME=value pairs are set.
func (e Env) With(pairs ...string) Env {
	e.Vars = slices.Concat(e.Vars, pairs)
	return e
}

// Abs resolves a path as the user's shell would have.
func (e Env) Abs(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(e.Get("HOME"), rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(e.Dir, path)
}

// LookPath finds a program on this environment's PATH.
func (e Env) LookPath(name string) (string, bool) {
	for _, folder := range filepath.SplitList(e.Get("PATH")) {
		if path, err := exec.LookPath(e.Abs(filepath.Join(folder, name))); err == nil {
			return path, true
		}
	}
	return "", false
}

// Command prepares the program at path to run in this environment.
func (e Env) Command(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.Env = e.Vars
	return cmd
}

// OnlyWordsAnd reports whether text holds nothing but ASCII letters, digits,
// underscores and the given punctuation.
func OnlyWordsAnd(text, punctuation string) bool {
	const words = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	return strings.Trim(text, words+punctuation) == ""
}
