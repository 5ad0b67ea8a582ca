package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"opera/cmd/opera/reference"
)

// docsCommand is for those who build and package opera, so the help leaves it out.
func (a *app) docsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "docs", Short: "Generate the command reference", Hidden: true}
	cmd.AddCommand(&cobra.Command{
		Use:   "markdown",
		Short: "Print the reference as Markdown",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := a.Out.Write(reference.Markdown(cmd.Root()))
			return err
		},
	}, &cobra.Command{
		Use:   "man DIR",
		Short: "Write the man pages into a folder",
		Args:  cobra.ExactArgs(1),
		RunE:  func(cmd *cobra.Command, args []string) error { return writeManPages(cmd.Root(), args[0]) },
	})
	return cmd
}

func writeManPages(root *cobra.Command, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for name, page := range reference.ManPages(root, currentVersion()) {
		if err := os.WriteFile(filepath.Join(dir, name), page, 0o644); err != nil {
			return err
		}
	}
	return nil
}
