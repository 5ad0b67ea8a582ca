package parser

import "slices"

// A NamedFile is a file or folder that a deployment of the service may need.
type NamedFile struct {
	File
	IsPlaybook bool
}

// Imported returns the locations of the entry file and all that it imports, and
// whether those are all: none has failed to be read.
func (d *Definitions) Imported() (locations []string, complete bool) {
	if d.entry == nil {
		return nil, false
	}
	for _, u := range d.entry.units {
		if !u.builtIn {
			locations = append(locations, u.location)
		}
	}
	return locations, !d.entry.missingImport
}

// NamedFiles returns what the templates' operations run and are given, whatever
// the inputs and however many instances there are.
func (d *Definitions) NamedFiles() (files []NamedFile) {
	add := func(a *Artifact, runs bool) {
		if a != nil && !a.External && a.File.Location != "" {
			files = append(files, NamedFile{a.File, runs && a.Language == Playbook})
		}
	}
	addOperations := func(interfaces Table[*Interface]) (found bool) {
		for i := range interfaces.Values() {
			for o := range i.Operations.Values() {
				if o.Implementation != nil && o.Implementation.Primary != nil {
					found = true
					add(o.Implementation.Primary, true)
					for _, dependency := range o.Implementation.Dependencies {
						add(dependency, false)
					}
				}
			}
		}
		return found
	}
	for _, service := range append([]*Service{d.Service}, d.Substitutes...) {
		for n := range service.Nodes.Values() {
			operates := addOperations(n.Interfaces)
			for a := range n.Artifacts.Values() {
				// Any other, such as a machine's image, is only described.
				if operates || a.DeployPath != "" || d.entry.askedArtifacts[a.Name] {
					add(a, false)
				}
			}
			for _, a := range n.Requirements {
				if a.Relationship != nil {
					addOperations(a.Relationship.Interfaces)
				}
			}
			for requirement := range n.Type.Requirements.Values() {
				assigned := slices.ContainsFunc(n.Requirements, func(a *RequirementAssignment) bool { return a.Definition == requirement })
				if requirement.Relationship != nil && (assigned || requirement.Count.Min > 0) {
					addOperations(requirement.Relationship.Interfaces)
				}
			}
		}
	}
	return files
}
