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
		return regexp.MustCompile(`(?s)sent by the remote host is\s+(\S+?)\.\s.*Offending \S+ key in ([^\r\n]+):\d+\s.*[Hh]ost key for (\S+) has changed`)
	})
	noise = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\r|(Warning: Permanently added|no such identity: \S*/id_(rsa|ecdsa|ed25519):) .*\n?`)
	})
	neverConnected = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`ssh: connect to host|Could not resolve hostname|Permission denied \(|` +
			`Host key verification failed|kex_exchange_identification|during banner exchange|` + errConfiguration.Error())
	})
)

// Explain puts what ssh printed about a lost or refused connection in plain
// words, and reports whether it is certain that the host never answered.
func (r *Route) Explain(ctx context.Context, printed string) (message string, neverAnswered bool) {
	// With a control socket, ssh hides the errors of a jump host behind these.
	hidden := strings.Contains(printed, "UNKNOWN port 65535") || strings.Contains(printed, "kex_exchange_identification")
	if hidden && r.latest.Host == r.Host.Address {
		printed = r.probe(ctx) + printed
	}
	message = strings.TrimSpace(noise().ReplaceAllString(printed, ""))
	if match := changedKey().FindStringSubmatch(printed); match != nil {
		fingerprint, file, host := match[1], match[2], match[3]
		remedy := "replace or forget its node, which drops the old key"
		if file != r.knownHostsFile() {
			remedy = fmt.Sprintf("drop the key that you pinned: ssh-keygen -f '%s' -R '%s'", file, host)
		}
		message = fmt.Sprintf("the host key of %s has changed (it is now %s), so opera did not connect. "+
			"Someone may be intercepting the connection. If the machine was rebuilt, %s. "+
			"OPERA_SSH_HOST_KEY_CHECKING=false skips the check for a run, and keeps the old key", host, fingerprint, remedy)
	} else if strings.Contains(printed, "you have requested strict checking") {
		message += "\nYour SSH settings say StrictHostKeyChecking=yes, so add the host's key to your known_hosts first."
	} else if strings.Contains(printed, "Permission denied (") && r.Host.Name != "" {
		message += "\nSet the user and key with ansible_user and ansible_ssh_private_key_file in the inventory, or name another key in OPERA_SSH_IDENTITY_FILE."
	} else if strings.Contains(printed, "Permission denied (") {
		message += "\nSet the user and key with ssh_user and ssh_key_file on the Compute, or OPERA_SSH_USER and OPERA_SSH_IDENTITY_FILE."
	}
	return message, neverConnected().MatchString(printed)
}

// probe repeats the latest login without a control socket and returns what ssh prints.
func (r *Route) probe(ctx context.Context) string {
	cmd, err := r.logIn(ctx, r.latest, []string{"-o", "ControlPath=none"}, "exit")
	if err == nil {
		_, err = r.output(ctx, cmd)
	}
	if err == nil {
		return ""
	}
	return err.Error() + "\n"
}
