package ssh

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// answerLimit is how long an open connection has to show that it is fit for use.
const answerLimit = 5 * time.Second

// describeLogin prints what a login fixes for as long as its connection lasts: the groups that
// it has and those that it would get now; then the time, and when PAM's settings were changed.
const describeLogin = `echo "opera-login|$(id -G)|$(id -G "$USER")|$(date +%s)|" $(stat -L -c %Z \
	/etc/environment /etc/default/locale /etc/locale.conf /etc/login.defs /etc/pam.d /etc/pam.d/* \
	/etc/security/*.conf /etc/security/limits.d /etc/security/limits.d/* ~/.pam_environment ~/.ssh/environment)`

// claim readies a socket for an operation. A connection that an earlier one left
// is closed if a new login would differ, as after the user was added to a group.
func (r *Route) claim(ctx context.Context, socket, host string) {
	r.mu.Lock()
	r.hosts[socket] = host
	r.mu.Unlock()
	opened, err := os.Stat(socket)
	if err != nil {
		return
	}
	asking, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	cmd := r.control(socket, "-T", "host", "exec", "sh")
	cmd.Stdin = strings.NewReader(describeLogin)
	if description, _ := r.output(asking, cmd); isCurrent(description, time.Since(opened.ModTime())) {
		return
	}
	if _, err := r.output(ctx, r.control(socket, "-O", "exit", "host")); err != nil {
		return // ssh replaces a socket that nobody serves
	}
	// As it ends, it deletes whichever socket has that name by then.
	for deadline := time.Now().Add(answerLimit); err == nil && time.Now().Before(deadline); _, err = os.Stat(socket) {
		time.Sleep(time.Millisecond)
	}
}

// isCurrent judges the output of describeLogin, for a login of the given age.
func isCurrent(description string, age time.Duration) bool {
	const rounding = 2 * time.Second
	_, description, _ = strings.Cut(description, "opera-login|")
	fields := strings.Split(description, "|")
	if len(fields) != 4 {
		return false
	}
	groups := func(list string) []string { return slices.Compact(slices.Sorted(strings.FieldsSeq(list))) }
	now, _ := strconv.ParseInt(fields[2], 10, 64)
	return slices.Equal(groups(fields[0]), groups(fields[1])) && !slices.ContainsFunc(strings.Fields(fields[3]), func(text string) bool {
		changed, _ := strconv.ParseInt(text, 10, 64)
		return time.Duration(now-changed)*time.Second <= age+rounding
	})
}

// Reset has the next command for a host log in anew, and lets running ones finish. For a name that it
// does not know it does so for all hosts: Ansible gives `meta: reset_connection` its settings as Jinja.
func (r *Route) Reset(ctx context.Context, host string) {
	r.mu.Lock()
	hosts := maps.Clone(r.hosts)
	r.mu.Unlock()
	isKnown := slices.Contains(slices.Collect(maps.Values(hosts)), host)
	for socket, name := range hosts {
		if _, err := os.Stat(socket); err == nil && (name == host || !isKnown) {
			_, _ = r.output(ctx, r.control(socket, "-O", "stop", "host")) // it may have closed since
		}
	}
}

// control prepares an ssh that uses an open connection, and never opens one.
func (r *Route) control(socket string, args ...string) *exec.Cmd {
	return r.command("ssh", append([]string{"-F", "/dev/null", "-S", socket, "-o", "ProxyCommand=false"}, args...)...)
}
