package main

import (
	"io"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/creack/pty"
)

const terminalColumns = 40

// onTerminal runs opera on a narrow terminal on which typed has been typed.
func (s *sandbox) onTerminal(typed string, args ...string) (screen string, code int) {
	s.Helper()
	cmd := s.command("opera", args...)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 10, Cols: terminalColumns})
	s.check(err)
	defer terminal.Close()
	_, err = io.WriteString(terminal, typed)
	s.check(err)
	shown, _ := io.ReadAll(terminal) // on Linux the end of a terminal is an error
	return string(shown), exitCode(cmd.Wait())
}

func TestTerminalShowsLiveProgressAndAsksForConsent(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "testdata/shop")
	colour := regexp.MustCompile(`\x1b\[[0-9;]*m`)

	screen, code := s.onTerminal("", "deploy", "service.yaml")
	if code != exitDone || !colour.MatchString(screen) || !strings.Contains(screen, "0 done, 1 running, 1 waiting") {
		t.Fatalf("the deploy ended with %d, and showed %q", code, screen)
	}
	for line := range strings.Lines(regexp.MustCompile(`\x1b\[[0-9;]*[a-zA-Z]|\r`).ReplaceAllString(screen, "")) {
		if strings.Contains(line, "running") && utf8.RuneCountInString(line) > terminalColumns {
			t.Fatalf("a row of the panel wraps: %q", line)
		}
	}

	s.env = append(s.env, "NO_COLOR=1")
	screen, code = s.onTerminal("\n", "update", "--input", "flavour=spicy")
	if code != exitFailed || colour.MatchString(screen) || s.read("journal") != bothParts {
		t.Fatalf("an empty answer ended with %d, and showed %q", code, screen)
	}
	screen, code = s.onTerminal("y\n", "update", "--input", "flavour=spicy")
	if code != exitDone || strings.Count(screen, "1 to replace") != 1 || s.read("journal") != bothParts+"delete app\ncreate app spicy\n" {
		t.Fatalf("yes ended with %d, and showed %q", code, screen)
	}
}

func TestUndeployAsksOnATerminalUnlessForced(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "testdata/shop")
	s.env = append(s.env, "NO_COLOR=1", "OPERA_ALLOW_DELETE=1")
	s.onTerminal("", "deploy", "service.yaml")
	screen, code := s.onTerminal("\n", "undeploy")
	if code != exitFailed || !strings.Contains(screen, "- db") || s.read("journal") != bothParts {
		t.Fatalf("an empty answer ended with %d, and showed %q", code, screen)
	}
	screen, code = s.onTerminal("y\n", "undeploy")
	if code != exitDone || strings.Count(screen, "2 to delete") != 1 || !strings.HasSuffix(s.read("journal"), "delete db\n") {
		t.Fatalf("yes ended with %d, and showed %q", code, screen)
	}
	s.onTerminal("", "deploy", "service.yaml")
	if screen, code = s.onTerminal("n\n", "undeploy", "--force"); code != exitDone || strings.Contains(screen, "(y/N)") {
		t.Fatalf("--force ended with %d, and showed %q", code, screen)
	}
}
