package tests

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"opera/daemon/api"
	"opera/executor/sshtest"
)

// overHTTPS serves the workspace's repository to one login, and returns its URL with and without that.
func (s *server) overHTTPS() (private, public string) {
	git, err := exec.LookPath("git")
	check(s.t, err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + s.dir, "GIT_HTTP_EXPORT_ALL=1"}}
	host := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password == "git-s3cret" {
			backend.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	s.t.Cleanup(host.Close)
	s.write("authority.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: host.Certificate().Raw})))
	s.setenv("GIT_SSL_CAINFO", s.path("authority.pem"))
	public = host.URL + "/service"
	return strings.Replace(public, "//", "//ann:git-s3cret@", 1), public
}

func (s *server) overSSH() (private, public string) {
	host := sshtest.Start(s.t, "127.0.0.1")
	s.setenv("GIT_SSH_COMMAND", fmt.Sprintf("ssh -F none -i %s -o IdentitiesOnly=yes -o UserKnownHostsFile=%s -o StrictHostKeyChecking=accept-new", host.KeyFile, s.path("hosts")))
	public = fmt.Sprintf("ssh://127.0.0.1:%d%s", host.Port, s.path("service"))
	return strings.Replace(public, "//", "//"+host.User+"@", 1), public
}

func TestTheDaemonKeepsAGitLoginToItself(t *testing.T) {
	t.Parallel()
	for name, serve := range map[string]func(*server) (string, string){"HTTPS": (*server).overHTTPS, "SSH": (*server).overSSH} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newServer(t)
			check(t, os.RemoveAll(s.path("service")))
			check(t, os.CopyFS(s.path("service"), os.DirFS("testdata/canary")))
			private, public := serve(s)
			s.start()
			s.connect()
			s.commit()
			seen := s.run("deploy", "git+"+private+"#main", "--name", "shop").text()
			s.shell("git -C service checkout -qb two")
			s.edit("service/service.yaml", `default: "1"`, `default: "2"`)
			s.commit()
			seen += s.as(s.newToken(api.Planner), 0, "plan", "git+"+public+"#two", "--name", "shop", "--out", "plan.json").text()
			wantContains(t, seen, `"1" → "2"`)
			s.run("deployments", "set", "shop", "--require-approval")
			s.shell("git -C service branch -f main two")
			seen += s.exits(1, "redeploy", "--name", "shop").text() + s.as(s.newToken(api.Operator), 0, "approve").text()
			wantEqual(t, "at the canary", s.versions(), "211")
			seen += s.run("audit").stdout + s.run("deployments", "list", "--json").stdout + s.read("plan.json") + s.read("daemon.log")
			wantEqual(t, "the password is shown", strings.Contains(seen, "s3cret"), false)
		})
	}
}
