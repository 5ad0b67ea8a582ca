package tests

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"opera/daemon/api"
	"opera/executor/sshtest"
)

// exampleSecrets are the password of examples/repository, and what its vaults hold.
var exampleSecrets = []string{"open sesame", "correct-horse-battery", "grain-of-salt"}

// An exampleRepository is examples/repository in the folder "shop", with its hosts behind sshd and its required role in git.
type exampleRepository struct {
	*workspace
	hosts *sshtest.Server
	roles *httptest.Server
}

func newExampleRepository(w *workspace) *exampleRepository {
	s := &exampleRepository{workspace: w, hosts: sshtest.Start(w.t, "127.0.0.2", "127.0.0.3", "127.0.0.4")}
	s.roles = httptest.NewServer(http.FileServer(http.Dir(s.path("served"))))
	w.t.Cleanup(s.roles.Close)
	check(w.t, os.CopyFS(s.path("shop"), os.DirFS("../examples/repository")))
	s.setenv("XDG_CONFIG_HOME", s.path("~/.config"))
	s.shell("mkdir served; tar -xzf shop/vendor/motd-1.0.tar.gz -C served; rm -r shop/vendor")
	s.commit("served/motd")
	s.edit("shop/requirements.yml", "vendor/motd-1.0.tar.gz", "git+"+s.roles.URL+"/motd/.git")
	for i, host := range []string{"db1", "app1", "app2"} {
		s.edit("shop/inventory.ini", "\n"+host, fmt.Sprintf("\n%s ansible_host=127.0.0.%d", host, i+2))
	}
	s.edit("shop/inventory.ini", "ansible_connection=local",
		fmt.Sprintf("ansible_user=%s\nansible_port=%d\nansible_ssh_private_key_file=%s", s.hosts.User, s.hosts.Port, s.hosts.KeyFile))
	return s
}

func (s *exampleRepository) commit(folder string) {
	s.shell("cd " + folder + "; git init -qb main; git add .; git -c user.name=x -c user.email=x@example.org commit -qm work; git update-server-info")
}

// onHosts returns each file there with its mode and content.
func (s *exampleRepository) onHosts() map[string]string {
	files := map[string]string{}
	dir := filepath.Join(s.hosts.Home, "opera-shop")
	for _, name := range listTree(s.t, dir) {
		info, err := os.Stat(filepath.Join(dir, name))
		check(s.t, err)
		content, _ := os.ReadFile(filepath.Join(dir, name)) // a folder has none
		files[name] = fmt.Sprintf("%v %s", info.Mode(), content)
	}
	return files
}

// byAnsible returns what Ansible's own programs make of the hosts, and empties those again.
func (s *exampleRepository) byAnsible() map[string]string {
	s.shell(`cd shop; export ANSIBLE_ROLES_PATH=../required ANSIBLE_HOST_KEY_CHECKING=false ANSIBLE_PIPELINING=true
		export ANSIBLE_SSH_ARGS='-F none -o UserKnownHostsFile=/dev/null'
		ansible-galaxy role install -r requirements.yml; ansible-playbook site.yml`)
	files := s.onHosts()
	wantContains(s.t, files["app1/app.conf"], "port = 8081", "greeting = Welcome", exampleSecrets[1], exampleSecrets[2])
	wantContains(s.t, files["app2/motd"], "This is app2.")
	check(s.t, os.RemoveAll(filepath.Join(s.hosts.Home, "opera-shop")))
	return files
}

// wantNoSecrets looks in a text, and in all files below some folders.
func (s *exampleRepository) wantNoSecrets(text string, folders ...string) {
	s.t.Helper()
	texts := map[string]string{"what was shown": text}
	for _, folder := range folders {
		check(s.t, filepath.WalkDir(s.path(folder), func(path string, _ fs.DirEntry, err error) error {
			content, _ := os.ReadFile(path) // a folder has none
			texts[path] = string(content)
			return err
		}))
	}
	for where, text := range texts {
		for _, secret := range exampleSecrets {
			if strings.Contains(text, secret) {
				s.t.Errorf("%q is in %s", secret, where)
			}
		}
	}
}

