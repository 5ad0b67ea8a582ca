package ansible

import (
	"path/filepath"
	"slices"
	"strings"

	"opera/executor/internal/process"
)

// These are Ansible's variables that name one file or folder on this machine, and those that list folders to search.
var (
	pathVariables = strings.Fields(`VAULT_PASSWORD_FILE BECOME_PASSWORD_FILE CONNECTION_PASSWORD_FILE PRIVATE_KEY_FILE
		HOME LOG_PATH CONNECTION_PATH PERSISTENT_CONTROL_PATH_DIR RETRY_FILES_SAVE_PATH`)
	searchVariables = strings.Fields(`ROLES_PATH COLLECTIONS_PATH COLLECTIONS_PATHS LIBRARY MODULE_UTILS`)
)

// withAbsolutePaths lets the relative paths in Ansible's variables mean what they do
// where opera was started, since a playbook runs in a folder of its own.
func withAbsolutePaths(env process.Env) process.Env {
	absolute := func(path string) string {
		if path == "" || strings.ContainsAny(path[:1], "/~$") { // Ansible expands the last two
			return path
		}
		return env.Abs(path)
	}
	for _, pair := range env.Vars {
		name, _, _ := strings.Cut(pair, "=")
		setting, isAnsibles := strings.CutPrefix(name, "ANSIBLE_")
		switch value := env.Get(name); {
		case !isAnsibles:
		case slices.Contains(pathVariables, setting):
			env = env.With(name + "=" + absolute(value))
		case slices.Contains(searchVariables, setting), strings.HasSuffix(setting, "_PLUGINS"):
			// The operation's own copy of a folder comes first, since that is the one whose use is seen.
			var folders []string
			for _, folder := range filepath.SplitList(value) {
				folders = append(folders, folder, absolute(folder))
			}
			env = env.With(name + "=" + strings.Join(slices.Compact(folders), string(filepath.ListSeparator)))
		case setting == "VAULT_IDENTITY_LIST":
			identities := strings.Split(value, ",")
			for i, identity := range identities {
				source := strings.Index(identity, "@") + 1
				if file := strings.TrimSpace(identity[source:]); !strings.HasPrefix(file, "prompt") {
					identities[i] = identity[:source] + absolute(file)
				}
			}
			env = env.With(name + "=" + strings.Join(identities, ","))
		}
	}
	return env
}
