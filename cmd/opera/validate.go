package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"opera/playbooks"
	"opera/workflow"
)

// A verdict is the result of validate for a program to read.
type verdict struct {
	Valid    bool               `json:"valid"`
	Problems []workflow.Problem `json:"problems"`
}

func (a *app) validateCommand() *cobra.Command {
	f := &serviceFlags{}
	var validation workflow.Validation
	cmd := &cobra.Command{
		Use:   "validate [SERVICE]",
		Short: "Check a service without deploying it",
		Long: `Check all that can be known before a deploy: types, values, functions, cycles, that
files exist and that every requirement can be met. All problems are reported at once.

SERVICE is a template, a folder or a CSAR (default: this folder). Without --inputs or
--input, the inputs count as unknown, and a missing one is no error.`,
		Example: `  opera validate service.yaml
  opera validate shop.zip --inputs production.yaml --executors`,
		Args: cobra.MaximumNArgs(1),
	}
	f.addServiceFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVarP(&validation.Executors, "executors", "e", false, "have Ansible check the syntax of each playbook too")
	flags.BoolVar(&validation.Standard, "standard", false, "judge the text by the OASIS standard alone, not whether it deploys")
	flags.StringP("instance-path", "p", "", "has no effect, since validate uses no `DIR` of state; xOpera takes it")
	flags.String("server", "", "has no effect, so that a script can give every command the same `URL`")
	flags.String("name", "", "has no effect, so that a script can give every command the same `NAME`")
	a.addExecutorFlags(cmd)
	result := addReportFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		validation.Source = f.Source
		validation.Source.Path = cmp.Or(optional(args, 0), ".")
		inputs, err := f.inputs.readIfGiven()
		if err != nil {
			return err
		}
		validation.Inputs = inputs
		return a.validate(cmd, validation, result)
	}
	return cmd
}

func (a *app) validate(cmd *cobra.Command, validation workflow.Validation, result *resultFlags) error {
	if validation.Executors {
		if err := a.startExecutor(); err != nil {
			return err
		}
	}
	problems, err := workflow.Validate(cmd.Context(), validation, workflow.Options{Executor: a.executor, Builtin: playbooks.FS, CompleteBuiltin: playbooks.Complete})
	if err != nil {
		problems = a.wording(cmd, workflow.AsError(err)).problems()
	}
	if !result.forPeople() {
		return errors.Join(err, a.encode(result, verdict{Valid: err == nil, Problems: append([]workflow.Problem{}, problems...)}))
	}
	if err == nil {
		a.Err.Problems(problems)
		a.Out.Line("Done.")
	}
	return err
}
