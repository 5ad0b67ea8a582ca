package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"opera/internal/download"
)

const maxMessageBytes = 2000

// urlLogin matches the login of a URL in a message. A submodule's may have one.
var urlLogin = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://[^/\s]*@`) })

// A repository is a scratch clone. Its own files in dir stay outside its work tree.
type repository struct {
	dir, tree, remote string
	login             download.URLLogin
}

func newRepository(dir, tree, remote string) repository {
	r := repository{dir: dir, tree: tree}
	r.login, r.remote = download.SplitLogin(remote)
	return r
}

// protocolsFrom returns where a remote's redirects and submodules may lead: never
// from HTTPS to plain HTTP, or from another machine to this one's files.
func protocolsFrom(remote string) string {
	switch remote = strings.ToLower(remote); {
	case filepath.IsAbs(remote), strings.HasPrefix(remote, "file://"):
		return "https:ssh:git:http:file"
	case strings.HasPrefix(remote, "https://"):
		return "https:ssh:git"
	}
	return "https:ssh:git:http"
}

// create makes the repository, with the remote as its origin once that has been followed.
func (r *repository) create(ctx context.Context) error {
	if err := os.Mkdir(r.tree, 0o700); err != nil {
		return err
	}
	if _, err := r.git(ctx, "init", "--quiet", "--template=", "--separate-git-dir="+r.dir); err != nil {
		return err
	}
	if err := r.followRedirects(ctx); err != nil {
		return err
	}
	_, err := r.git(ctx, "config", "remote.origin.url", r.remote)
	return err
}

func (r repository) fetch(ctx context.Context, arguments ...string) error {
	_, err := r.git(ctx, append([]string{"fetch", "--quiet", "--no-tags", "--no-auto-gc", "--no-recurse-submodules", "origin"}, arguments...)...)
	return err
}

// git runs a command in the work tree, and returns its output.
func (r repository) git(ctx context.Context, arguments ...string) (string, error) {
	var output strings.Builder
	command := r.command(ctx, arguments...)
	command.Stdout = &output
	err := run(command)
	return strings.TrimSpace(output.String()), err
}

func (r repository) command(ctx context.Context, arguments ...string) *exec.Cmd {
	options, environment := loginSettings(r.login, r.remote)
	options = append(options, "-c", "core.hooksPath="+filepath.Join(r.dir, "hooks"), "-c", "submodule.recurse=false")
	// LFS files are fetched after the checkout, once their size is known.
	options = append(options, "-c", "filter.lfs.process=", "-c", "filter.lfs.smudge=", "-c", "filter.lfs.required=false")
	command := exec.CommandContext(ctx, "git", append(options, arguments...)...)
	command.Dir = r.tree
	command.Env = slices.Concat(slices.DeleteFunc(os.Environ(), namesAnotherRepository), environment,
		[]string{"GIT_TERMINAL_PROMPT=0", "GIT_LITERAL_PATHSPECS=1", "GIT_ALLOW_PROTOCOL=" + protocolsFrom(r.remote)})
	// In a session of its own, ssh has no terminal to ask on, and ends with git.
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	command.WaitDelay = time.Second
	return command
}

func namesAnotherRepository(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
}

func run(command *exec.Cmd) error {
	said := &firstBytes{}
	command.Stderr = said
	err := command.Run()
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		message := urlLogin().ReplaceAll(bytes.Join(bytes.Fields(said.kept), []byte(" ")), []byte("://"))
		return fmt.Errorf("git says: %.*s", maxMessageBytes, message)
	}
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("git is not installed where opera runs; install it")
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil // git is done, and a shared SSH connection keeps its output open.
	}
	return err
}

// firstBytes keeps the start of what a server may go on saying.
type firstBytes struct{ kept []byte }

func (b *firstBytes) Write(data []byte) (int, error) {
	if len(b.kept) < 8*maxMessageBytes {
		b.kept = append(b.kept, data...)
	}
	return len(data), nil
}
