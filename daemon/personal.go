package daemon

import (
	"opera/daemon/api"
	"opera/daemon/web"
	"opera/workflow"
)

// Personal turns a daemon into one user's web page for the local deployment. It
// writes no token, and since looking must change nothing, it runs no schedule.
type Personal struct {
	// User is recorded as having started the runs.
	User string
	// Service is what the local deployment is deployed from. Without a Path, the
	// recorded source is.
	Service workflow.Source
	// Environment is as in workflow.Inputs.
	Environment map[string]string
}

// SignInURL returns the URL that signs the user of a Personal daemon in, once.
func (d *Daemon) SignInURL() string { return d.link.URL(d.URL()) }

// admitFirstUser provides the way in for whoever started the daemon.
func (d *Daemon) admitFirstUser() error {
	if d.config.Personal == nil {
		return d.parts.Tokens.Bootstrap()
	}
	d.link = web.NewInvitation(d.parts.Tokens.Lend(d.config.Personal.User, api.Admin))
	return nil
}

func (d *Daemon) webOptions() web.Options {
	return web.Options{Authenticate: d.parts.Tokens.Authenticate, Secure: d.config.CertFile != "" || d.config.BehindProxy, Invitation: d.link}
}
