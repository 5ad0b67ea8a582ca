// Package lookup gets the text that a !command, !env or !file stands for, on this
// machine. Its errors never hold that text.
package lookup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"
)

const (
	maxBytes = 4 << 20
	timeout  = 2 * time.Minute
	// maxSaid is how much of a failed command's standard error is quoted.
	maxSaid = 600
)

var errTooLarge = fmt.Errorf("it is larger than the limit of %d MiB", maxBytes>>20)

// Env returns a variable of opera's own environment.
func Env(name string) (string, error) {
	text, isSet := os.LookupEnv(name)
	if !isSet {
		return "", fmt.Errorf("the environment variable %s is not set", name)
	}
	return asText([]byte(text))
}

// OpenFile opens a regular file, and refuses at once what might block.
func OpenFile(path string) (io.ReadCloser, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.Open(path)
}

// File returns a file's text. One of a single line, such as a password, loses its
// line end. A longer one, such as a key, stays whole.
func File(file io.Reader) (string, error) {
	content, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return "", err
	}
	text, err := asText(content)
	if line, rest, _ := strings.Cut(text, "\n"); rest == "" {
		text = strings.TrimSuffix(line, "\r")
	}
	return text, err
}

// Command has sh run a command in a folder, and returns what it printed without the last line ends.
func Command(ctx context.Context, line, folder string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("its command did not end within %s", timeout))
	defer cancel()
	var printed, said bounded
	command := exec.CommandContext(ctx, "/bin/sh", "-c", line)
	command.Dir, command.Stdout, command.Stderr, command.WaitDelay = folder, &printed, &said, time.Second
	// Without a terminal it cannot wait for someone to type.
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	switch err := command.Run(); {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case len(printed) > maxBytes:
		return "", errTooLarge
	case err != nil && !errors.Is(err, exec.ErrWaitDelay): // it may have left an agent running
		return "", fmt.Errorf("its command failed (%w)%s", err, quote(string(said), string(printed)))
	}
	text, err := asText(printed)
	return strings.TrimRight(text, "\r\n"), err
}

// quote returns the end of a command's complaint, without what it had printed.
func quote(said, printed string) string {
	for line := range strings.Lines(printed) {
		if line = strings.TrimSpace(line); line != "" {
			said = strings.ReplaceAll(said, line, "…")
		}
	}
	if said = strings.Join(strings.Fields(said), " "); said == "" {
		return ""
	} else if len(said) > maxSaid {
		said = "…" + said[len(said)-maxSaid:]
	}
	return ": " + strings.ToValidUTF8(said, "")
}

// bounded takes writes until it is past the limit.
type bounded []byte

func (b *bounded) Write(data []byte) (int, error) {
	if len(*b) > maxBytes {
		return 0, errTooLarge
	}
	*b = append(*b, data...)
	return len(data), nil
}

func asText(content []byte) (string, error) {
	switch {
	case len(content) > maxBytes:
		return "", errTooLarge
	case !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0:
		return "", errors.New("it is not UTF-8 text; encode it in Base64")
	}
	return strings.TrimPrefix(string(content), "\ufeff"), nil
}
