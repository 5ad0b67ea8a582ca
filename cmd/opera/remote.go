package main

import (
	"cmp"
	"io"
	"os"

	"github.com/spf13/cobra"

	"opera/daemon"
	"opera/daemon/client"
	"opera/parser/csar"
)

func (a *app) client() (*client.Client, error) {
	return client.New(a.serverURL(), os.Getenv("OPERA_TOKEN"))
}

func (a *app) openRemote() (deployment, error) {
	if a.name == "" {
		return nil, usageErrorf("a server holds many deployments; say which with --name")
	}
	c, err := a.client()
	if err != nil {
		return nil, err
	}
	return c.Deployment(a.name, pack), nil
}

// pack writes a service as one CSAR, with all files of its folder.
func pack(path string, w io.Writer) error {
	source, err := csar.Open(path, csar.Options{Offline: true})
	if err != nil {
		return err
	}
	defer source.Close()
	return source.WriteZip(w)
}

// daemonFlags choose a daemon: by its URL, or by its folders on this machine.
type daemonFlags struct {
	*app
	data string
}

func (a *app) addDaemonFlags(cmd *cobra.Command) *daemonFlags {
	f := &daemonFlags{app: a}
	cmd.Flags().StringVar(&f.data, "data", "", "the daemon's data folder `DIR` (default $OPERA_DATA, or else .opera/daemon)")
	_ = cmd.MarkFlagDirname("data")
	return f
}

// isRemote lets an explicit --data win over OPERA_SERVER.
func (f *daemonFlags) isRemote() bool {
	return f.server != "" || f.data == "" && f.serverURL() != ""
}

func (f *daemonFlags) config() (daemon.Config, error) {
	options, err := f.workflowOptions()
	return daemon.Config{
		Local: cmp.Or(f.instancePath, defaultInstancePath), Data: cmp.Or(f.data, os.Getenv("OPERA_DATA")), Workflow: options,
	}, err
}

func (f *daemonFlags) stored() (*daemon.Stored, error) {
	config, err := f.config()
	if err != nil {
		return nil, err
	}
	return daemon.OpenStored(config)
}

// addServerFlag is for a command that is about a server as a whole.
func (a *app) addServerFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.server, "server", "", "act on the opera server at `URL`")
}
