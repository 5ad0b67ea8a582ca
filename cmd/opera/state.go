package main

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"
)

func (a *app) stateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "state",
		Short:   "Back up a deployment, or move it to another machine",
		Long:    "Back up a deployment's state, or move it to another machine, as one file.",
		Example: "  opera state export shop.state",
	}
	cmd.AddCommand(a.stateExportCommand(), a.stateImportCommand())
	return cmd
}

func (a *app) stateExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export [FILE]",
		Short: "Write the whole deployment to one file",
		Long: `Write the whole deployment to FILE or to standard output, with all that is needed to
update or undeploy it elsewhere. The file holds the deployment's secrets.`,
		Example: "  opera state export shop.state",
		Args:    cobra.MaximumNArgs(1),
	}
	return a.onDeployment(cmd, func(ctx context.Context, d deployment, path string) error {
		export := func(w io.Writer) error { return d.Export(ctx, w) }
		switch {
		case !isStdout(path):
			return writePrivate(path, export)
		case a.Out.IsTerminal():
			return usageErrorf("an export is not text; name a file for it, or redirect it")
		}
		return export(os.Stdout) // past the console, which would queue it all in memory
	})
}

func (a *app) stateImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Take over a deployment that was exported",
		Long: `Take over the deployment in FILE, or on standard input with -. Nothing is run, and a
deployment that is already here is never overwritten.`,
		Example: "  opera state import shop.state",
		Args:    cobra.ExactArgs(1),
	}
	return a.onDeployment(cmd, func(ctx context.Context, d deployment, path string) error {
		file, err := openArgument(path)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := d.Import(ctx, file); err != nil {
			return err
		}
		a.Out.Line("Imported. See it with: opera status %s", a.targetFlags())
		return nil
	})
}
