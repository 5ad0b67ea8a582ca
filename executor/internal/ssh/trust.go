package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
)

// maxJumps ends a circle of jump hosts.
const maxJumps = 10

var errConfiguration = errors.New("ssh refuses its configuration")

// A lookup asks OpenSSH what the user has set up for the hosts of one Login.
type lookup struct {
	*Route
	config, folder string
	// seen holds the answers. With other ones, an open connection no longer stands for the Login.
	seen []string
}

// settings are those that apply to one destination, by their names in lower case.
type settings map[string]string

// keyName is what ssh looks for among known hosts.
func (s settings) keyName() string {
	return cmp.Or(s["hostkeyalias"], withPort(s["hostname"], s["port"]))
}

func withPort(host, port string) string {
	if port == "22" {
		return host
	}
	return "[" + host + "]:" + port
}

func (l *lookup) settings(ctx context.Context, destination []string) (settings, error) {
	cmd := l.command("ssh", append([]string{"-G", "-F", l.config}, destination...)...)
	cmd.Dir = l.folder
	output, err := l.output(ctx, cmd)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errConfiguration, err)
	}
	l.seen = append(l.seen, output)
	found := settings{}
	for line := range strings.Lines(output) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		found[name] = value
	}
	return found, nil
}

// jumpRules returns the configuration that checks the keys of a destination's jump hosts, and their names.
func (l *lookup) jumpRules(ctx context.Context, destination settings, jumpsLeft int) (rules, names []string, err error) {
	if destination["proxyjump"] == "" {
		return nil, nil, nil
	}
	for i, hop := range strings.Split(destination["proxyjump"], ",") {
		name, port := splitHop(hop)
		if jumpsLeft == 0 {
			return nil, nil, fmt.Errorf("%w: the jump hosts lead in a circle, through %s", errConfiguration, name)
		}
		args := []string{"--", name}
		if port != "" {
			args = append([]string{"-p", port}, args...)
		}
		jump, err := l.settings(ctx, args)
		if err != nil {
			return nil, nil, err
		}
		rules = slices.Concat(rules, []string{"Host " + name}, l.trust(ctx, jump, jump.keyName()))
		names = append(names, name)
		if i == 0 { // the others are reached through the one before
			further, _, err := l.jumpRules(ctx, jump, jumpsLeft-1)
			if err != nil {
				return nil, nil, err
			}
			rules = append(rules, further...)
		}
	}
	return rules, names, nil
}

// splitHop takes [ssh://][user@]host[:port], where the host may be in brackets.
func splitHop(hop string) (name, port string) {
	hop = strings.TrimPrefix(hop[strings.LastIndex(hop, "@")+1:], "ssh://")
	if name, port, err := net.SplitHostPort(hop); err == nil {
		return name, port
	}
	return strings.Trim(hop, "[]"), ""
}

// trust returns the settings that check a host's key. One that the user has pinned is the only
// one that counts. Otherwise the first that is seen is added to the deployment's, as filedAs.
func (l *lookup) trust(ctx context.Context, host settings, filedAs string) []string {
	l.mu.Lock()
	l.reached[strings.ToLower(filedAs)] = true
	l.mu.Unlock()
	if !checksHostKeys(l.env) {
		return []string{"UserKnownHostsFile=/dev/null", "StrictHostKeyChecking=no"}
	}
	usersFiles := l.existing(host["userknownhostsfile"])
	var files []string
	for _, file := range usersFiles {
		files = append(files, quote(strings.ReplaceAll(file, "%", "%%")))
	}
	rules := []string{"HashKnownHosts=no", "UpdateHostKeys=no", "CheckHostIP=no"}
	if l.isPinned(ctx, host.keyName(), append(usersFiles, l.existing(host["globalknownhostsfile"])...)) {
		return append(rules, "StrictHostKeyChecking=yes", "UserKnownHostsFile="+cmp.Or(strings.Join(files, " "), "/dev/null"))
	}
	if !strings.EqualFold(filedAs, host.keyName()) {
		rules = append(rules, "HostKeyAlias="+filedAs)
	}
	checking := "accept-new"
	if host["stricthostkeychecking"] == "true" {
		checking = "yes"
	}
	// ssh writes to the first file. The user's may still revoke a key.
	return append(rules, "StrictHostKeyChecking="+checking, "UserKnownHostsFile="+strings.Join(append([]string{l.knownHostsFile()}, files...), " "))
}

// existing returns the files of a list, in which ssh does not tell a space within a name from one between two.
func (l *lookup) existing(list string) (files []string) {
	words := strings.Split(list, " ")
	for first := range words {
		for last := first; last < len(words); last++ {
			if path := l.locate(strings.Join(words[first:last+1], " "), l.folder); isFile(path) {
				files = append(files, path)
			}
		}
	}
	return files
}

// isPinned reports whether the files hold a key or an authority for the name.
func (l *lookup) isPinned(ctx context.Context, name string, files []string) (pinned bool) {
	for _, file := range files {
		found, _ := l.output(ctx, l.command("ssh-keygen", "-q", "-F", name, "-f", file)) // fails if there is none
		l.seen = append(l.seen, found)
		for line := range strings.Lines(found) {
			pinned = pinned || !strings.HasPrefix(line, "@revoked")
		}
	}
	return pinned
}
