package parser

import (
	"math"
	"time"

	"opera/internal/diag"
)

// Unbounded is the upper bound of a Bounds that has none.
const Unbounded = math.MaxInt

// Bounds is an inclusive range of counts.
type Bounds struct{ Min, Max int }

// Definitions is all that an entry file defines and imports.
type Definitions struct {
	// TimeLimit is the processor time that a service of this size may take.
	TimeLimit time.Duration

	Location    string
	Version     string // the entry file's tosca_definitions_version, for display
	Description string
	Metadata    Metadata

	// Service is the entry file's service template merged with those that it
	// imports. It is never nil.
	Service *Service
	// Substitutes are the imported service templates that have substitution
	// mappings, in the order of their imports. They are not part of Service.
	Substitutes []*Service
	// Types are the types that the files define, without the normative ones.
	Types []*Type

	entry *unit
}

// Metadata holds the scalar entries of a metadata section, as written.
type Metadata map[string]string

// Header is what all named parts of the model have.
type Header struct {
	Name        string
	Position    diag.Position // of the name
	Description string
	Metadata    Metadata
}

// A Repository is a place from which imports and artifacts are fetched. Parse
// has given its credential to the csar.Files.
type Repository struct {
	Header
	URL string

	from string // the file that defines it
}

// A Function is one that a TOSCA 2.0 file defines.
type Function struct {
	Header
	Signatures []*Signature
}

// A Signature is one way to call a Function.
type Signature struct {
	Arguments      []*Schema
	Optional       []*Schema // may follow Arguments
	Variadic       bool      // the last argument may be repeated
	Result         *Schema
	Implementation *Implementation
}
