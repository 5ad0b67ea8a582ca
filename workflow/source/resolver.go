package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"opera/internal/diag"
	"opera/internal/disk"
	"opera/internal/value"
	"opera/parser"
	"opera/parser/csar"
	"opera/topology"
	"opera/workflow/secret"
	"opera/workflow/source/lookup"
	"opera/workflow/source/vault"
)

// A Producer is where an !output is read: a state folder, or a deployment of this daemon.
type Producer struct{ Folder, Name string }

// A Produced is an output as another deployment gives it.
type Produced struct {
	parser.Answer
	// Stored is the value as that deployment keeps it, which changes when the output moves.
	Stored any
}

// A Resolver looks up the references of one command, each once.
type Resolver struct {
	Context context.Context
	Options Options
	// Output reads another deployment's output.
	Output func(ctx context.Context, from Producer, name string) (Produced, error)
	// OnDaemon says that a bare name in an !output is a deployment's, unless a command line gave it.
	OnDaemon bool
	// Source finds the service, for the relative paths in inputs that came from no folder of this machine.
	Source func() Source
	// Secrets masks what a failed command has said.
	Secrets func() *secret.Masker
	// Vaults opens the !vault values of inputs.
	Vaults func() *Vaults

	results map[lookupKey]result
	// files is the opened Source, or nil if that cannot be had.
	files  *csar.Source
	opened bool
	// unpack gives commands the files of an archive, in unpacked.
	unpack   func() (string, error)
	unpacked disk.Scratch
}

type lookupKey struct {
	parser.Reference
	folder string
}

type result struct {
	Produced
	err error
}

// Close releases the source, if it was opened. It does nothing for a nil Resolver.
func (r *Resolver) Close() {
	if r != nil && r.files != nil {
		r.files.Close()
	}
	if r != nil && r.unpacked.Dir != "" {
		r.unpacked.Remove()
	}
}

// answer returns an input with the values of its references.
func (r *Resolver) answer(input string, written *topology.Written) (parser.Raw, diag.List) {
	var problems diag.List
	answers := map[parser.Reference]parser.Answer{}
	for _, mention := range written.Raw.References() {
		found := r.lookUp(mention.Reference, written.Folder)
		if answers[mention.Reference] = found.Answer; found.err != nil {
			// The line is not quoted, since a command may hold a token.
			problems.Errorf(mention.Position, "input %q cannot be resolved: %s", input, r.Secrets().Text(found.err.Error())).
				Hint("mend its !%s, or give the input another value", mention.Kind).Sensitive = true
		}
	}
	raw, err := written.Raw.Decrypted(func(ciphertexts []string) ([]string, error) { return r.Vaults().Reopen(ciphertexts) })
	if err != nil {
		problems.Errorf(diag.Position{}, "input %q cannot be decrypted: %v", input, err).Hint("%s", vault.Advice)
	}
	return raw.Answered(answers), problems
}

// Resolve returns the present value of a stored input that has references.
func (r *Resolver) Resolve(input topology.Input) (any, error) {
	if err := r.Options.NoCode.Forbid(fmt.Sprintf("resolving the input %q", input.Name)); err != nil {
		return nil, err
	}
	raw, problems := r.answer(input.Name, input.Written)
	var v any
	if !problems.HasErrors() {
		input.Shape.Secret = true
		v, problems = input.Definition.Read(input.Name, input.Shape, raw)
	}
	if !problems.HasErrors() && v == "" && raw.References() != nil {
		refuseEmpty(&problems, input.Name, raw)
	}
	if problems.HasErrors() && raw.References() == nil {
		return nil, diag.Errorf(diag.Refused, "%s", problems[0].Summary).Advise("To go on, %s.", vault.Advice)
	} else if problems.HasErrors() {
		return nil, diag.Errorf(diag.Refused, "%s", problems[0].Summary).Advise("Mend its reference, or update the deployment with another value for the input.")
	}
	return value.Settled(v), nil
}

// refuseEmpty keeps a pipeline that failed half-way, or a variable that a CI job left blank, from setting an empty password.
func refuseEmpty(problems *diag.List, input string, raw parser.Raw) {
	problems.Errorf(raw.Position(), "input %q is a secret, and its reference gave an empty text", input).Hint(`write "" if it is meant to be empty`).Sensitive = true
}

func (r *Resolver) lookUp(reference parser.Reference, folder string) result {
	key := lookupKey{reference, folder}
	found, known := r.results[key]
	if known {
		return found
	}
	switch reference.Kind {
	case parser.FromEnv:
		found.Value, found.err = lookup.Env(reference.Text)
	case parser.FromCommand:
		found.Value, found.err = r.runCommand(reference.Text, folder)
	case parser.FromFile:
		found.Value, found.err = r.readFile(reference.Text, folder)
	case parser.FromOutput:
		from, output := r.producer(reference.Text, folder)
		found.Produced, found.err = r.Output(r.Context, from, output)
	}
	if r.results == nil {
		r.results = map[lookupKey]result{}
	}
	r.results[key] = found
	return found
}

// producer reads the text of an !output.
func (r *Resolver) producer(text, folder string) (from Producer, output string) {
	place, output := path.Split(text)
	if place = strings.TrimSuffix(place, "/"); r.OnDaemon && folder == "" && !strings.Contains(place, "/") && strings.Trim(place, ".~") == place {
		return Producer{Name: place}, output
	}
	return Producer{Folder: within(existing(folder), place)}, output
}

func (r *Resolver) readFile(name, folder string) (string, error) {
	var file io.ReadCloser
	err := fs.ErrNotExist
	if folder == "" && filepath.IsLocal(within("", name)) && r.source() != nil {
		file, err = r.files.Open(path.Clean(name))
	}
	if errors.Is(err, fs.ErrNotExist) {
		file, err = lookup.OpenFile(within(existing(folder), name))
	}
	if err != nil {
		return "", err
	}
	defer file.Close()
	return lookup.File(file)
}

func (r *Resolver) runCommand(line, folder string) (string, error) {
	start, err := r.workingFolder(folder)
	if err != nil {
		return "", err
	}
	return lookup.Command(r.Context, line, start)
}

// workingFolder returns where a command runs, or "" for opera's own working folder.
func (r *Resolver) workingFolder(folder string) (string, error) {
	switch {
	case folder != "" || r.source() == nil:
		return existing(folder), nil
	case r.files.Kind != csar.Archive:
		return r.files.Root, nil
	case !r.OnDaemon:
		return "", nil
	case r.unpack == nil:
		r.unpack = sync.OnceValues(func() (_ string, err error) {
			if r.unpacked, err = disk.NewScratch(); err != nil {
				return "", err
			}
			return csar.Unpackage(r.files.Root, r.unpacked.Dir)
		})
	}
	return r.unpack()
}

// source may be nil: what is deployed must come down after its source has gone.
func (r *Resolver) source() *csar.Source {
	if !r.opened {
		r.opened = true
		if from := r.Source(); from.Path != "" {
			r.files, _ = csar.Open(from.Path, csar.Options{Offline: true})
		}
	}
	return r.files
}

// existing lets the working folder stand in for that of a project that has moved.
func existing(folder string) string {
	if folder == "" || !disk.Exists(folder) {
		return ""
	}
	return folder
}

// within resolves a path as a shell in that folder would.
func within(folder, name string) string {
	if rest, isHome := strings.CutPrefix(name+"/", "~/"); isHome {
		return filepath.Join(os.Getenv("HOME"), rest)
	} else if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(folder, name)
}
