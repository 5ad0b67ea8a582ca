package main

import (
	"github.com/spf13/cobra"

	"opera/playbooks"
	"opera/workflow"
)

func (a *app) packageCommand() *cobra.Command {
	f := &serviceFlags{}
	var entry, output string
	cmd := &cobra.Command{
		Use:   "package DIR",
		Short: "Pack a service's folder into a CSAR",
		Long: `Pack a service's folder into a CSAR: one zip file with its templates and playbooks,
and with the git libraries, URLs and profiles that they read, so that it deploys with
--offline. If the folder has no TOSCA-Metadata/TOSCA.meta, the CSAR gets one.`,
		Example: "  opera package shop --output shop.zip",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			f.Source.Path = args[0]
			written, leftOut, err := workflow.Package(f.Source, entry, output, workflow.Options{Builtin: playbooks.FS})
			if err != nil {
				return err
			}
			for _, file := range leftOut {
				a.Err.Line("Left out %s, which holds a vault password.", file)
			}
			a.Out.Line("CSAR was created and packed to '%s'.", written)
			return nil
		},
	}
	cmd.Flags().StringVarP(&entry, "service-template", "t", "", "the `FILE` to read first, as a path within DIR")
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to `FILE`, with .zip added if it lacks that (default: a new name)")
	f.addSourceFlags(cmd)
	return cmd
}
