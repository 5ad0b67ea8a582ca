package ssh

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

var (
	changedKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)sent by the remote host is\s+(\S+?)\.\s.*[Hh]ost key for (\S+) has changed`)
	})
	noise = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\r|Warning: Permanently added .*\n?`)
	})
	neverConnected = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`ssh: connect to host|Could not resolve hostname|Permission denied \(|` +
			`Host key verification failed|kex_exchange_identification|during banner exchange`)
	})
)

// Explain puts what ssh printed about a lost or refused connection in plain
// words, and reports whether it is certain that the host never answered.
func (p *Pool) Explain(ctx context.Context, route *Route, printed string) (message string, neverAnswered bool) {
	// With a control socket, ssh hides the errors of a jump host behind these.
	hidden := strings.Contains(printed, "UNKNOWN port 65535") || strings.Contains(printed, "kex_exchange_identification")
	if hidden && route.program != "" {
		printed = p.probe(ctx, route) + printed
	}
	message = strings.TrimSpace(noise().ReplaceAllString(printed, ""))
	if match := changedKey().FindStringSubmatch(printed); match != nil {
		message = fmt.Sprintf("the host key of %s has changed (it is now %s), so opera did not connect. "+
			"Someone may be intercepting the connection. If the machine was rebuilt, replace or forget its node, "+
			"which drops the old key. OPERA_SSH_HOST_KEY_CHECKING=false skips the check for a run, and keeps the old key", match[2], match[1])
	} else if strings.Contains(printed, "Permission denied (") {
		message += "\nSet the user and key with ssh_user and ssh_key_file on the Compute, or OPERA_SSH_USER and OPERA_SSH_IDENTITY_FILE."
	}
	return message, neverConnected().MatchString(printed)
}

// probe connects without a control socket and returns what ssh prints.
func (p *Pool) probe(ctx context.Context, route *Route) string {
	var printed strings.Builder
	cmd := route.command([]string{"-o", "ControlPath=none"}, "exit")
	cmd.Stderr = &printed
	group, err := p.watchdog.Start(cmd)
	if err != nil {
		return ""
	}
	defer group.Release()
	defer context.AfterFunc(ctx, group.Kill)()
	if cmd.Wait() == nil {
		return ""
	}
	return printed.String()
}
