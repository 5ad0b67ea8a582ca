package inventory

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/apenella/go-ansible/v2/pkg/adhoc"
	goinventory "github.com/apenella/go-ansible/v2/pkg/inventory"

	"opera/internal/ansiblecfg"
	"opera/parser/csar"
)

// timeout bounds a dynamic inventory.
const timeout = 5 * time.Minute

// Programs starts Ansible's in the root of a source. It must be closed.
type Programs struct {
	Context context.Context
	Source  *csar.Source
	// Environment returns more variables, as NAME=VALUE. It is called only if a program starts.
	Environment func(scratch string) ([]string, error)
	// Inert keeps them from loading or running anything of the source's.
	Inert bool

	scratch string
}

// Close deletes the temporary files.
func (p *Programs) Close() {
	if p.scratch != "" {
		os.RemoveAll(p.scratch)
	}
}

// folder returns the root on disk, for which an archive is unpacked, and an inert source copied.
func (p *Programs) folder() (_ string, err error) {
	unpacked := filepath.Join(p.scratch, "root")
	if p.scratch == "" {
		if p.scratch, err = os.MkdirTemp("", "opera-inventory-"); err != nil {
			return "", err
		}
		if unpacked = filepath.Join(p.scratch, "root"); p.Inert {
			err = copyInert(p.Source, unpacked)
		} else if p.Source.Kind == csar.Archive {
			_, err = csar.Unpackage(p.Source.Root, unpacked)
		}
	}
	if p.Inert || p.Source.Kind == csar.Archive {
		return unpacked, err
	}
	return filepath.Abs(p.Source.Root)
}

func (p *Programs) ownConfig() (text string, found bool) {
	content, err := p.Source.Open(ansiblecfg.Name)
	if err != nil {
		return "", false
	}
	defer content.Close()
	data, err := io.ReadAll(content)
	return string(data), err == nil
}

// firstConfig reads the first of some files that exists.
func firstConfig(files ...string) (file, text string) {
	for _, file := range files {
		if text, err := os.ReadFile(file); err == nil {
			return file, string(text)
		}
	}
	return "", ""
}

func namedConfig() (file, text string) {
	if named := os.Getenv("ANSIBLE_CONFIG"); named != "" {
		return firstConfig(named, filepath.Join(named, ansiblecfg.Name))
	}
	return "", ""
}

// configText is that of the ansible.cfg which the user names, or else of the project's.
func (p *Programs) configText() string {
	file, text := namedConfig()
	if file == "" {
		text, _ = p.ownConfig()
	}
	return text
}

// machineSources lists what Ansible reads where the project names no inventory. It is nil if there is nothing.
func (p *Programs) machineSources() (sources []string) {
	const usual = "/etc/ansible/hosts"
	file, text := namedConfig()
	if _, hasOwn := p.ownConfig(); file == "" && !hasOwn {
		home, _ := os.UserHomeDir() // without one, there is no such file
		file, text = firstConfig(home+"/.ansible.cfg", "/etc/ansible/"+ansiblecfg.Name)
	}
	for _, source := range ansiblecfg.Parse(text).Inventory() {
		if ansiblecfg.IsRelative(source) {
			source, _ = filepath.Abs(filepath.Join(filepath.Dir(file), source)) // Ansible reports one that is not there
		}
		sources = append(sources, source)
	}
	if _, err := os.Stat(usual); sources == nil && err == nil {
		return []string{usual}
	}
	return sources
}

func (p *Programs) usesOwnConfig() bool {
	text, found := p.ownConfig()
	return found && text == p.configText()
}

// list returns the groups, and each host's variables from wherever they come.
func (p *Programs) list(sources []string, playbooks string) (*listing, error) {
	if p.Inert {
		if err := p.refusePaths(sources, playbooks); err != nil {
			return nil, err
		}
	}
	return p.listing(&goinventory.AnsibleInventoryOptions{List: true, PlaybookDir: playbooks}, sources)
}

// export returns what the sources themselves say, without the group_vars and host_vars beside them.
func (p *Programs) export(sources []string, env ...string) (*listing, error) {
	return p.listing(&goinventory.AnsibleInventoryOptions{List: true, Export: true}, sources, append(env, "ANSIBLE_VARS_ENABLED=")...)
}

func (p *Programs) listing(options *goinventory.AnsibleInventoryOptions, sources []string, env ...string) (*listing, error) {
	command, err := goinventory.NewAnsibleInventoryCmd(goinventory.WithPattern("all"), goinventory.WithInventoryOptions(options)).Command()
	if err != nil {
		return nil, err
	}
	printed, err := p.run(command, sources, env...)
	if err != nil {
		return nil, err
	}
	return readListing(printed)
}

