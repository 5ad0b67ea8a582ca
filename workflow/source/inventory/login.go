package inventory

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"opera/executor"
	"opera/internal/ansiblecfg"
	"opera/internal/value"
	"opera/workflow/source/bundle"
)

// written returns the first of a host's variables that is set, as it is written.
func (i *Inventory) written(host string, names ...string) string {
	for _, name := range names {
		if text, isSet := value.Print(unmarked(i.Variable(host, name))); isSet {
			return text
		}
	}
	return ""
}

var (
	loneVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{\s*\w+\s*\}\}`) })
	jumpHost     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:(?i:ProxyJump)[= ]|-J *)['"]?([^\s'"]+)`) })
)

// setting is written, with the variables filled in that it merely names. What
// takes more of Jinja than that, or a vault, is not known.
func (i *Inventory) setting(host string, names ...string) (text string, isKnown bool) {
	const maxDepth = 8
	text = i.written(host, names...)
	for depth := 0; depth < maxDepth && strings.Contains(text, "{{") && !strings.Contains(text, bundle.Concealed); depth++ {
		text = loneVariable().ReplaceAllStringFunc(text, func(match string) string {
			name := strings.Trim(match, "{} \t")
			return cmp.Or(map[string]string{"inventory_hostname": host, "playbook_dir": ".", "inventory_dir": i.folder()}[name], i.written(host, name), match)
		})
	}
	if strings.Contains(text, "{{") || strings.Contains(text, "{%") || strings.Contains(text, bundle.Concealed) {
		return "", false
	}
	return text, true
}

// folder is that of the inventory's first source.
func (i *Inventory) folder() string {
	switch {
	case len(i.SnapshotFolders) > 0:
		return i.SnapshotFolders[0]
	case len(i.Sources) == 0:
		return "."
	case i.reader != nil:
		if entries, _ := i.reader.Source.List(i.Sources[0]); len(entries) != 1 || entries[0].Location != i.Sources[0] {
			return i.Sources[0]
		}
	}
	return path.Dir(i.Sources[0])
}

var keyVariables = []string{"ansible_ssh_private_key_file", "ansible_private_key_file"}

// Login returns how a script gets to a host, as attributes of a Compute. Playbooks
// go by the inventory itself. unfit says why a script cannot, if it cannot.
func (i *Inventory) Login(host string, config ansiblecfg.Config) (attributes map[string]any, unfit string) {
	get := func(names ...string) string {
		text, isKnown := i.setting(host, names...)
		if !isKnown {
			unfit = "its " + names[len(names)-1] + " is Jinja or comes from a vault"
		}
		return text
	}
	attributes = map[string]any{"inventory_hostname": host, "public_address": cmp.Or(get("ansible_ssh_host", "ansible_host"), host)}
	switch connection := path.Ext("." + cmp.Or(get("ansible_connection"), config["defaults.transport"], "ssh"))[1:]; connection {
	case "local":
		if address := get("ansible_ssh_host", "ansible_host"); address != "" {
			attributes["private_address"] = address
		}
		attributes["public_address"] = executor.LocalAddress
		return attributes, ""
	case "ssh", "smart", "paramiko", "paramiko_ssh":
	default:
		return attributes, "Ansible reaches it by " + connection
	}
	if attributes["public_address"] == executor.LocalAddress { // which to opera means without SSH
		attributes["public_address"] = "127.0.0.1"
	}
	if port, err := strconv.ParseInt(cmp.Or(get("ansible_ssh_port", "ansible_port"), config["defaults.remote_port"]), 10, 64); err == nil {
		attributes["ssh_port"] = port
	}
	for name, text := range map[string]string{
		"ssh_user":     cmp.Or(get("ansible_ssh_user", "ansible_user"), config["defaults.remote_user"]),
		"ssh_key_file": cmp.Or(get(keyVariables...), config["defaults.private_key_file"]),
	} {
		if text != "" {
			attributes[name] = text
		}
	}
	if match := jumpHost().FindStringSubmatch(get("ansible_ssh_common_args") + " " + get("ansible_ssh_extra_args")); match != nil {
		attributes["ssh_jump_host"] = match[1]
	}
	if queue := get("opera_worker_queue"); queue != "" {
		attributes["worker_queue"] = queue
	}
	return attributes, unfit
}

// privateFiles lists the keys and SSH settings that the inventory names in the project.
func (i *Inventory) privateFiles() (paths []string) {
	for host := range i.Variables {
		key, _ := i.setting(host, keyVariables...)
		paths = append(paths, key)
		for _, name := range []string{"ansible_ssh_args", "ansible_ssh_common_args", "ansible_ssh_extra_args"} {
			if arguments, _ := i.setting(host, name); arguments != "" {
				paths = append(paths, ansiblecfg.SSHFiles(arguments)...)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(bundle.RelativePaths(paths))))
}
