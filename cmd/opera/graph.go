package main

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"opera/cmd/opera/view"
	"opera/diagram"
	"opera/workflow"
)

func (a *app) graphCommand() *cobra.Command {
	f := &serviceFlags{}
	var output string
	cmd := &cobra.Command{
		Use:   "graph [SERVICE]",
		Short: "Draw a service's nodes and what each needs",
		Long: `Draw a service's nodes and what each needs. Without SERVICE, it draws the deployment
with the state of each node, or else the service in this folder. An export from
Winery keeps its positions and display names.

An output file that ends in .svg, .dot, .mmd or .json chooses the format too.`,
		Example: `  opera graph
  opera graph service.yaml --output service.svg`,
		Args: cobra.MaximumNArgs(1),
	}
	format := addChoice(cmd, "format", "f", "draw in this `FORMAT`", "tree", "svg", "dot", "mermaid", view.JSON)
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to `FILE` instead of standard output")
	f.addServiceFlags(cmd)
	a.addTargetFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if implied := formatOfExtension[filepath.Ext(output)]; implied != "" && !cmd.Flags().Changed("format") {
			format.value = implied
		} else if slices.Contains([]string{".png", ".jpg", ".jpeg", ".pdf"}, filepath.Ext(output)) {
			return usageErrorf("opera draws no %s; write an .svg file, which a browser shows", filepath.Ext(output))
		}
		subject, err := a.findSubject(cmd.Context(), f, args)
		if err != nil {
			return err
		}
		service, err := subject.describe(cmd.Context(), "")
		if err != nil {
			return err
		}
		drawing, err := draw(service, format.value)
		if err != nil {
			return err
		}
		if isStdout(output) {
			return a.writeResult("", drawing)
		}
		return os.WriteFile(output, drawing, 0o644) // a drawing holds no values, so no secrets
	}
	return cmd
}

var formatOfExtension = map[string]string{".svg": "svg", ".dot": "dot", ".gv": "dot", ".mmd": "mermaid", ".json": view.JSON}

func draw(service *workflow.Service, format string) ([]byte, error) {
	switch format {
	case "svg":
		return diagram.SVG(service), nil
	case "dot":
		return diagram.DOT(service), nil
	case "mermaid":
		return diagram.Mermaid(service), nil
	case view.JSON:
		return view.Encode(view.JSON, diagram.Arrange(service))
	}
	return diagram.Tree(service), nil
}
