// Opera deploys TOSCA services with Ansible.
//
// This package turns flags into requests for package workflow, and hands the
// events and results to package view. It holds no logic about deployments.
// Each command is a file with one function that builds it, listed in root.go.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"opera/cmd/opera/view"
	"opera/internal/diag"
)

func main() {
	pauseCollector()
	a := newApp(view.NewConsole(os.Stdout, os.Stderr))
	os.Exit(a.exit(a.dispatch(os.Args[1:])))
}

// dispatch runs the command that args name.
func (a *app) dispatch(args []string) (cmd *cobra.Command, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			a.logPanic(cause)
			err = diag.Errorf(diag.Internal, "opera stopped on a fault of its own: %v", cause).
				Advise("Finished operations are recorded. Please report this, with what --log-level debug prints.")
		}
	}()
	defer a.closeExecutor()
	root := a.rootCommand()
	root.SetArgs(expandFlags(root, args))
	return root.ExecuteC()
}
