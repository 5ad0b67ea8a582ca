package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"opera/executor"
)

// stage fills an owner-only folder. It returns the working folder, which lies
// deep enough in there for the files that belong above it.
func stage(ctx context.Context, private string, op executor.Operation, contents executor.Contents) (string, error) {
	depth := 0
	for _, file := range op.Files {
		levels, _ := file.Above()
		depth = max(depth, levels)
	}
	for _, lent := range op.Project.Lent {
		levels, _ := executor.File{Path: lent.Path}.Above()
		depth = max(depth, levels)
	}
	folder := private + strings.Repeat("/opera-work", depth)
	for _, file := range op.Files {
		isSource := file.Path == op.Primary || ansibleSource().MatchString(file.Path)
		if err := stageFile(ctx, filepath.Join(folder, file.Path), file, contents, isSource); err != nil {
			return "", fmt.Errorf("cannot stage %s: %w", file.Path, err)
		}
	}
	for _, lent := range op.Project.Lent {
		if err := stageLent(folder, lent); err != nil && !errors.Is(err, fs.ErrExist) {
			return "", fmt.Errorf("cannot stage %s: %w", lent.Path, err)
		}
	}
	return folder, nil
}

func stageLent(folder string, lent executor.Lent) error {
	if _, rest := (executor.File{Path: lent.Path}).Above(); !filepath.IsLocal(rest) {
		return errors.New("it lies outside the operation's folder")
	}
	path := filepath.Join(folder, lent.Path)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if lent.Origin != "" {
		return os.Symlink(lent.Origin, path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, lent.Mode.Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(lent.Content)
	return errors.Join(err, file.Close())
}

// ansibleSource matches the files that Ansible reads as YAML and never copies.
var ansibleSource = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\.\./)*((roles/[^/]+/)?(tasks|handlers|defaults|meta|vars|group_vars|host_vars)/.*\.ya?ml|(opera-project/)?ansible\.cfg)$`)
})

// stageFile writes a source in UTF-8, which is all that Ansible reads, and any other file as it is.
func stageFile(ctx context.Context, path string, file executor.File, contents executor.Contents, isSource bool) error {
	if err := errors.Join(ctx.Err(), os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return err
	}
	if file.Folder {
		return errors.Join(os.MkdirAll(path, 0o700), os.Chmod(path, file.Permissions()))
	}
	source, err := contents.Open(file.Digest)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { target.Close() })()
	if isSource {
		_, err = io.Copy(target, transform.NewReader(source, unicode.BOMOverride(transform.Nop)))
	} else {
		_, err = io.Copy(target, source)
	}
	return errors.Join(err, target.Chmod(file.Permissions()), target.Close())
}
