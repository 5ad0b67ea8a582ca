package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"opera/workflow"
)

const inputVariablePrefix = "OPERA_INPUT_"

// inputFlags are the ways to give a service its inputs.
type inputFlags struct {
	file  string
	pairs []string
	reset []string
}

func addInputFlags(cmd *cobra.Command) *inputFlags {
	f := &inputFlags{}
	cmd.Flags().StringVarP(&f.file, "inputs", "i", "", "read inputs from a YAML or JSON `FILE`, or from standard input with -")
	cmd.Flags().StringArrayVar(&f.pairs, "input", nil, "set one input, as `NAME=VALUE` (repeatable)")
	cmd.Flags().StringArrayVar(&f.reset, "reset-input", nil, "return the input `NAME` to its default, or else unset it (repeatable)")
	return f
}

func (f *inputFlags) given() bool { return f.file != "" || len(f.pairs) > 0 || len(f.reset) > 0 }

func (f *inputFlags) read() (inputs workflow.Inputs, err error) {
	inputs = workflow.Inputs{FileName: f.file, Reset: f.reset, Values: map[string]string{}, Environment: inputsOfEnvironment()}
	for _, pair := range f.pairs {
		name, value, isPair := strings.Cut(pair, "=")
		switch {
		case isPair && name != "":
			inputs.Values[name] = value
		case inputs.FileName == "" && exists(pair):
			inputs.FileName = pair // in xOpera, --input is short for --inputs
		default:
			// The text is not repeated, since it may be a secret that lost its name.
			return inputs, usageErrorf("--input takes NAME=VALUE; a file of inputs is given with --inputs")
		}
	}
	if inputs.FileName == "" {
		return inputs, nil
	}
	if inputs.File, err = readArgument(inputs.FileName); err != nil {
		return inputs, err
	}
	folder := "."
	if info, err := os.Lstat(inputs.FileName); err == nil && !strings.HasPrefix(inputs.FileName, "/dev/") && info.Mode()&os.ModeNamedPipe == 0 {
		folder = filepath.Dir(inputs.FileName)
	}
	inputs.Folder, err = filepath.Abs(folder)
	return inputs, err
}

func inputsOfEnvironment() map[string]string {
	values := map[string]string{}
	for _, variable := range os.Environ() {
		if pair, ok := strings.CutPrefix(variable, inputVariablePrefix); ok {
			name, value, _ := strings.Cut(pair, "=")
			values[name] = value
		}
	}
	return values
}

// readIfGiven returns nil, which means unknown, unless a flag gave inputs.
func (f *inputFlags) readIfGiven() (*workflow.Inputs, error) {
	if !f.given() {
		return nil, nil
	}
	inputs, err := f.read()
	return &inputs, err
}
