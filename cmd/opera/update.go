package main

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"opera/workflow"
)

func (a *app) updateCommand() *cobra.Command {
	request := &workflow.UpdateRequest{}
	var planFile string
	cmd := &cobra.Command{
		Use:   "update [SERVICE]",
		Short: "Bring the deployment in line with a changed service",
		Long: `Bring the deployment in line with a changed service or changed inputs, running as
little as possible. Without SERVICE, the one used last is read again. Inputs that
are not given keep their values.

Nothing is deleted or replaced without consent: an answer on the terminal,
--replace NODE, --allow-delete=NODE,... or, for all nodes, --allow-delete or
OPERA_ALLOW_DELETE=1.`,
		Example: `  opera update --input greeting=Welcome
  opera update service.yaml --allow-delete
  opera update --plan change.json`,
		Args: cobra.MaximumNArgs(1),
	}
	cmd.Flags().StringVar(&planFile, "plan", "", "apply exactly the plan that opera plan --out saved in `FILE`")
	f := a.addRunFlags(cmd, request)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := f.service.setSource(args, a.serverURL() != "")
		if err == nil && cmd.Flags().Changed("plan") {
			err = f.useSavedPlan(request, planFile)
		}
		if err != nil {
			return err
		}
		return a.perform(cmd, f)
	}
	return cmd
}

func (f *requestFlags) useSavedPlan(update *workflow.UpdateRequest, path string) error {
	if f.service.given() || hasChoices(update.Choices) {
		return usageErrorf("a saved plan already holds its service, inputs and choices of nodes; give those to opera plan")
	}
	data, err := readArgument(path)
	if err != nil {
		return err
	}
	var plan workflow.Plan
	if err := json.Unmarshal(data, &plan); err != nil || plan.ID == "" {
		return fmt.Errorf("%s is not a saved plan; make one with `opera plan --out FILE`", path)
	}
	f.request = &workflow.ApplyRequest{SavedPlan: plan.ID, OnFailure: update.OnFailure, Execution: update.Execution, Caller: update.Caller}
	return nil
}

func hasChoices(c workflow.Choices) bool {
	return len(c.Target)+len(c.Replace)+len(c.Rerun)+len(c.Keep) > 0
}
