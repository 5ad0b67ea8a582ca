package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"opera/cmd/opera/view"
	"opera/playbooks"
	"opera/workflow"
)

// A deployment is what the commands act on, whether it is kept here or by a server.
type deployment interface {
	Run(context.Context, workflow.Request, workflow.Controls) (*workflow.Report, error)
	Plan(context.Context, workflow.Request, workflow.PlanOptions) (*workflow.Plan, error)
	Diff(ctx context.Context, desired workflow.Desired, templateOnly bool) (json.RawMessage, error)
	Outputs(context.Context) ([]workflow.Output, error)
	Info(ctx context.Context, path string) (*workflow.Info, error)
	Summary(context.Context) (*workflow.Summary, error)
	Outlook(ctx context.Context, node string) (*workflow.Service, error)
	History(context.Context) (*workflow.History, error)
	Report(ctx context.Context, run int) (*workflow.Report, error)
	Logs(ctx context.Context, node string, run int) ([]workflow.Log, error)
	Export(context.Context, io.Writer) error
	Import(context.Context, io.Reader) error
}

const defaultInstancePath = ".opera"

// addTargetFlags adds the flags that say which deployment a command is about.
func (a *app) addTargetFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&a.instancePath, "instance-path", "p", "", "keep the deployment in `DIR`, which must exist (default .opera)")
	flags.StringVar(&a.server, "server", "", "act on a deployment of the opera server at `URL`")
	flags.StringVar(&a.name, "name", "", "the deployment's `NAME` on that server")
	_ = cmd.MarkFlagDirname("instance-path")
}

// serverURL is empty for a local deployment. An explicit -p wins over OPERA_SERVER.
func (a *app) serverURL() string {
	if a.instancePath != "" {
		return a.server
	}
	return cmp.Or(a.server, os.Getenv("OPERA_SERVER"))
}

// open returns the deployment that the flags name. One that is to run
// playbooks needs startExecutor to have been called.
func (a *app) open() (deployment, error) {
	if a.serverURL() != "" {
		return a.openRemote()
	}
	if a.name != "" {
		return nil, usageErrorf("--name needs --server or OPERA_SERVER; a local deployment is chosen with -p")
	}
	if a.instancePath != "" {
		if info, err := os.Stat(a.instancePath); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("the instance path %s is not a folder; check the spelling, or create it first", a.instancePath)
		}
	}
	options, err := a.workflowOptions()
	if err != nil {
		return nil, err
	}
	return workflow.Open(cmp.Or(a.instancePath, defaultInstancePath), options), nil
}

func (a *app) workflowOptions() (workflow.Options, error) {
	options := workflow.Options{Executor: a.executor, Builtin: playbooks.FS, CompleteBuiltin: playbooks.Complete, AgeKey: os.Getenv("OPERA_AGE_KEY")}
	if path := os.Getenv("OPERA_AGE_KEY_FILE"); path != "" && options.AgeKey == "" {
		if strings.Contains(path, "AGE-SECRET-KEY-") {
			return options, errors.New("OPERA_AGE_KEY_FILE holds a key, not the name of a file; put the key in OPERA_AGE_KEY")
		}
		key, err := os.ReadFile(path)
		if err != nil {
			return options, fmt.Errorf("OPERA_AGE_KEY_FILE cannot be read: %w", err)
		}
		// An empty key would mean no encryption, which is not what was asked for.
		if options.AgeKey = strings.TrimSpace(string(key)); options.AgeKey == "" {
			return options, fmt.Errorf("OPERA_AGE_KEY_FILE names %s, which is empty; make a key with age-keygen", path)
		}
	}
	return options, nil
}

// targetFlags repeats the flags that chose the deployment, for a suggested command.
func (a *app) targetFlags() string {
	var words []string
	for _, flag := range [][2]string{{"-p", a.instancePath}, {"--server", a.server}, {"--name", a.name}} {
		if flag[1] != "" {
			words = append(words, flag[0], view.ShellWord(flag[1]))
		}
	}
	return strings.Join(words, " ")
}

// onDeployment makes run the body of a command that reads a deployment.
func (a *app) onDeployment(cmd *cobra.Command, run func(ctx context.Context, d deployment, arg string) error) *cobra.Command {
	a.addTargetFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		d, err := a.open()
		if err != nil {
			return err
		}
		return run(cmd.Context(), d, optional(args, 0))
	}
	return cmd
}

// optional returns the argument at index i, or "" if there are fewer.
func optional(args []string, i int) string {
	if i >= len(args) {
		return ""
	}
	return args[i]
}
