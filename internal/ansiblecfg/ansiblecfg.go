// Package ansiblecfg finds the files and folders that an ansible.cfg names. What
// the settings mean is left to Ansible.
package ansiblecfg

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Name is the file's own.
const Name = "ansible.cfg"

// Ansible searches these where nothing else is set.
var (
	DefaultRoles       = []string{"~/.ansible/roles", "/usr/share/ansible/roles", "/etc/ansible/roles"}
	DefaultCollections = []string{"~/.ansible/collections", "/usr/share/ansible/collections"}
)

// A Config holds the settings by "section.key".
type Config map[string]string

var inlineComment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\s;.*`) })

// Parse reads what Python's configparser does, and passes over what that would refuse.
func Parse(text string) Config {
	config := Config{}
	var section, key string
	var keyIndent int
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		line = strings.TrimSpace(inlineComment().ReplaceAllString(line, ""))
		switch at := strings.IndexAny(line, "=:"); {
		case line == "" || line[0] == '#' || line[0] == ';':
		case key != "" && indent > keyIndent:
			config[key] += "\n" + line
		case line[0] == '[':
			section, _, _ = strings.Cut(line[1:], "]")
			key = ""
		case at > 0:
			key, keyIndent = section+"."+strings.ToLower(strings.TrimSpace(line[:at])), indent
			config[key] = strings.TrimSpace(line[at+1:])
		}
	}
	return config
}

// list splits the first of some keys of [defaults] that is set.
func (c Config) list(separator string, keys ...string) (entries []string) {
	for _, key := range keys {
		for entry := range strings.SplitSeq(c["defaults."+key], separator) {
			if entry = strings.TrimSpace(entry); entry != "" {
				entries = append(entries, entry)
			}
		}
		if entries != nil {
			break
		}
	}
	return entries
}

// Inventory lists the default inventory's sources.
func (c Config) Inventory() []string { return c.list(",", "inventory") }

// Roles lists the folders that hold roles.
func (c Config) Roles() []string { return c.list(":", "roles_path") }

// Collections lists the folders that hold collections.
func (c Config) Collections() []string { return c.list(":", "collections_path", "collections_paths") }

// Plugins lists the folders of modules and plugins, and the file that filters them.
func (c Config) Plugins() (paths []string) {
	for _, name := range slices.Sorted(maps.Keys(c)) {
		key, isDefault := strings.CutPrefix(name, "defaults.")
		if isDefault && (strings.HasSuffix(key, "_plugins") || key == "library" || key == "module_utils" || key == "plugin_filters_cfg") {
			paths = append(paths, c.list(":", key)...)
		}
	}
	return paths
}

// Log is the file that Ansible logs to, or "".
func (c Config) Log() string { return c["defaults.log_path"] }

// Credentials lists the files of passwords and keys, and those that ssh is told to read. A vault's are not among them.
func (c Config) Credentials() (paths []string) {
	for _, key := range []string{"private_key_file", "become_password_file", "connection_password_file"} {
		paths = append(paths, c.list("\n", key)...)
	}
	for _, key := range []string{"ssh_args", "ssh_common_args", "ssh_extra_args"} {
		paths = append(paths, SSHFiles(c["ssh_connection."+key])...)
	}
	return paths
}

var sshFile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:(?:^|[\s'"])-[Fi] *|(?i:IdentityFile|CertificateFile|KnownHostsFile)[= ])['"]?((?:\{\{.*?\}\}|[^\s'"])+)`)
})

// SSHFiles lists the files that some arguments of ssh name.
func SSHFiles(arguments string) (paths []string) {
	for _, match := range sshFile().FindAllStringSubmatch(arguments, -1) {
		paths = append(paths, match[1])
	}
	return paths
}

// IsRelative reports whether a path starts from the project. Ansible expands ~ and $.
func IsRelative(path string) bool { return path != "" && !strings.ContainsAny(path[:1], "/~${") }
