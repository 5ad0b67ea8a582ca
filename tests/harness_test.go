package tests

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// binary is the path of the opera that TestMain built.
var binary string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "opera-binary-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "opera")
	if output, err := exec.Command("go", "build", "-o", binary, "../cmd/opera").CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build opera: %w\n%s", err, output)
	}
	m.Run()
	return nil
}

// A workspace is where one test runs opera.
type workspace struct {
	t *testing.T
	// dir is the working folder, and home is HOME.
	dir, home string
	env       []string
}

// newWorkspace returns an empty workspace. Whatever is still deployed in it
// when the test ends is undeployed.
func newWorkspace(t *testing.T) *workspace {
	w := &workspace{t: t, dir: t.TempDir(), home: t.TempDir()}
	w.env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "OPERA_") })
	w.setenv("HOME", w.home)
	w.setenv("XDG_CACHE_HOME", filepath.Join(filepath.Dir(binary), "cache"))
	t.Cleanup(func() { _ = w.command("undeploy").Run() })
	return w
}

func (w *workspace) setenv(name, value string) { w.env = append(w.env, name+"="+value) }

// command prepares opera, for a test that starts or signals it itself.
func (w *workspace) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Env = w.dir, w.env
	return cmd
}

// A result is what one run of opera printed, and its exit code.
type result struct {
	stdout, stderr string
	code           int
}

func (r result) text() string { return r.stdout + r.stderr }

// try runs opera, whatever its exit code.
func (w *workspace) try(args ...string) result {
	w.t.Helper()
	var stdout, stderr strings.Builder
	cmd := w.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		w.t.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// exits runs opera and fails the test unless it exits with code.
func (w *workspace) exits(code int, args ...string) result {
	w.t.Helper()
	r := w.try(args...)
	if r.code != code {
		w.t.Fatalf("opera %s: exit code %d, want %d\n%s", strings.Join(args, " "), r.code, code, r.text())
	}
	return r
}

// run runs opera and fails the test unless it succeeds.
func (w *workspace) run(args ...string) result {
	w.t.Helper()
	return w.exits(0, args...)
}

// output returns the value of one of the deployment's outputs.
func (w *workspace) output(name string) any {
	w.t.Helper()
	var outputs map[string]struct{ Value any }
	check(w.t, json.Unmarshal([]byte(w.run("outputs", "--format", "json").stdout), &outputs))
	return outputs[name].Value
}

// path resolves a name against the working folder or, after ~/, the home folder.
func (w *workspace) path(name string) string {
	if rest, found := strings.CutPrefix(name, "~/"); found {
		return filepath.Join(w.home, rest)
	}
	return filepath.Join(w.dir, name)
}

func (w *workspace) write(name, text string) {
	w.t.Helper()
	check(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	check(w.t, os.WriteFile(w.path(name), []byte(text), 0o644))
}

func (w *workspace) read(name string) string {
	w.t.Helper()
	data, err := os.ReadFile(w.path(name))
	check(w.t, err)
	return string(data)
}

// edit replaces text that must be in a file.
func (w *workspace) edit(name, old, replacement string) {
	w.t.Helper()
	text := w.read(name)
	wantContains(w.t, text, old)
	w.write(name, strings.ReplaceAll(text, old, replacement))
}

// copyIn copies a folder's content, such as an example's, into the working folder.
func (w *workspace) copyIn(dir string) {
	w.t.Helper()
	check(w.t, os.CopyFS(w.dir, os.DirFS(dir)))
}

// shell runs a command in the working folder and returns what it printed.
func (w *workspace) shell(script string) string {
	w.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = w.dir, w.env
	output, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// listTree returns the files and folders below dir, but for Ansible's own.
func listTree(t *testing.T, dir string) (paths []string) {
	t.Helper()
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
		if path == ".ansible" {
			return fs.SkipDir
		}
		if path != "." {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %#v, want %#v", what, got, want)
	}
}

func wantContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("want %q in:\n%s", part, text)
		}
	}
}

// freePort returns a port on which nothing listens at a loopback address.
func freePort(t *testing.T, address string) string {
	t.Helper()
	listener, err := net.Listen("tcp", net.JoinHostPort(address, "0"))
	check(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func listening(address, port string) bool {
	connection, err := net.Dial("tcp", net.JoinHostPort(address, port))
	return err == nil && connection.Close() == nil
}

// eventually waits until done reports true.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func httpGet(t *testing.T, url string) string {
	t.Helper()
	client := http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(url)
	check(t, err)
	body, err := io.ReadAll(response.Body)
	check(t, errors.Join(err, response.Body.Close()))
	return string(body)
}
