package client

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"path/filepath"
	"strings"

	"opera/daemon/api"
	"opera/internal/diag"
	"opera/workflow"
)

// A Packer writes the template, folder or CSAR at path as one CSAR.
type Packer func(path string, w io.Writer) error

// withSource turns a request's path into a source that the daemon can reach.
func (d *Deployment) withSource(ctx context.Context, request workflow.Request) (api.RunRequest, error) {
	body, given := api.RunRequest{Request: request}, workflow.PartOrZero[workflow.Source](request)
	switch {
	case len(given.ProfilePaths) > 0:
		return body, diag.Errorf(diag.Refused, "the server cannot read folders of profiles; copy the profiles into the service")
	case given.Path == "" && given.Offline:
		return body, diag.Errorf(diag.Refused, "on a server, being offline is a setting of the source; name the service with it")
	case given.Path == "":
		return body, nil
	case IsGit(given.Path):
		body.From = gitSource(given.Path)
	case strings.Contains(given.Path, "://"):
		body.From.URL = given.Path
	default:
		upload, err := d.upload(ctx, given.Path)
		if err != nil {
			return body, err
		}
		absolute, _ := filepath.Abs(given.Path)
		body.From.Upload, body.From.Name = upload.ID, filepath.Base(absolute)
	}
	body.From.Offline = given.Offline
	return body, nil
}

// IsGit reports whether a command's argument names a git repository: by git+ in
// front, by a form that only git has, or by .git at its end.
func IsGit(argument string) bool {
	repository, _, _ := strings.Cut(argument, "#")
	for _, prefix := range []string{"git+", "git@", "git://", "ssh://", "file://"} {
		if strings.HasPrefix(repository, prefix) {
			return true
		}
	}
	return strings.HasSuffix(strings.TrimRight(repository, "/"), ".git")
}

// OwnRef returns the argument that names a ref of the deployment's own repository.
func OwnRef(ref string) string { return "git+#" + ref }

func gitSource(argument string) api.Source {
	repository, within, _ := strings.Cut(strings.TrimPrefix(argument, "git+"), "#")
	if repository != "" && !strings.Contains(repository, ":") {
		// A daemon on this machine has another working folder.
		repository, _ = filepath.Abs(repository)
	}
	ref, path, _ := strings.Cut(within, ":")
	return api.Source{Git: repository, Ref: ref, Path: path}
}

func (d *Deployment) upload(ctx context.Context, path string) (api.Upload, error) {
	reader, writer := io.Pipe()
	packed := make(chan error, 1)
	go func() {
		err := d.pack(path, writer)
		packed <- err
		writer.CloseWithError(err)
	}()
	// Only this function closes the pipe, so an error before that is the packer's own.
	defer reader.Close()
	// The files are listed before the first byte. If the upload began sooner, a daemon
	// whose data folder is among them would be sent its own growing copy without end.
	content := bufio.NewReader(reader)
	if _, err := content.Peek(1); err != nil {
		return api.Upload{}, diag.Errorf(diag.Invalid, "%v", err)
	}
	upload, err := ask[api.Upload](ctx, d.client, call{method: http.MethodPost, path: "/uploads", body: content})
	select {
	case packErr := <-packed:
		if packErr != nil {
			return upload, diag.Errorf(diag.Invalid, "%v", packErr)
		}
	default:
	}
	return upload, err
}
