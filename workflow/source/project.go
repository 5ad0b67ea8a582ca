package source

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"opera/executor"
	"opera/internal/ansiblecfg"
	"opera/parser/csar"
	"opera/topology"
	"opera/workflow/source/bundle"
	"opera/workflow/source/vault"
)

// This file is where Ansible gets what a revision does not store. What a revision
// does store of a project, such as more roles, goes into Service.files.Project.

// ansibleEnvironment returns the variables that ansible-inventory gets beside opera's own.
// What they name is put in scratch.
func (s *Service) ansibleEnvironment(scratch string) ([]string, error) {
	env, err := s.requiredCollections(scratch)
	if err != nil {
		return nil, err
	}
	passwords, lacking := s.vaults().Passwords(0)
	if passwords == nil && lacking != nil {
		return nil, fmt.Errorf("%w; %s", lacking, vault.Advice)
	}
	variables, err := executor.VaultVariables(scratch, passwords)
	for name, setting := range variables {
		env = append(env, name+"="+setting)
	}
	return env, err
}

// maxLent bounds a file of a key or a password.
const maxLent = 1 << 20

// A Lender completes operations with their project, of which it reads the keys and
// passwords from the source as that is now.
type Lender struct {
	// Path is where the source is, which may have gone.
	Path string
	// Run names the run that the operations belong to.
	Run string

	lent map[string]*executor.Lent
}

// Root is the folder or archive that the service is read from, or "" for a stored copy.
func (s *Service) Root() string {
	if s == nil || s.source == nil {
		return ""
	}
	return s.source.Root
}

// Describe gives an operation, which stands for one of a graph, its project.
func (l *Lender) Describe(operation *executor.Operation, stage *bundle.Stage, of *topology.Operation) {
	host := of.InventoryName()
	if key := operation.Host.KeyFile; operation.Host.Name != "" && ansiblecfg.IsRelative(key) && operation.Kind != executor.Playbook {
		if lent := l.lend(bundle.Loan{Location: key, Private: true}); lent != nil {
			operation.Project.Lent = []executor.Lent{{Path: key, Content: lent.Content}}
		}
	}
	if operation.Kind != executor.Playbook {
		return
	}
	stage.Describe(operation, host)
	if operation.Project.Inventory != nil {
		operation.Project.Run = l.Run
	}
	for _, loan := range stage.Loans() {
		if lent := l.lend(loan); lent != nil {
			placed := *lent
			placed.Path = loan.Path
			operation.Project.Lent = append(operation.Project.Lent, placed)
		}
	}
}

// lend returns nil for what the source does not have. Ansible says so if it needs that.
func (l *Lender) lend(loan bundle.Loan) *executor.Lent {
	key := loan.Location
	if !loan.Private {
		key += "/"
	}
	if lent, isKnown := l.lent[key]; isKnown {
		return lent
	}
	if l.lent == nil {
		l.lent = map[string]*executor.Lent{}
	}
	l.lent[key] = nil
	source, err := csar.OpenFiles(l.Path)
	if err != nil {
		return nil
	}
	defer source.Close()
	origin, _ := filepath.Abs(filepath.Join(source.Root, loan.Location))
	switch {
	case loan.Private:
		l.lent[key] = readPrivate(source, loan.Location, origin)
	case source.Kind != csar.Archive:
		l.lent[key] = &executor.Lent{Origin: origin}
	}
	return l.lent[key]
}

// readPrivate follows a path or a link out of a folder, as Ansible would.
func readPrivate(source *csar.Source, location, origin string) *executor.Lent {
	var content io.ReadCloser
	var mode os.FileMode
	if source.Kind == csar.Archive {
		if entries, _ := source.List(location); len(entries) == 1 {
			content, _ = source.Open(location)
			mode = entries[0].Mode
		}
	} else if info, err := os.Stat(origin); err == nil && info.Mode().IsRegular() {
		if file, err := os.Open(origin); err == nil {
			content, mode = file, info.Mode()
		}
	}
	if content == nil {
		return nil
	}
	defer content.Close()
	text, err := io.ReadAll(io.LimitReader(content, maxLent))
	if err != nil {
		return nil
	}
	return &executor.Lent{Content: text, Mode: 0o600 | mode&0o100}
}
