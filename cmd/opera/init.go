package main

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

//go:embed starter/service.yaml
var starterService string

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init DIR",
		Short: "Write a small service to start from",
		Long: `Write DIR/service.yaml: a small, commented service that serves a web page. It
deploys as it is, on this machine and without root. No file is overwritten.`,
		Example:           "  opera init shop && cd shop && opera deploy service.yaml",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(_ *cobra.Command, args []string) error {
			path := filepath.Join(args[0], "service.yaml")
			if err := writeStarter(path); err != nil {
				return err
			}
			a.Out.Line("Wrote %s. Read it, then run `opera deploy service.yaml` in its folder.", path)
			return nil
		},
	}
}

func writeStarter(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already: name another folder", path)
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(starterService)
	return errors.Join(err, file.Close())
}
