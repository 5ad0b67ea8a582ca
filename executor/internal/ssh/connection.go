package ssh

import (
	"bufio"
	"context"
	"io"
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
const describeLogin = `echo "opera-login|${had:=$(id -G)}|$(id -G "$USER")|$(date +%s)|" $(stat -L -c %Z \
	/etc/environment /etc/default/locale /etc/locale.conf /etc/login.defs /etc/pam.d /etc/pam.d/* \
	/etc/security/*.conf /etc/security/limits.d /etc/security/limits.d/* ~/.pam_environment ~/.ssh/environment)`

// A connection is what a Route knows of one control socket.
type connection struct {
	host string
	// witness is a shell that waits on the host, from the second operation on. It ends with the connection.
	witness *witness
}

type witness struct {
	questions io.WriteCloser
	answers   chan string
}

// claim readies a socket for an operation, and reports whether it is open. A connection that an
// earlier operation left is closed if a new login would differ, as after the user joined a group.
func (r *Route) claim(ctx context.Context, socket, host string) bool {
	r.mu.Lock()
	known := r.connections[socket]
	r.connections[socket] = connection{host: host}
	r.mu.Unlock()
	opened, err := os.Stat(socket)
	if err == nil && known.witness == nil {
		known.witness = r.startWitness(socket)
	}
	if err == nil && isCurrent(known.witness.ask(ctx), time.Since(opened.ModTime())) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.connections[socket] = connection{host, known.witness}
		return true
	}
	known.witness.dismiss()
	if err == nil {
		_, err = r.output(ctx, r.control(socket, "-O", "exit", "host")) // fails if it has ended
	}
	// As it ends, it deletes whichever socket has that name by then.
	for deadline := time.Now().Add(answerLimit); err == nil && time.Now().Before(deadline); _, err = os.Stat(socket) {
		time.Sleep(time.Millisecond)
	}
	return false
}

// startWitness returns nil if it fails.
func (r *Route) startWitness(socket string) *witness {
	cmd := r.control(socket, "-T", "host", "exec", "sh")
	questions, inErr := cmd.StdinPipe()
	printed, outErr := cmd.StdoutPipe()
	if inErr != nil || outErr != nil {
		return nil
	}
	group, err := r.watchdog.Start(cmd)
	if err != nil {
		return nil
	}
	w := &witness{questions, make(chan string, 1)}
	go func() {
		for lines := bufio.NewScanner(printed); lines.Scan(); {
			if _, answer, found := strings.Cut(lines.Text(), "opera-login|"); found && len(w.answers) == 0 {
				w.answers <- answer
			}
		}
		close(w.answers)
		group.Kill()
		_ = cmd.Wait() // the next question finds no answer
		group.Release()
	}()
	return w
}

// ask returns the output of describeLogin, or nothing.
func (w *witness) ask(ctx context.Context) (answer string) {
	if w != nil {
		_, _ = io.WriteString(w.questions, describeLogin+"\n") // if it has ended, so have the answers
		select {
		case answer = <-w.answers:
		case <-ctx.Done():
		case <-time.After(answerLimit):
		}
	}
	return answer
}

func (w *witness) dismiss() {
	if w != nil {
		w.questions.Close()
	}
}

// isCurrent judges the output of describeLogin, for a login of the given age.
func isCurrent(description string, age time.Duration) bool {
	const rounding = 2 * time.Second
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
	connections := maps.Clone(r.connections)
	r.mu.Unlock()
	isKnown := slices.ContainsFunc(slices.Collect(maps.Values(connections)), func(c connection) bool { return c.host == host })
	for socket, c := range connections {
		if _, err := os.Stat(socket); err == nil && (c.host == host || !isKnown) {
			c.witness.dismiss()
			_, _ = r.output(ctx, r.control(socket, "-O", "stop", "host")) // it may have closed since
		}
	}
}

// control prepares an ssh that uses an open connection, and never opens one.
func (r *Route) control(socket string, args ...string) *exec.Cmd {
	return r.command("ssh", append([]string{"-F", "/dev/null", "-S", socket, "-o", "ProxyCommand=false"}, args...)...)
}
