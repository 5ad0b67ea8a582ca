package galaxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	collections "github.com/apenella/go-ansible/v2/pkg/galaxy/collection/install"
	roles "github.com/apenella/go-ansible/v2/pkg/galaxy/role/install"

	"opera/internal/diag"
	"opera/parser/csar"
)

const installTimeout = 15 * time.Minute

// An installer runs ansible-galaxy in a copy of the files that it reads, since the source may be an archive.
type installer struct {
	*requirements
	source csar.Lister
	// project, target and temporary are folders in one scratch folder.
	project, target, temporary string
	warnings                   []string
}

// run fills the target folder.
func (i *installer) run(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, installTimeout, errors.New("it took longer than the limit of "+installTimeout.String()))
	defer cancel()
	if err := i.copyProject(); err != nil {
		return err
	}
	for _, file := range i.files {
		if file.roles != nil {
			options := &roles.AnsibleGalaxyRoleInstallOptions{RoleFile: file.location, RolesPath: filepath.Join(i.target, rolesName)}
			if err := i.start(ctx, roles.NewAnsibleGalaxyRoleInstallCmd(roles.WithGalaxyRoleInstallOptions(options))); err != nil {
				return err
			}
		}
		if file.collections != nil {
			options := &collections.AnsibleGalaxyCollectionInstallOptions{RequirementsFile: file.location, CollectionsPath: filepath.Join(i.target, collectionsName)}
			if err := i.start(ctx, collections.NewAnsibleGalaxyCollectionInstallCmd(collections.WithGalaxyCollectionInstallOptions(options))); err != nil {
				return err
			}
		}
	}
	return i.tidy()
}

func (i *installer) copyProject() error {
	files, _ := i.source.ListAll("ansible.cfg") // it may name servers
	for _, file := range i.files {
		files = append(files, csar.Entry{Location: file.location})
	}
	for _, file := range append(files, i.named...) {
		if err := CopyOut(i.source, file, i.project); err != nil {
			return err
		}
	}
	return os.MkdirAll(i.target, 0o755)
}

// CopyOut writes a file of a source to its place below a folder.
func CopyOut(source csar.Lister, file csar.Entry, folder string) error {
	path := filepath.Join(folder, file.Location)
	content, err := source.Open(file.Location)
	if err != nil {
		return err
	}
	defer content.Close()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	copied, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, file.Mode.Perm()|0o644)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, content)
	return errors.Join(err, copied.Close())
}

func (i *installer) start(ctx context.Context, line interface{ Command() ([]string, error) }) error {
	args, err := line.Command()
	if err != nil {
		return err
	}
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Dir = i.project
	// With no other folders to look in, it skips nothing as installed on this machine.
	command.Env = append(os.Environ(),
		"ANSIBLE_ROLES_PATH="+filepath.Join(i.target, rolesName), "ANSIBLE_COLLECTIONS_PATH="+filepath.Join(i.target, collectionsName),
		"ANSIBLE_COLLECTIONS_SCAN_SYS_PATH=false", "ANSIBLE_LOCAL_TEMP="+i.temporary, "ANSIBLE_GALAXY_CACHE_DIR="+filepath.Join(i.temporary, "answers"),
		"ANSIBLE_LOG_PATH="+os.DevNull, "ANSIBLE_NOCOLOR=1", "ANSIBLE_FORCE_COLOR=0", "GIT_TERMINAL_PROMPT=0", "LC_ALL="+utf8Locale())
	if named := os.Getenv("ANSIBLE_CONFIG"); named != "" {
		named, _ = filepath.Abs(named) // without a working folder it stays as it is
		command.Env = append(command.Env, "ANSIBLE_CONFIG="+named)
	}
	// Without a terminal, neither git nor ssh can wait for a password.
	command.SysProcAttr, command.WaitDelay = &syscall.SysProcAttr{Setsid: true}, time.Second
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	var printed strings.Builder
	command.Stderr = &printed
	err = command.Run()
	said := i.messages(printed.String())
	switch {
	case err == nil:
		// What git says comes unmarked.
		if at := messageStart.FindStringIndex(printed.String()); at != nil {
			i.warnings = append(i.warnings, i.messages(printed.String()[at[0]:])...)
		}
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return missing("ansible-galaxy", "`apt install ansible-core`, `brew install ansible` or `pipx install ansible-core`")
	case strings.Contains(strings.ToLower(strings.Join(said, " ")), "could not find/use git"), strings.Contains(strings.Join(said, " "), "Could not find git executable"):
		return missing("git", "`apt install git` or `brew install git`")
	}
	return errors.New(cmp.Or(strings.Join(said, "; "), err.Error()))
}

func missing(program, how string) error {
	return diag.Errorf(diag.Refused, "%s is not on the PATH", program).Advise("install it with %s", how)
}

var (
	messageStart = regexp.MustCompile(`(?m)^(?:\[(?:WARNING|ERROR|DEPRECATION WARNING)\]:|ERROR!)[ -]*`)
	urlLogin     = regexp.MustCompile(`(https?://)[^/\s]+@`)
	// noise matches advice that a user of opera cannot follow, and the scratch folder's names.
	noise = regexp.MustCompile(`you can use --ignore-errors.*|- use --force to change.*| in directory \S+ \(rc=\d+\)|Cloning into '.*?'\.\.\. |.*deprecation_warnings=False.*|Already on '.*|Switched to a new branch.*|Note: switching to.*|Meta file \S+ is empty.*`)
)

// messages returns each warning and error on one line.
func (i *installer) messages(printed string) (all []string) {
	for _, message := range messageStart.Split(printed, -1) {
		message = noise.ReplaceAllString(strings.Join(strings.Fields(message), " "), "")
		message = strings.NewReplacer(i.project+"/", "", i.target, Folder).Replace(urlLogin.ReplaceAllString(message, "$1"))
		if message = strings.TrimSpace(message); message != "" && !slices.Contains(all, message) {
			all = append(all, message)
		}
	}
	return all
}

var installDate = regexp.MustCompile(`(?m)^install_date:.*\n`)

// tidy takes out what differs each time, and the parts of collections that no run reads.
func (i *installer) tidy() (err error) {
	target := os.DirFS(i.target)
	for _, pattern := range []string{"*.info", "*/*/tests", "*/*/docs", "*/*/FILES.json"} {
		for _, name := range glob(target, collectionsName+"/ansible_collections/"+pattern) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(i.target, name)))
		}
	}
	for _, name := range glob(target, rolesName+"/*/"+roleMarker) {
		path := filepath.Join(i.target, name)
		text, readErr := os.ReadFile(path)
		err = errors.Join(err, readErr, os.WriteFile(path, installDate.ReplaceAll(text, nil), 0o644))
	}
	if err != nil {
		return fmt.Errorf("cannot tidy what it installed: %w", err)
	}
	return nil
}
