// Package ssh decides how OpenSSH reaches a host, and keeps its connections.
//
// An operation leases a Route: a folder with an SSH configuration, the
// deployment's host keys and the control sockets of open connections. A Route
// serves one operation at a time, and afterwards only operations with the same
// host settings and the same keys for the hosts that it has reached, so a connection
// is never shared with one that would not have been allowed to open it.
//
// For each Login, of a script or of Ansible, login.go writes ssh's options, trust.go
// chooses the host keys that count, and connection.go sees that it is up to date.
package ssh

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"opera/executor"
	"opera/executor/internal/process"
)

// idleLimit is how long an unused connection stays open.
const idleLimit = time.Minute

// A Pool holds the Routes that no operation is using.
type Pool struct {
	env      process.Env
	watchdog *process.Watchdog

	mu   sync.Mutex
	idle map[identity][]*Route
}

// identity holds what two operations must agree on to share a Route, besides host keys.
type identity struct {
	host       executor.Host
	keyWritten int64
}

// NewPool returns an empty Pool. Closing the watchdog closes its connections.
func NewPool(env process.Env, watchdog *process.Watchdog) *Pool {
	return &Pool{env: env, watchdog: watchdog, idle: map[identity][]*Route{}}
}

// Lease returns a Route to host that trusts knownHosts. A local operation needs
// one too, for the hosts that its playbook adds.
func (p *Pool) Lease(host executor.Host, knownHosts []string) (*Route, error) {
	host, err := withDefaults(host, p.env)
	if err != nil {
		return nil, err
	}
	if _, found := p.env.LookPath("ssh"); !found && host.Address != executor.LocalAddress {
		return nil, errors.New("ssh is not on the PATH; install OpenSSH's client, for example with `apt install openssh-client`")
	}
	id := identity{host: host}
	if host.KeyFile != "" {
		key, err := os.Stat(host.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("cannot read the SSH key for %s: %w; correct ssh_key_file or OPERA_SSH_IDENTITY_FILE", host.Address, err)
		}
		id.keyWritten = key.ModTime().UnixNano()
	}
	route := p.take(id, func(idle *Route) bool { return idle.agreesWith(knownHosts) })
	if route != nil {
		route.expiry.Stop()
	} else if route, err = p.open(id); err != nil {
		return nil, err
	}
	if err := route.trustOnly(knownHosts); err != nil {
		p.watchdog.Discard(route.Folder)
		return nil, err
	}
	return route, nil
}

// Return ends a lease and gives the host keys that were trusted on first use.
// Connections that are no longer sound are closed.
func (p *Pool) Return(route *Route, sound bool) []string {
	learnt := route.learnKeys()
	clear(route.granted)
	if !sound {
		p.watchdog.Discard(route.Folder)
		return learnt
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	id := route.id
	p.idle[id] = append(p.idle[id], route)
	route.expiry = time.AfterFunc(idleLimit, func() {
		if p.take(id, func(idle *Route) bool { return idle == route }) != nil {
			p.watchdog.Discard(route.Folder)
		}
	})
	return learnt
}

// Close stops the timers of the idle Routes.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, routes := range p.idle {
		for _, route := range routes {
			route.expiry.Stop()
		}
	}
	clear(p.idle)
}

// take removes an idle Route that is wanted.
func (p *Pool) take(id identity, wanted func(*Route) bool) *Route {
	p.mu.Lock()
	defer p.mu.Unlock()
	routes := p.idle[id]
	i := slices.IndexFunc(routes, wanted)
	if i < 0 {
		return nil
	}
	route := routes[i]
	if p.idle[id] = slices.Delete(routes, i, i+1); len(routes) == 1 {
		delete(p.idle, id)
	}
	return route
}
