package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"opera/cmd/opera/view"
)

// A choice is a flag's value that must be one of a few words.
type choice struct {
	value   string
	allowed []string
}

// addChoice adds such a flag. The first word is its default.
func addChoice(cmd *cobra.Command, name, shorthand, usage string, allowed ...string) *choice {
	c := &choice{value: allowed[0], allowed: allowed}
	cmd.Flags().VarP(c, name, shorthand, usage+": "+strings.Join(allowed, ", "))
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
	return c
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return "WORD" }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("choose from %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

// resultFlags say in which form a command's result is written, and where.
type resultFlags struct {
	format *choice
	json   bool
	file   string
}

// addDocumentFlags adds xOpera's flags for a result that is YAML or JSON.
func addDocumentFlags(cmd *cobra.Command) *resultFlags {
	f := addFormatFlags(cmd, view.YAML, view.JSON)
	cmd.Flags().StringVarP(&f.file, "output", "o", "", "write to `FILE`, which only you can read, instead of standard output")
	return f
}

// addReportFlags adds the flags for a result that is first of all for people.
func addReportFlags(cmd *cobra.Command) *resultFlags {
	return addFormatFlags(cmd, view.Text, view.JSON, view.YAML)
}

func addFormatFlags(cmd *cobra.Command, formats ...string) *resultFlags {
	f := &resultFlags{format: addChoice(cmd, "format", "f", "print in this `FORMAT`", formats...)}
	cmd.Flags().BoolVar(&f.json, "json", false, "short for --format json")
	return f
}

func (f *resultFlags) forPeople() bool { return !f.json && f.format.value == view.Text }

// encode writes a result as YAML or JSON.
func (a *app) encode(f *resultFlags, result any) error {
	format := f.format.value
	if f.json {
		format = view.JSON
	}
	data, err := view.Encode(format, result)
	if err != nil {
		return err
	}
	return a.writeResult(f.file, data)
}

// show writes a result for people with text, unless another format was asked for.
func (a *app) show(f *resultFlags, result any, text func()) error {
	if !f.forPeople() {
		return a.encode(f, result)
	}
	text()
	return nil
}
