// Package parser reads TOSCA 1.0 to 2.0 into one typed model with source
// positions, and checks all that can be judged from the text. Nothing that uses
// the model needs to know which version it came from.
//
// The model is declared in the files model*.go. Parse fills it in phases, whose
// files start with their names:
//
//	load       read the entry file and its imports, and declare their names
//	resolve    flatten each type's inheritance and refinements
//	assemble   merge the service templates, and read their templates
//	verify     check what each function refers to
//
// Grammar is spelt out in the methods of reader, which know the version of the
// file at hand; what types and templates share is in definition*.go. Values are
// read into an Expr (expr*.go) and then conformed to a Schema (conform*.go).
// Inputs and results that arrive later take the same path (raw.go), also
// where only a stored copy of their definition is left (portable.go).
package parser

import (
	"opera/internal/deadline"
	"opera/internal/diag"
	"opera/parser/csar"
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
	// Decrypt reads the !vault values. Without it they are refused.
	Decrypt Decrypter
}

// A parser holds what the files of one Parse share.
type parser struct {
	files    csar.Files
	options  Options
	problems diag.List
	slips    map[slip]*tally
	vaults   vaults
	usage
	model *Definitions

	// omitted is left out of the files, and dispensable may be next time; see unused.go.
	omitted, dispensable omissions
	// absentTypes holds the errors about a type that nothing resembles.
	absentTypes map[*diag.Diagnostic]bool
	// askedArtifacts holds the names that get_artifact is called with.
	askedArtifacts map[string]bool

	entry      *unit
	units      []*unit
	byLocation map[string]*unit // nil for a file that could not be read
	byFile     map[*diag.File]*unit
	profiles   profileFinder
	// libraryNames is nil until a hint needs the names of the built-in types.
	libraryNames map[Kind][]string
	// missingImport says that names may be unknown only for a reported error.
	missingImport bool

	declarations map[symbol][]*declaration
	normative    map[version]map[symbol]*declaration
	simple       *unit    // the Simple Profile of TOSCA 2.0, once imported
	types        []*Type  // those that the user's files define
	linking      []*Type  // the chain of derivations being followed
	pending      []func() // work that waits until the type at hand is complete
}

// Parse reads the file at entry and all that it imports, and reports every
// problem. The model is safe to walk even then: what is broken is left out.
func Parse(files csar.Files, entry string, options Options) (*Definitions, diag.List) {
	limit := deadline.Start(TimeLimit)
	defer limit.Stop()
	p := newParser(files, options, limit)
	p.parse(entry)
	p = withoutUnusedFaults(p, entry)
	p.model.TimeLimit, p.deadline = limit.Limit(), nil
	p.countSlips()
	return p.model, p.problems.Tidy()
}

func newParser(files csar.Files, options Options, limit *deadline.Deadline) *parser {
	return &parser{
		files:          files,
		options:        options,
		usage:          usage{deadline: limit},
		vaults:         vaults{texts: map[string]string{}, unread: map[diag.Position]bool{}},
		slips:          map[slip]*tally{},
		absentTypes:    map[*diag.Diagnostic]bool{},
		askedArtifacts: map[string]bool{},
		byLocation:     map[string]*unit{},
		byFile:         map[*diag.File]*unit{},
		declarations:   map[symbol][]*declaration{},
		normative:      map[version]map[symbol]*declaration{},
	}
}

func (p *parser) parse(entry string) {
	p.model = &Definitions{Location: entry, Service: &Service{Incomplete: true}}
	withinLimits(func() {
		if !p.load(entry) {
			return
		}
		p.resolve()
		services := p.assemble()
		p.verify(services)
		p.runPending()
		p.findDispensable()
		p.publish(p.model, services)
		p.checkVaultsRead()
	})
}

// publish hands over the model, and lets go of the YAML trees.
func (p *parser) publish(d *Definitions, services []*assembly) {
	d.entry, d.Types = p.entry, p.types
	d.Version = p.entry.root.Get(versionKey).Text
	d.Description, d.Metadata = p.entry.header.Description, p.entry.header.Metadata
	d.Service = services[0].Service
	for _, other := range services[1:] {
		if other.Substitution != nil {
			d.Substitutes = append(d.Substitutes, other.Service)
		}
	}
	for _, a := range services {
		a.markImplicitlyAbstract(d.Substitutes)
	}
	for _, u := range p.units {
		u.root = nil
	}
	for _, t := range p.types {
		t.name, t.body = nil, nil
	}
}

// FindTypes returns the types, of any kind, that name means in the entry file.
// It reads normative types on demand, so it is not safe for concurrent use.
func (d *Definitions) FindTypes(name string) []*Type {
	if d.entry == nil {
		return nil
	}
	var types []*Type
	withinLimits(func() {
		for kind := range kindCount {
			if t := d.entry.findType(kind, name); t != nil {
				types = append(types, t)
			}
		}
		d.entry.runPending()
	})
	return types
}
