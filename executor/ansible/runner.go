// Package ansible runs one playbook with Ansible, by one of two paths.
//
// The plain path starts ansible-playbook. The warm path asks a Python process
// that has Ansible imported already (python/warm_ansible.py) for a fork of itself,
// which then runs the same command line. Whatever the warm path cannot do
// exactly takes the plain one. Both plug in behind go-ansible, and both load
// the callback in python/callbacks, which reports tasks and results on a file
// descriptor that a playbook's own processes never get.
package ansible

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os/user"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/apenella/go-ansible/v2/pkg/execute"
	"github.com/apenella/go-ansible/v2/pkg/playbook"

	"opera/executor"
	"opera/executor/internal/process"
	"opera/executor/internal/ssh"
	"opera/internal/value"
)

var errNoAnsible = errors.New("ansible-playbook is not on the PATH; install Ansible with " +
	"`apt install ansible-core`, `brew install ansible` or `pipx install ansible-core`")

// A Runner runs playbooks. It is safe for concurrent use.
type Runner struct {
	watchdog *process.Watchdog
	plain    bool
	env      process.Env

	mu    sync.Mutex
	setup *setup
	warm  map[configuration]*server
	// facts holds those of each run.
	facts map[string]*runFacts

	checking sync.Mutex
	// verdicts holds the outcome of the self-check for each version.
	verdicts map[string]error
}

// NewRunner returns a Runner whose playbooks inherit env. With plain, it never
// takes the warm path.
func NewRunner(env process.Env, watchdog *process.Watchdog, plain bool) *Runner {
	return &Runner{env: env, watchdog: watchdog, plain: plain, warm: map[configuration]*server{}, facts: map[string]*runFacts{}, verdicts: map[string]error{}}
}

// Warm starts the warm Ansible without waiting for it to be ready.
func (r *Runner) Warm() {
	if program, found := r.env.LookPath(playbook.DefaultAnsiblePlaybookBinary); found && !r.plain {
		_, _ = r.server(program, cmp.Or(namedConfiguration(r.env), startFolderConfiguration(r.env))) // Run meets the same error, and reports it
	}
}

// Close ends the warm Ansible.
func (r *Runner) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, warm := range r.warm {
		warm.kill()
	}
	clear(r.warm)
}

// Run runs op's playbook, whose files are staged in folder.
func (r *Runner) Run(ctx context.Context, op executor.Operation, folder string, route *ssh.Route, watch func(executor.Line)) executor.Result {
	program, found := r.env.LookPath(playbook.DefaultAnsiblePlaybookBinary)
	if !found {
		return executor.Refused(errNoAnsible)
	}
	stopServing, err := serveLogins(ctx, route, folder)
	if err != nil {
		return executor.Refused(err)
	}
	defer stopServing()
	i := &invocation{runner: r, folder: folder, route: route, watch: watch, config: configurationOf(op, folder, r.env)}
	i.facts = i.factsFor(ctx, program, op)
	defer r.forgetFacts(op)
	return i.run(ctx, program, op, route.Host)
}

func (i *invocation) run(ctx context.Context, program string, op executor.Operation, host executor.Host) executor.Result {
	scratch, err := i.runner.watchdog.Folder("ansible-")
	if err != nil {
		return executor.Refused(err)
	}
	defer i.runner.watchdog.Discard(scratch)
	i.scratch, i.environment = scratch, i.config.environment(op.Project, i.folder, withAbsolutePaths(i.runner.env))
	commandLine, err := i.commandLine(program, op, host)
	passwords, vaultErr := executor.VaultVariables(scratch, op.Project.Vault)
	if err = cmp.Or(err, vaultErr, giveSuperseded(op, scratch)); err != nil {
		return executor.Refused(err)
	}
	maps.Copy(i.environment, passwords)
	vaults := &vaultWatch{scratch: scratch, next: i.watch, known: map[string]bool{}}
	report := newReport(i.folder, vaults.watch)
	if i.host == "" {
		report.matchRemedy = "check the inventory, and any limit"
	}
	err = execute.NewDefaultExecute(
		execute.WithCmd(commandLine), execute.WithExecutable(i), execute.WithOutput(report),
	).Execute(ctx)
	if i.err != nil || err != nil {
		return executor.Refused(cmp.Or(i.err, err))
	}
	i.takeFacts()
	report.gathered.Secrets = vaults.catchUp()
	return report.result(i.status)
}

// commandLine writes the inventory and the inputs to files, which keeps
// their values out of the process's arguments.
func (i *invocation) commandLine(program string, op executor.Operation, host executor.Host) (*playbook.AnsiblePlaybookCmd, error) {
	// Ansible reads a name without an extension, whichever ones the user allows.
	inventoryFile, inputsFile := filepath.Join(i.scratch, "inventory"), filepath.Join(i.scratch, "inputs.yaml")
	project, own := op.Project, inventory(host, i.scratch)
	if i.host = "opera"; project.Inventory != nil {
		i.host, own = op.Host.Name, loginDefaults(i.runner.env)
	}
	i.root, i.seed = project.Root, project.Seed
	i.sources = from(i.folder, append([]string{inventoryFile}, project.Inventory...))
	if project.Variables != "" {
		i.sources = append(i.sources, filepath.Join(i.folder, project.Variables))
	}
	if err := errors.Join(writeYAML(inventoryFile, own), writeYAML(inputsFile, op.Inputs), askForDiffs(op, i.scratch), i.giveFacts()); err != nil {
		return nil, err
	}
	return playbook.NewAnsiblePlaybookCmd(
		playbook.WithBinary(program),
		playbook.WithPlaybooks(filepath.Join(i.folder, op.Primary)),
		playbook.WithPlaybookOptions(&playbook.AnsiblePlaybookOptions{
			Limit:         project.Limit,
			Tags:          project.Tags,
			SkipTags:      project.SkipTags,
			Become:        project.Become,
			ExtraVarsFile: []string{"@" + inputsFile},
			Check:         op.Mode == executor.Check || op.Mode == executor.Diff,
			Diff:          op.Mode == executor.Diff,
			SyntaxCheck:   op.Mode == executor.SyntaxCheck,
		}),
	), nil
}

// inventory has the one host that xOpera's playbooks expect.
func inventory(host executor.Host, scratch string) map[string]any {
	variables := map[string]any{"ansible_host": host.Address}
	if host.Address == executor.LocalAddress {
		variables["ansible_connection"] = "local"
		variables["ansible_python_interpreter"] = value.Jinja("{{ ansible_playbook_python }}")
		if isHomeless() {
			variables["ansible_remote_tmp"] = scratch
		}
	} else if host.User != "" {
		variables["ansible_user"] = host.User
	}
	if host.Port != 0 {
		variables["ansible_port"] = int64(host.Port)
	}
	if host.KeyFile != "" {
		variables["ansible_ssh_private_key_file"] = host.KeyFile
	}
	return map[string]any{"all": map[string]any{"hosts": map[string]any{"opera": variables}}}
}

// isHomeless reports an account that cannot write to its home folder, such as a
// service's. Ansible would put its temporary files there, whatever HOME says.
var isHomeless = sync.OnceValue(func() bool {
	const writable = 0o2
	account, err := user.Current()
	return err == nil && syscall.Access(account.HomeDir, writable) != nil
})
