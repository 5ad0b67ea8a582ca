package git

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"opera/internal/download"
)

// loginHelper gives git the login from the environment, so that no argument holds it.
const loginHelper = `!f() { printf 'username=%s\npassword=%s\n' "$OPERA_GIT_USER" "$OPERA_GIT_PASSWORD"; }; f`

var tracedLocation = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)<= Recv header: location: *(\S+)`) })

// loginSettings returns the options and variables that make git use a login. Submodules and
// LFS files on its server get it when they ask. The remote itself gets it at once, as a
// header, which git would send on to wherever a redirect leads.
func loginSettings(l download.URLLogin, remote string) (options, environment []string) {
	if l.Origins == nil {
		return nil, nil
	}
	environment = []string{"OPERA_GIT_USER=" + l.User, "OPERA_GIT_PASSWORD=" + l.Password}
	for _, origin := range l.Origins {
		// The empty helper turns the user's own off, which would store the login.
		helper := "credential." + origin + ".helper="
		options = append(options, "-c", helper, "-c", helper+loginHelper)
	}
	if l.AppliesTo(remote) {
		environment = append(environment, "OPERA_GIT_HEADER=Authorization: "+download.Basic(l.User, l.Password), "OPERA_GIT_FOLLOW=false")
		options = append(options, "--config-env=http."+remote+".extraHeader=OPERA_GIT_HEADER", "--config-env=http."+remote+".followRedirects=OPERA_GIT_FOLLOW")
	}
	return options, environment
}

// followRedirects moves to where the remote leads, for as long as the login keeps git from that.
func (r *repository) followRedirects(ctx context.Context) error {
	for hops := 0; r.login.AppliesTo(r.remote); hops++ {
		location, err := r.probe(ctx)
		if location == "" {
			return err
		}
		if hops == download.MaxRedirects {
			return fmt.Errorf("it redirects more than the limit of %d times", download.MaxRedirects)
		}
		if r.remote, err = redirected(r.remote, location); err != nil {
			return err
		}
	}
	return nil
}

// probe asks the remote for its HEAD. Only git's trace tells where a redirect leads.
func (r repository) probe(ctx context.Context) (location string, err error) {
	trace := filepath.Join(r.dir, "trace")
	defer os.Remove(trace)
	command := r.command(ctx, "ls-remote", "--", r.remote, "HEAD")
	command.Env = append(command.Env, "GIT_TRACE_CURL="+trace, "GIT_TRACE_CURL_NO_DATA=1", "GIT_TRACE_REDACT=1")
	if err = run(command); err == nil {
		return "", nil
	}
	traced, _ := os.ReadFile(trace) // There is none if git failed before it asked.
	if match := tracedLocation().FindSubmatch(traced); match != nil {
		return string(match[1]), nil
	}
	return "", err
}

// redirected returns the remote that a redirect of git's first request stands for.
func redirected(remote, location string) (string, error) {
	const firstRequest = "/info/refs"
	asked, askedErr := url.Parse(strings.TrimRight(remote, "/") + firstRequest)
	target, targetErr := url.Parse(location)
	if askedErr != nil || targetErr != nil {
		return "", errors.New("it redirects to an invalid URL")
	}
	target = asked.ResolveReference(target)
	target.User, target.RawQuery, target.Fragment = nil, "", ""
	next, isRepository := strings.CutSuffix(target.String(), firstRequest)
	switch {
	case !isRepository || !download.IsWebURL(next):
		return "", errors.New("it redirects to something other than a repository, such as a page for signing in; check the URL and its login")
	case asked.Scheme == "https" && target.Scheme != "https":
		return "", errors.New("it redirects from HTTPS to an unencrypted URL")
	}
	return next, nil
}
