package source

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"opera/daemon/api"
)

const (
	sizeCheckInterval = 500 * time.Millisecond
	maxMessageBytes   = 2000
)

// checkOut fetches one commit. The repository stays outside the files that are kept.
func (s *Store) checkOut(ctx context.Context, from api.Source) (commit string, err error) {
	scratch, err := s.newScratch()
	if err != nil {
		return "", err
	}
	defer scratch.remove()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	repository := newRepository(filepath.Join(scratch.dir, "git"), from.Git)
	tree := filepath.Join(scratch.dir, "tree")
	go s.watchSize(ctx, cancel, repository.dir, tree)

	commit, err = repository.fetch(ctx, cmp.Or(from.Ref, "HEAD"))
	if err == nil {
		err = repository.unpack(ctx, commit, tree)
	}
	if err := cmp.Or(context.Cause(ctx), err, s.CheckSize(sizeOf(tree)), checkInside(tree, from.Path)); err != nil {
		return "", err
	}
	return commit, s.keep(tree, commit)
}

// watchSize cancels when a folder outgrows the limit, which git has no setting for.
func (s *Store) watchSize(ctx context.Context, cancel context.CancelCauseFunc, dirs ...string) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(sizeCheckInterval):
		}
		for _, dir := range dirs {
			if err := s.CheckSize(sizeOf(dir)); err != nil {
				cancel(err)
			}
		}
	}
}

// sizeOf passes over what it cannot read, since git may be renaming it.
func sizeOf(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

// checkInside refuses a path that is not in tree, or that a link takes outside.
func checkInside(tree, path string) error {
	root, err := os.OpenRoot(tree)
	if err != nil {
		return err
	}
	defer root.Close()
	path = filepath.Clean(path)
	switch _, err := root.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the repository has no %q", path)
	case err != nil:
		return fmt.Errorf("%q does not lead to a file inside the repository", path)
	}
	return nil
}

// A repository is a scratch clone.
type repository struct {
	dir, remote string
	environment []string
}

// newRepository moves the login of an HTTP remote from its URL to the environment.
func newRepository(dir, remote string) repository {
	r := repository{dir: dir, remote: remote}
	r.environment = append(os.Environ(), "GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=http:https:ssh:git:file")
	if address, _ := url.Parse(remote); IsWebURL(remote) && address.User != nil {
		password, _ := address.User.Password()
		login := base64.StdEncoding.EncodeToString([]byte(address.User.Username() + ":" + password))
		r.remote = redactURL(remote)
		// git would send the header on to wherever a redirect leads.
		r.environment = append(r.environment, "GIT_CONFIG_COUNT=2",
			"GIT_CONFIG_KEY_0=http.extraHeader", "GIT_CONFIG_VALUE_0=Authorization: Basic "+login,
			"GIT_CONFIG_KEY_1=http.followRedirects", "GIT_CONFIG_VALUE_1=false")
	}
	return r
}

func (r repository) fetch(ctx context.Context, ref string) (commit string, err error) {
	if _, err := r.git(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return "", err
	}
	if _, err := r.git(ctx, "fetch", "--quiet", "--depth=1", "--no-tags", "--no-auto-gc", "--", r.remote, ref); err != nil {
		return "", err
	}
	return r.git(ctx, "rev-parse", "--verify", "FETCH_HEAD^{commit}")
}

func (r repository) unpack(ctx context.Context, commit, tree string) error {
	if err := os.Mkdir(tree, 0o700); err != nil {
		return err
	}
	if _, err := r.git(ctx, "--work-tree="+tree, "read-tree", "--reset", "-u", commit); err != nil {
		return err
	}
	return setUsualModes(tree)
}

// setUsualModes gives what is below tree the modes that git records, in place of
// those that this process's umask leaves. They end up on the hosts.
func setUsualModes(tree string) error {
	return filepath.WalkDir(tree, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == tree || entry.Type() == fs.ModeSymlink {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if info.Mode()&0o100 != 0 {
			return os.Chmod(path, 0o755)
		}
		return os.Chmod(path, 0o644)
	})
}

func (r repository) git(ctx context.Context, arguments ...string) (string, error) {
	command := exec.CommandContext(ctx, "git", append([]string{"--git-dir=" + r.dir}, arguments...)...)
	command.Env = r.environment
	// In a session of its own, ssh has no terminal to ask on, and ends with git.
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	command.WaitDelay = time.Second
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("git says: %.*s", maxMessageBytes, bytes.Join(bytes.Fields(exit.Stderr), []byte(" ")))
	}
	if errors.Is(err, exec.ErrNotFound) {
		return "", errors.New("git is not installed where the daemon runs; install it")
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil // git is done, and a shared SSH connection keeps its output open.
	}
	return strings.TrimSpace(string(output)), err
}
