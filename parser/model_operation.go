package parser

import (
	"time"

	"opera/internal/diag"
)

// An Interface is a set of operations, with all that types and template say
// about them merged.
type Interface struct {
	Header
	Type          *Type
	Inputs        Table[*Definition] // common to its operations; see InputsOf
	Operations    Table[*Operation]  // all that are declared, implemented or not
	Notifications Table[*Operation]
}

// InputsOf returns the inputs of one of the interface's operations. From lowest
// precedence to highest they come from the type's interface, the type's
// operation, the template's interface and the template's operation. An input
// without Definition.Expr was declared and never given a value.
func (i *Interface) InputsOf(operation *Operation) Table[*Definition] {
	if i.Inputs.Len() == 0 {
		return operation.Inputs
	}
	inputs := i.Inputs.clone()
	for name, own := range operation.Inputs.All() {
		common := inputs.Get(name)
		if common.Expr() == nil || own.assigned || own.Expr() != nil && !common.assigned {
			inputs.set(name, own)
		}
	}
	return inputs
}

// An Operation is an operation or a notification.
type Operation struct {
	Header
	Implementation *Implementation // nil if there is nothing to run
	Inputs         Table[*Definition]
	Outputs        Table[*Definition] // most have a Mapping
}

// An Implementation is what an operation runs.
type Implementation struct {
	Position     diag.Position
	Primary      *Artifact // nil if only the other fields were given
	Dependencies []*Artifact
	Timeout      time.Duration // 0 for no limit
	Host         string        // "", SELF, HOST, SOURCE, TARGET or ORCHESTRATOR

	// names holds how Primary and each dependency were referred to, since a
	// derived type or a template may define an artifact of that name.
	names []string
}

// An Artifact is a file that belongs to a node or an operation. One that an
// implementation gives as a bare path has no Name and no Type.
type Artifact struct {
	Header
	Type       *Type
	File       File
	Repository *Repository // already part of File.Location
	// External marks an image in a registry. Its Location is the name as written.
	External          bool
	Language          Language
	DeployPath        string
	Version           string
	Checksum          string
	ChecksumAlgorithm string
	Properties        Table[*Expr]
}

// Language is how an artifact would be run, going by its type and extension.
type Language uint8

// The languages.
const (
	OtherLanguage Language = iota
	Playbook
	Shell
	Python
)
