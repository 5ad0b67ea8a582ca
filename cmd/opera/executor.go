package main

import (
	"github.com/spf13/cobra"

	"opera/executor"
	"opera/executor/local"
)

type closableExecutor interface {
	executor.Executor
	Close()
}

// addExecutorFlags adds the flags that say how playbooks are run.
func (a *app) addExecutorFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.plainAnsible, "plain-ansible", false, "start ansible-playbook afresh for each operation, which is slower")
}

// startExecutor chooses what runs operations. Ansible then loads while the template is read.
func (a *app) startExecutor() {
	here := local.New(local.Options{PlainAnsible: a.plainAnsible})
	here.Warm()
	a.executor = here
}

func (a *app) closeExecutor() {
	if a.executor != nil {
		a.executor.Close()
	}
}