// match has Ansible apply a pattern to some sources, or to their snapshot.
func (p *Programs) match(pattern string, sources []string, snapshot json.RawMessage) (hosts []string, err error) {
	if strings.HasPrefix(pattern, "-") {
		return nil, fmt.Errorf("the pattern %q starts with a dash", pattern)
	}
	if _, err := p.folder(); err != nil {
		return nil, err
	}
	if snapshot != nil {
		sources = []string{filepath.Join(p.scratch, "snapshot")}
		if err := os.WriteFile(sources[0], snapshot, 0o600); err != nil {
			return nil, err
		}
	}
	command, err := adhoc.NewAnsibleAdhocCmd(adhoc.WithPattern(pattern), adhoc.WithAdhocOptions(&adhoc.AnsibleAdhocOptions{ListHosts: true})).Command()
	if err != nil {
		return nil, err
	}
	printed, err := p.run(command, sources, "ANSIBLE_INVENTORY_ENABLED=yaml,ini,toml", "ANSIBLE_HOST_PATTERN_MISMATCH=ignore", "ANSIBLE_VARS_ENABLED=")
	for line := range strings.Lines(string(printed)) {
		if host, isHost := strings.CutPrefix(line, "    "); isHost {
			hosts = append(hosts, strings.TrimSpace(host))
		}
	}
	return hosts, err
}

func (p *Programs) run(command, sources []string, env ...string) ([]byte, error) {
	if _, err := exec.LookPath(command[0]); err != nil {
		return nil, fmt.Errorf("%s is not on the PATH; install Ansible with `apt install ansible-core`, `brew install ansible` or `pipx install ansible-core`", command[0])
	}
	folder, err := p.folder()
	if err != nil {
		return nil, err
	}
	for _, source := range sources {
		if ansiblecfg.IsRelative(source) && !strings.Contains(source, ",") {
			source = filepath.Join(folder, source)
		}
		command = append(command, "--inventory="+source)
	}
	ctx, cancel := context.WithTimeout(cmp.Or(p.Context, context.Background()), timeout)
	defer cancel()
	var printed, complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = folder, &printed, &complaints
	// Without a terminal it cannot wait for someone to type a password.
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if cmd.Env, err = p.environment(folder, sources != nil); err != nil {
		return nil, err
	}
	cmd.Env = append(cmd.Env, env...)
	switch err := cmd.Run(); {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("it gave no answer within %s", timeout)
	case err != nil:
		return nil, errors.New(cmp.Or(cause(strings.ReplaceAll(complaints.String(), folder+"/", "")), command[0]+": "+err.Error()))
	}
	return printed.Bytes(), nil
}

func (p *Programs) environment(folder string, mustParse bool) ([]string, error) {
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "OPERA_") && !strings.HasPrefix(pair, "OPERA_SSH_") || p.Inert && strings.HasPrefix(pair, "ANSIBLE_")
	})
	for i, pair := range env { // these mean the folder where opera was started
		if name, file, _ := strings.Cut(pair, "="); (name == "ANSIBLE_CONFIG" || name == "ANSIBLE_VAULT_PASSWORD_FILE") && ansiblecfg.IsRelative(file) {
			file, _ = filepath.Abs(file)
			env[i] = name + "=" + file
		}
	}
	// A source that cannot be read must never pass for one that lists no host.
	env = append(env, "ANSIBLE_NOCOLOR=1", "ANSIBLE_FORCE_COLOR=0", "ANSIBLE_VERBOSITY=0", "ANSIBLE_INVENTORY_EXPORT=0", "PYTHONDONTWRITEBYTECODE=1", "LC_ALL="+utf8Locale,
		"ANSIBLE_LOCAL_TEMP="+p.scratch, "ANSIBLE_LOG_PATH="+os.DevNull, fmt.Sprintf("ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED=%t", mustParse))
	if p.Inert {
		config := filepath.Join(p.scratch, ansiblecfg.Name)
		return append(env, "ANSIBLE_CONFIG="+config), os.WriteFile(config, []byte(p.inertConfig()), 0o600)
	}
	if p.usesOwnConfig() {
		env = append(env, "ANSIBLE_CONFIG="+filepath.Join(folder, ansiblecfg.Name))
	}
	if p.Environment == nil {
		return env, nil
	}
	more, err := p.Environment(p.scratch)
	return append(env, more...), err
}

// inertConfig has, of the project's settings, those that only say how to merge variables.
func (p *Programs) inertConfig() string {
	text, _ := p.ownConfig()
	config, inert := ansiblecfg.Parse(text), "[inventory]\nenable_plugins = yaml, ini, toml\n[defaults]\n"
	for _, key := range []string{"hash_behaviour", "precedence", "force_valid_group_names", "yaml_valid_extensions", "inventory_ignore_extensions"} {
		if setting := config["defaults."+key]; setting != "" && !strings.Contains(setting, "/") {
			inert += key + " = " + strings.ReplaceAll(setting, "\n", " ") + "\n"
		}
	}
	return inert
}

// utf8Locale is one that is always there. Ansible refuses to start under any other encoding.
var utf8Locale = cmp.Or(map[string]string{"darwin": "en_US.UTF-8"}[runtime.GOOS], "C.UTF-8")
