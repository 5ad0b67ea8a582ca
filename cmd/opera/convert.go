package main

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"opera/parser/xmlconvert"
)

func (a *app) convertCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "convert SOURCE --output DIR",
		Short: "Turn a service in TOSCA 1.0 XML into YAML",
		Long: `Turn a service in TOSCA 1.0 XML into Simple Profile 1.3 YAML, with its types and files.
SOURCE is a definitions file, a CSAR, or a service's folder in a Winery repository.
Whatever has no equivalent is listed, and no existing file is overwritten.`,
		Example: "  opera convert shop.csar --output shop\n  opera convert repository/servicetemplates/*/Shop -o shop",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if output == "" {
				return usageErrorf("give the folder to write to with --output DIR")
			}
			report, err := xmlconvert.Convert(args[0], output)
			if err != nil {
				return err
			}
			a.showConversion(report, output)
			return nil
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the new service into `DIR`")
	return cmd
}

func (a *app) showConversion(report xmlconvert.Report, dir string) {
	if len(report.Notes) > 0 {
		a.Out.Line("Not carried over, or in need of your hand:")
		shown := map[string]bool{}
		for _, note := range report.Notes {
			if !shown[note.Text] {
				a.Out.Line("  - %s", note.Text)
			}
			shown[note.Text] = true
		}
		a.Out.Line("%s has this list, with each place in the XML.", filepath.Join(dir, xmlconvert.NotesFile))
		a.Out.Line("")
	}
	a.Out.Line("Wrote %s (nodes: %d, types: %d, files: %d).", report.Entry, report.Nodes, report.Types, len(report.Files))
	a.Out.Line("Check it with `opera validate %s`.", dir)
}
