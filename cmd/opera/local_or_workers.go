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

// addExecutorFlags adds the flags that say where and how playbooks are run.
func (a *app) addExecutorFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.plainAnsible, "plain-ansible", false, "start ansible-playbook afresh for each operation, which is slower")
	a.temporal.add(cmd)
}

// startExecutor chooses what runs operations: this process, or workers.
func (a *app) startExecutor() error {
	connection, err := a.temporal.connection(a.log)
	if err != nil {
		return err
	}
	if connection == nil {
		a.startLocalExecutor()
		return nil
	}
	workers, err := a.temporal.connect(*connection)
	if err == nil {
		a.executor = workers
	}
	return err
}

// startLocalExecutor has Ansible load while the template is read.
func (a *app) startLocalExecutor() {
	here := local.New(local.Options{PlainAnsible: a.plainAnsible})
	here.Warm()
	a.executor = here
}

func (a *app) closeExecutor() {
	if a.executor != nil {
		a.executor.Close()
	}
}