// showSecrets has the role db print what the vaults hold, one of which Ansible opens before it loads any callback.
func (s *exampleRepository) showSecrets() {
	s.write("shop/roles/db/vars/main.yml", "early: "+exampleSecrets[2])
	s.shell("cd shop; ansible-vault encrypt roles/db/vars/main.yml")
	s.write("shop/roles/db/tasks/main.yml", s.read("shop/roles/db/tasks/main.yml")+`- debug: { msg: "is {{ db_password }} and {{ early }}" }`)
}

func TestARepositoryEndsAsUnderAnsible(t *testing.T) {
	t.Parallel()
	daemon := newServer(t)
	s := newExampleRepository(daemon.workspace)
	s.showSecrets()
	want, files := s.byAnsible(), listTree(t, s.path("shop"))

	shown := s.run("deploy", "shop/service.yaml", "--verbose").text()
	wantEqual(t, "the hosts after a deploy", s.onHosts(), want)
	wantEqual(t, "the repository", listTree(t, s.path("shop")), files)
	wantContains(t, shown, "is (sensitive) and (sensitive)")
	s.wantNoSecrets(shown+s.run("logs", "db").text(), ".opera", "~/")
	wantContains(t, s.run("package", "shop", "-o", "shop.zip").stderr, "Left out vault-password")

	s.shell("cp -r served/motd served/motd2")
	s.edit("served/motd2/tasks/main.yml", "This is", "Here is")
	s.commit("served/motd2")
	s.edit("shop/requirements.yml", "/motd/", "/motd2/")
	wantContains(t, s.run("update").text(), "motd/tasks/main.yml")
	wantContains(t, s.onHosts()["app1/motd"], "Here is app1.")

	// What is deployed needs neither ansible-galaxy, nor the source with its password.
	s.write("bin/ansible-galaxy", "#!/bin/sh\nexit 1")
	s.shell("chmod +x bin/*")
	env := s.env
	s.setenv("PATH", s.path("bin")+":"+os.Getenv("PATH"))
	s.setenv("XDG_CACHE_HOME", t.TempDir())
	if text := s.run("update").text(); strings.Contains(text, "galaxy") || !strings.Contains(text, "othing") {
		t.Errorf("an update with nothing changed said: %s", text)
	}
	s.shell("mv shop moved")
	s.run("rollback")
	wantEqual(t, "the hosts after a rollback", s.onHosts(), want)
	s.run("undeploy")
	wantEqual(t, "the hosts after an undeploy", len(s.onHosts()), 0)

	s.env = env
	s.shell("rm -r moved/vault-password .opera")
	s.edit("moved/requirements.yml", "/motd2/", "/motd/")
	s.commit("moved")
	daemon.start()
	daemon.connect()
	deploy := []string{"deploy", "--name", "shop", "git+file://" + s.path("moved") + "#main:service.yaml"}
	wantContains(t, s.exits(1, deploy...).text(), "vault-password is not there", "vault_password")
	s.run(append(deploy, "--input", "vault_password="+exampleSecrets[0])...)
	wantEqual(t, "the hosts after a deploy from git", s.onHosts(), want)
	s.setenv("OPERA_TOKEN", daemon.newToken(api.Viewer))
	for _, question := range [][]string{{"status", "--format", "json"}, {"history"}, {"logs", "db"}} {
		s.wantNoSecrets(s.run(append(question, "--name", "shop")...).text(), "daemon.log")
	}
}

func TestARepositoryOnWorkersFromInit(t *testing.T) {
	t.Parallel()
	site := startWorkerSite(t)
	site.startWorker()
	s := newExampleRepository(site.workspace(t))
	s.showSecrets()
	wantContains(t, s.exits(1, "init", "shop", "--from", "site.yml").text(), "exists already")
	s.shell("rm shop/service.yaml; mv shop/vault-password password")
	s.setenv("ANSIBLE_VAULT_IDENTITY_LIST", "shop@password")
	wantContains(t, s.run("init", "shop", "--from", "site.yml").text(), "with Hosts and Role nodes, because", "Read it")
	s.run("package", "shop", "-o", "shop.zip")
	s.roles.Close()
	s.setenv("XDG_CACHE_HOME", t.TempDir())
	shown := s.run("deploy", "shop.zip", "--offline", "--verbose").text()
	wantContains(t, s.onHosts()["app2/motd"]+s.onHosts()["app1/app.conf"], "This is app2.", exampleSecrets[1], exampleSecrets[2])
	wantContains(t, shown, "is (sensitive) and (sensitive)")
	s.wantNoSecrets(shown+site.everythingStored(t), ".opera")
}
