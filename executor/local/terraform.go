package local

import (
	"context"
	"os"
	"path/filepath"

	"opera/executor"
	"opera/executor/internal/ssh"
	"opera/executor/terraform"
	"opera/internal/disk"
	"opera/internal/value"
)

func (e *Executor) runTerraform(ctx context.Context, op executor.Operation, contents executor.Contents, route *ssh.Route, watch func(executor.Line)) executor.Result {
	var secrets []string
	if value.Any(op.Inputs[terraform.VariablesInput], value.Evaluates) {
		filled := e.fillIn(ctx, op, route)
		if filled.Failure != nil {
			return executor.Result{Failure: &executor.Failure{Cause: filled.Failure.Cause, Message: "the Jinja in its variables cannot be filled in: " + filled.Failure.Message, Untouched: true}}
		}
		op.Inputs[terraform.VariablesInput], secrets = filled.Outputs["filled"], filled.Secrets
	}
	result := e.inStagedFolder(ctx, op, contents, watch, func(folder string) executor.Result {
		return terraform.Run(ctx, op, folder, e.env, e.watchdog, watch)
	})
	result.Secrets = append(result.Secrets, secrets...)
	return result
}

const fillInPlaybook = `- hosts: all
  gather_facts: false
  tasks:
    - set_stats: { data: { filled: "{{ variables }}" }, aggregate: false }
`

// fillIn has Ansible evaluate the variables, which come back as the result "filled".
func (e *Executor) fillIn(ctx context.Context, op executor.Operation, route *ssh.Route) executor.Result {
	folder, err := e.watchdog.Folder("work-")
	if err != nil {
		return executor.Refused(err)
	}
	defer e.watchdog.Discard(folder)
	filling := executor.Operation{Kind: executor.Playbook, Primary: "variables.yaml", Host: op.Host, Inputs: op.Inputs}
	if err := os.WriteFile(filepath.Join(folder, filling.Primary), []byte(fillInPlaybook), disk.FileMode); err != nil {
		return executor.Refused(err)
	}
	return e.playbooks.Run(ctx, filling, folder, route, func(executor.Line) {})
}
