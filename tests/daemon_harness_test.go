package tests

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"opera/daemon/api"
)

// A server is a running `opera serve`, with the service of testdata/served in
// the folder "service" of its workspace.
type server struct {
	*workspace
	url, admin string
	flags      []string
	process    *exec.Cmd
}

// newServer prepares a daemon whose URL stays the same across restarts.
func newServer(t *testing.T, flags ...string) *server {
	address := "127.0.0.1:" + freePort(t, "127.0.0.1")
	s := &server{workspace: newWorkspace(t), url: "http://" + address, flags: append(flags, "--listen", address)}
	check(t, os.CopyFS(s.path("service"), os.DirFS("testdata/served")))
	s.write("ran", "")
	s.setenv("OPERA_INPUT_dir", s.dir)
	return s
}

// startServer starts a daemon, and points the workspace's commands at it as its admin.
func startServer(t *testing.T, flags ...string) *server {
	s := newServer(t, flags...)
	s.start()
	s.connect()
	return s
}

func (s *server) connect() {
	s.setenv("OPERA_SERVER", s.url)
	s.setenv("OPERA_TOKEN", s.admin)
}

func (s *server) start() {
	s.t.Helper()
	log, err := os.Create(s.path("daemon.log"))
	check(s.t, err)
	defer log.Close()
	process := s.command(append([]string{"serve"}, s.flags...)...)
	process.Stderr = log
	check(s.t, process.Start())
	s.process = process
	s.t.Cleanup(func() {
		_ = process.Process.Kill()
		_ = process.Wait()
		if s.t.Failed() {
			s.t.Log(s.read("daemon.log"))
		}
	})
	eventually(s.t, "the daemon serves", func() bool { return strings.Contains(s.read("daemon.log"), `"serving"`) })
	s.admin = strings.TrimSpace(s.read(".opera/daemon/admin-token"))
}

func (s *server) signal(signal syscall.Signal) { check(s.t, s.process.Process.Signal(signal)) }

func (s *server) newToken(role api.Role) string {
	return strings.TrimSpace(s.run("token", "create", string(role), "--role", string(role)).stdout)
}

// open makes a request such as "GET /healthz". header holds names and values in turn.
func (s *server) open(token, route, body string, header ...string) *http.Response {
	s.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	check(s.t, err)
	request.Close = true
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	check(s.t, err)
	return response
}

// call makes a request that must be answered with status, and returns the body.
func (s *server) call(status int, token, route, body string, header ...string) string {
	s.t.Helper()
	response := s.open(token, route, body, header...)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	check(s.t, err)
	if response.StatusCode != status {
		s.t.Fatalf("%s: status %d, want %d\n%s", route, response.StatusCode, status, answer)
	}
	return string(answer)
}

func decoded[T any](t *testing.T, text string) (value T) {
	t.Helper()
	check(t, json.Unmarshal([]byte(text), &value))
	return value
}

const shop = api.Prefix + "/deployments/shop"

func (s *server) startRun(token, request string) api.Run {
	s.t.Helper()
	return decoded[api.Run](s.t, s.call(http.StatusAccepted, token, "POST "+shop+"/runs", request))
}

// awaitRun follows a run to its end.
func (s *server) awaitRun(run api.Run, status api.RunStatus) {
	s.t.Helper()
	s.call(http.StatusOK, s.admin, "GET "+shop+"/runs/"+run.ID+"/events", "")
	ended := decoded[api.Run](s.t, s.call(http.StatusOK, s.admin, "GET "+shop+"/runs/"+run.ID, ""))
	wantEqual(s.t, ended.Summary, ended.Status, status)
}

// awaitSchedule waits until the only schedule's last turn has a status and a text in its summary.
func (s *server) awaitSchedule(status api.RunStatus, text string) {
	s.t.Helper()
	eventually(s.t, "a turn is "+string(status)+": "+text, func() bool {
		last := decoded[api.Page[api.Schedule]](s.t, s.call(http.StatusOK, s.admin, "GET "+api.Prefix+"/schedules", "")).Items[0].Last
		return last != nil && last.Status == status && strings.Contains(last.Summary, text)
	})
}

func (s *server) awaitLine(line string) {
	s.t.Helper()
	eventually(s.t, "the playbook notes "+line, func() bool { return strings.Contains(s.read("ran"), line+"\n") })
}

// background starts opera, and returns a function that waits for its exit code.
func (s *server) background(args ...string) (cmd *exec.Cmd, wait func() result) {
	var output strings.Builder
	cmd = s.command(args...)
	cmd.Stdout, cmd.Stderr = &output, &output
	check(s.t, cmd.Start())
	s.t.Cleanup(func() { _ = cmd.Process.Kill() })
	return cmd, func() result {
		_ = cmd.Wait()
		return result{stdout: output.String(), code: cmd.ProcessState.ExitCode()}
	}
}
