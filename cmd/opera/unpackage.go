package main

import (
	"github.com/spf13/cobra"

	"opera/parser/csar"
)

func (a *app) unpackageCommand() *cobra.Command {
	var destination string
	cmd := &cobra.Command{
		Use:     "unpackage CSAR",
		Short:   "Unpack a CSAR into a folder",
		Long:    "Unpack a CSAR into a folder. There is no need to do so before a deploy.",
		Example: "  opera unpackage shop.zip --destination shop",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			written, err := csar.Unpackage(args[0], destination)
			if err != nil {
				return err
			}
			a.Out.Line("The CSAR was unpackaged to '%s'.", written)
			return nil
		},
	}
	cmd.Flags().StringVarP(&destination, "destination", "d", "", "unpack into `DIR` (default: a new folder)")
	_ = cmd.MarkFlagDirname("destination")
	return cmd
}
