package ansible

import (
	"embed"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"opera/executor/internal/process"
)

//go:embed python/*.py python/*.yaml python/*/*.py
var python embed.FS

// A setup is what both paths need before the first playbook.
type setup struct {
	// python is the folder with opera's Python code.
	python string
	env    process.Env
	// restore holds the user's values of the variables that opera sets only to
	// start Ansible. The callback puts them back; nil stands for unset.
	restore map[string]*string
}

func (r *Runner) prepared() (*setup, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.setup != nil {
		return r.setup, nil
	}
	folder, err := r.watchdog.Folder("code-")
	if err != nil {
		return nil, err
	}
	if err := os.CopyFS(folder, python); err != nil {
		return nil, err
	}
	s := &setup{python: filepath.Join(folder, "python"), env: withAbsolutePaths(withUTF8(r.env)), restore: map[string]*string{"PWD": &r.env.Dir}}
	// Unless the user named it, a task that runs Ansible in another project must find that one's.
	if named := r.env.Get("ANSIBLE_CONFIG"); named != "" {
		s.restore["ANSIBLE_CONFIG"] = new(r.env.Abs(named))
	} else {
		s.restore["ANSIBLE_CONFIG"] = nil
	}
	s.override("ANSIBLE_INVENTORY_ENABLED", "yaml,ini,toml")
	for _, name := range []string{"ANSIBLE_VAULT_PASSWORD_FILE", "ANSIBLE_VAULT_IDENTITY_LIST", "ANSIBLE_ASK_VAULT_PASS"} {
		s.remember(name)
	}
	s.override("ANSIBLE_STDOUT_CALLBACK", "opera")
	s.override("ANSIBLE_CALLBACK_PLUGINS", filepath.Join(s.python, "callbacks"))
	s.override("ANSIBLE_LOCAL_TEMP", folder)
	s.override("ANSIBLE_FORCE_COLOR", "false")
	// Every host is called "opera", so a lasting cache would mix up their facts.
	s.override("ANSIBLE_CACHE_PLUGIN", "memory")
	r.setup = s
	return s, nil
}

func (s *setup) override(name, value string) {
	s.remember(name)
	s.env = s.env.With(name + "=" + value)
}

func (s *setup) remember(name string) {
	s.restore[name] = nil
	if old, set := s.env.Lookup(name); set {
		s.restore[name] = &old
	}
}

// settings returns the JSON that python/opera_ansible/settings.py reads.
func (s *setup) settings(i *invocation) string {
	text, _ := json.Marshal(map[string]any{ // strings always marshal
		"restore": s.restore, "scratch": i.scratch, "logins": loginSocket(i.route), "host": i.host, "root": i.root, "seed": i.seed,
	})
	return string(text)
}

// withUTF8 replaces a locale that is not UTF-8 or not installed, under which
// Ansible refuses to start. With none set, Python picks one itself.
func withUTF8(env process.Env) process.Env {
	program, found := env.LookPath("locale")
	if !found || env.Get("LC_ALL")+env.Get("LC_CTYPE")+env.Get("LANG") == "" {
		return env
	}
	if output, _ := env.Command(program, "charmap").CombinedOutput(); strings.TrimSpace(string(output)) == "UTF-8" {
		return env
	}
	if runtime.GOOS == "darwin" {
		return env.With("LC_ALL=en_US.UTF-8")
	}
	return env.With("LC_ALL=C.UTF-8")
}
