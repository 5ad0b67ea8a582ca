// Package parser reads TOSCA 1.0 to 2.0 into one typed model with source
// positions, and checks all that can be judged from the text. Nothing that uses
// the model needs to know which version it came from.
package parser

import (
	"opera/parser/csar"
	"opera/parser/diag"
)

// Options say how to read a service.
type Options struct {
	// Standard judges by the OASIS standard alone: opera's extensions are off,
	// and what is otherwise tolerated with a warning is an error.
	Standard bool
	// OtherDefinitions are the locations of more files that may hold substitutes.
	OtherDefinitions []string
	// Winery says that Eclipse Winery wrote the files.
	Winery bool
	// ProfileFolders is the number of "profiles:N/" folders in the csar.Files.
	ProfileFolders int
}

// Parse reads the file at entry and all that it imports, and reports every
// problem. The model is safe to walk even then: what is broken is left out.
func Parse(_ csar.Files, entry string, _ Options) (*Definitions, diag.List) {
	var problems diag.List
	problems.Errorf(diag.Position{}, "reading templates is not written yet")
	return &Definitions{Location: entry, Service: &Service{}, entry: nil}, problems
}

// FindTypes returns the types, of any kind, that name means in the entry file.
func (d *Definitions) FindTypes(string) []*Type { return nil }

type unit struct{}

type resolution struct{ role Role }

func (t *Type) isCalled(name string) bool { return t != nil && t.Name == name }
