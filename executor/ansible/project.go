package ansible

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"opera/executor"
	"opera/executor/internal/process"
	"opera/internal/ansiblecfg"
)

// A configuration is the ansible.cfg that applies to one playbook.
type configuration struct {
	// path is empty for those in the home folder and /etc, which Ansible finds itself.
	path, text string
}

func readConfiguration(path string) configuration {
	text, err := os.ReadFile(path)
	if err != nil {
		return configuration{}
	}
	return configuration{path, string(text)}
}

// firstConfiguration returns that of the first folder that has one.
func firstConfiguration(folders ...string) (config configuration) {
	for _, folder := range folders {
		if config = readConfiguration(filepath.Join(folder, ansiblecfg.Name)); config.path != "" {
			break
		}
	}
	return config
}

// namedConfiguration is the one that ANSIBLE_CONFIG names, as a file or by its folder.
func namedConfiguration(env process.Env) configuration {
	named := env.Get("ANSIBLE_CONFIG")
	if named == "" {
		return configuration{}
	}
	return cmp.Or(readConfiguration(env.Abs(named)), firstConfiguration(env.Abs(named)))
}

// startFolderConfiguration is the one that Ansible would find only if it ran where opera was started.
func startFolderConfiguration(env process.Env) configuration {
	const worldWritable = 0o002 // Ansible distrusts such a folder
	if folder, err := os.Stat(env.Dir); err != nil || folder.Mode()&worldWritable != 0 {
		return configuration{}
	}
	return firstConfiguration(env.Dir)
}

// configurationOf chooses an operation's. Where the user names the very file
// that it brings, the copy counts, since that leads to the stored roles.
func configurationOf(op executor.Operation, folder string, env process.Env) configuration {
	own := firstConfiguration(folder)
	if own.path == "" && op.Project.Config != "" {
		own = readConfiguration(filepath.Join(folder, op.Project.Config))
	}
	if named := namedConfiguration(env); named.path != "" && (own.path == "" || named.text != own.text) {
		return named
	}
	return cmp.Or(own, startFolderConfiguration(env))
}

// environment returns the variables that make Ansible see a project.
func (c configuration) environment(project executor.Project, folder string, env process.Env) map[string]string {
	variables := map[string]string{}
	if c.path != "" {
		variables["ANSIBLE_CONFIG"] = c.path
	}
	search := func(name string, first []string, read func(ansiblecfg.Config) []string, otherwise []string) {
		if first == nil {
			return
		}
		config := cmp.Or(c, readConfiguration(env.Abs("~/.ansible.cfg")), firstConfiguration("/etc/ansible"))
		rest := read(ansiblecfg.Parse(config.text))
		if set := cmp.Or(env.Get(name), env.Get(name+"S")); set != "" {
			rest = []string{set}
		} else if rest == nil {
			rest = otherwise
		} else {
			rest = from(filepath.Dir(config.path), rest)
		}
		variables[name] = strings.Join(slices.Concat(from(folder, first), rest), string(filepath.ListSeparator))
	}
	search("ANSIBLE_ROLES_PATH", project.Roles, ansiblecfg.Config.Roles, ansiblecfg.DefaultRoles)
	search("ANSIBLE_COLLECTIONS_PATH", project.Collections, ansiblecfg.Config.Collections, ansiblecfg.DefaultCollections)
	return variables
}

// from makes the relative ones among some paths start from a folder.
func from(folder string, paths []string) []string {
	paths = slices.Clone(paths)
	for i, path := range paths {
		if ansiblecfg.IsRelative(path) {
			paths[i] = filepath.Join(folder, path)
		}
	}
	return paths
}

// leaveFor puts a copy in a warm Ansible's folder, and returns that copy's path.
// Each fork then turns to the real one, as python/opera_ansible/project.py tells.
func (c configuration) leaveFor(folder string) (string, error) {
	folder = filepath.Join(folder, "project")
	logs := filepath.Dir(ansiblecfg.Parse(c.text).Log())
	if !filepath.IsLocal(logs) {
		logs = "."
	}
	if err := os.MkdirAll(filepath.Join(folder, logs), 0o700); err != nil {
		return "", err
	}
	path := filepath.Join(folder, ansiblecfg.Name)
	return path, os.WriteFile(path, []byte(c.text), 0o600)
}

// loginDefaults is an inventory that goes before a project's. It has what the
// OPERA_SSH_* variables say, under the names that all others beat.
func loginDefaults(env process.Env) map[string]any {
	variables := map[string]any{}
	for name, setting := range map[string]string{"ansible_user": "USER", "ansible_port": "PORT"} {
		if text := env.Get("OPERA_SSH_" + setting); text != "" {
			variables[name] = text
		}
	}
	if key := env.Get("OPERA_SSH_IDENTITY_FILE"); key != "" {
		variables["ansible_private_key_file"] = env.Abs(key)
	}
	if jumpHost := env.Get("OPERA_SSH_JUMP_HOST"); jumpHost != "" {
		variables["ansible_ssh_common_args"] = "-o ProxyJump=" + jumpHost
	}
	return map[string]any{"all": map[string]any{"vars": variables}}
}
