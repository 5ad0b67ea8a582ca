package main

import (
	"github.com/spf13/cobra"
	"go.uber.org/zap"
)

// commands lists every command, under its heading in the help.
func (a *app) commands() []commandGroup {
	return []commandGroup{
		{"Deploy", []*cobra.Command{
			a.deployCommand(),
			a.outputsCommand(),
			a.undeployCommand(),
		}},
		{"Change a deployment", []*cobra.Command{
			a.planCommand(),
			a.updateCommand(),
			a.redeployCommand(),
			a.promoteCommand(),
			a.rollbackCommand(),
			a.scaleCommand(),
			a.runCommand(),
			a.notifyCommand(),
			a.importCommand(),
			a.forgetCommand(),
		}},
		{"Look at a deployment", []*cobra.Command{
			a.statusCommand(),
			a.logsCommand(),
			a.historyCommand(),
			a.driftCommand(),
			a.diffCommand(),
			a.infoCommand(),
			a.stateCommand(),
		}},
		{"Write a service", []*cobra.Command{
			a.initCommand(),
			a.validateCommand(),
			a.explainCommand(),
			a.graphCommand(),
			a.lockCommand(),
			a.packageCommand(),
			a.unpackageCommand(),
			a.convertCommand(),
		}},
		{serverGroup, []*cobra.Command{
			a.uiCommand(),
			a.serveCommand(),
			a.deploymentsCommand(),
			a.approveCommand(),
			a.scheduleCommand(),
			a.tokenCommand(),
			a.auditCommand(),
			a.workerCommand(),
		}},
		{"About opera", []*cobra.Command{
			a.versionCommand(),
			a.docsCommand(),
		}},
	}
}

// serverGroup holds the commands that may run for months.
const serverGroup = "Run as a server"

type commandGroup struct {
	title    string
	commands []*cobra.Command
}

const rootHelp = `opera deploys TOSCA services with Ansible.

A service is a YAML file that lists nodes (machines, databases, programs) and what
each needs from the others. opera runs their playbooks in the right order, and
keeps what it made in the folder .opera, so that it can change or remove it later.

` + exitCodesHelp + `

Environment:
  OPERA_INPUT_<name>       a value for the input <name>, unless one is given by flag
  OPERA_ALLOW_DELETE=1     the same as --allow-delete
  OPERA_AGE_KEY            an age identity with which the state is encrypted
  OPERA_AGE_KEY_FILE       a file that holds that identity
  OPERA_SSH_USER           the user for hosts that name none (default centos)
  OPERA_SSH_IDENTITY_FILE  the SSH key for hosts that name none
  OPERA_SERVER             the same as --server
  OPERA_TOKEN              the token for that server
  OPERA_DATA               the same as --data
  OPERA_TEMPORAL           the same as --temporal; OPERA_TEMPORAL_NAMESPACE and so on likewise
  OPERA_WORKER_KEY         the key that workers share with their coordinator
  OPERA_LOG                the same as --log-level
  NO_COLOR                 turns colours off`

func (a *app) rootCommand() *cobra.Command {
	var showVersion bool
	var shell string
	root := &cobra.Command{
		Use:   "opera",
		Short: "Deploy TOSCA services with Ansible",
		Long:  rootHelp,
		Example: `  opera deploy service.yaml
  opera outputs
  opera undeploy`,
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case showVersion:
				a.Out.Line("%s", currentVersion())
				return nil
			case shell != "":
				return writeCompletion(cmd, shell)
			}
			a.Err.Text(cmd.UsageString())
			return usageErrorf("name a command")
		},
	}
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	root.Flags().BoolVarP(&showVersion, "version", "v", false, "print the version")
	root.Flags().StringVarP(&shell, "shell-completion", "s", "", "print the completion script for `SHELL`: bash, zsh, fish or powershell")
	root.PersistentFlags().StringVar(&a.logLevel, "log-level", "", "write opera's own diagnostics from this `LEVEL` up: debug, info, warn or error")
	root.PersistentPreRunE = func(*cobra.Command, []string) error { return a.startLog() }

	cobra.EnableCommandSorting = false
	for _, group := range a.commands() {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(a.equip(cmd))
		}
	}
	lastGroup := root.Groups()[len(root.Groups())-1].ID
	root.SetHelpCommandGroupID(lastGroup)
	root.SetCompletionCommandGroupID(lastGroup)
	return root
}

// equip gives a command and those below it what all commands share.
func (a *app) equip(cmd *cobra.Command) *cobra.Command {
	for _, sub := range cmd.Commands() {
		a.equip(sub)
	}
	run := cmd.RunE
	if run == nil {
		// Left to cobra, a misspelt subcommand would print the help and exit 0.
		cmd.Args = cobra.NoArgs
		run = func(*cobra.Command, []string) error { return usageErrorf("%s needs a subcommand", cmd.CommandPath()) }
	}
	if cmd.Args != nil && !cmd.HasSubCommands() {
		cmd.Args = inPlainWords(cmd.Args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a.started = true
		resumeCollector(cmd.GroupID == serverGroup)
		a.log.Info("command started", zap.String("command", cmd.CommandPath()))
		err := run(cmd, args)
		a.log.Info("command ended", zap.Error(err))
		return err
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().BoolVarP(&a.verbose, "verbose", "v", false, "show each task and its output, where playbooks run")
	return cmd
}

// inPlainWords rewords cobra's "accepts 1 arg(s), received 0".
func inPlainWords(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if check(cmd, args) == nil {
			return nil
		}
		for missing := 1; missing <= 2; missing++ {
			if check(cmd, make([]string, len(args)+missing)) == nil {
				return usageErrorf("an argument is missing")
			}
		}
		return usageErrorf("there are too many arguments")
	}
}
