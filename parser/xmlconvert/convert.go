// Package xmlconvert turns a service in TOSCA 1.0 XML, as Winery writes it and
// OpenTOSCA runs it, into Simple Profile 1.3 YAML.
//
// It starts at the service template and converts the types and artifacts that
// this reaches. Reading an element or attribute marks it, and whatever is still
// unmarked at the end is reported, so nothing is dropped silently.
package xmlconvert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Report says what a conversion wrote and what it could not carry over.
type Report struct {
	// Entry is the path of the new service template.
	Entry string
	// Files are the slash paths, below the output folder, of all that was written.
	Files []string
	Nodes int
	Types int
	Notes []Note
}

// A Note names something that has no equivalent, or that needs the user's hand.
type Note struct {
	// File is the XML file's slash path below the root of the CSAR or repository.
	File string
	Line int
	Text string
}

// converter holds one conversion.
type converter struct {
	library *library
	output  output

	types     map[key]*entityType
	typeOrder []*entityType
	typeNames map[string]bool
	// interfaces holds the operations of each interface type that is not normative.
	interfaces ordered[*ordered[object]]

	nodes         ordered[*node]
	inputs        ordered[*valueType]
	relationships ordered[object]

	notes map[Note]bool
}

// Convert reads source, which is a definitions file, a CSAR (packed or not) or
// a service's folder in a Winery repository, and writes the YAML service into
// outDir. It writes nothing if one of its files exists there already.
func Convert(source, outDir string) (Report, error) {
	library, err := openLibrary(source)
	if err != nil {
		return Report{}, err
	}
	defer library.files.Close()

	c := &converter{library: library, types: map[key]*entityType{}, typeNames: map[string]bool{}, notes: map[Note]bool{}}
	service, err := c.convertService()
	if err != nil {
		return Report{}, err
	}
	c.noteLeftovers()
	report := Report{Nodes: len(c.nodes.names), Types: len(c.typeOrder), Notes: c.sortedNotes()}
	if err := c.output.addDocuments(service, c.typesDocument(), report.Notes); err != nil {
		return Report{}, err
	}
	report.Entry, report.Files, err = c.output.write(outDir, library.files)
	return report, err
}

func (c *converter) note(at *element, format string, args ...any) {
	c.notes[Note{File: at.file, Line: at.line, Text: fmt.Sprintf(format, args...)}] = true
}

func (c *converter) sortedNotes() []Note {
	notes := c.library.unreadable
	for note := range c.notes {
		notes = append(notes, note)
	}
	slices.SortFunc(notes, func(a, b Note) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Text, b.Text))
	})
	return notes
}

// noteLeftovers reports all that the conversion did not read.
func (c *converter) noteLeftovers() {
	var unused []string
	for _, definition := range c.library.definitions {
		switch {
		case definition.read:
			c.noteUnread(definition, definition)
		case definition.file == c.library.entry.file || !c.library.shared:
			unused = append(unused, definition.String())
		}
	}
	if len(unused) > 0 {
		c.note(c.library.entry, "left out, since the service does not use them: %s", strings.Join(unused, ", "))
	}
}

func (c *converter) noteUnread(definition, e *element) {
	for _, attribute := range e.unreadAttributes() {
		c.note(e, "%s: the attribute %s has no equivalent and is left out", e, attribute)
	}
	for _, child := range e.children {
		if child.read {
			c.noteUnread(definition, child)
		} else if !child.isEmpty() {
			c.note(child, "%s: %s has no equivalent and is left out", definition, child)
		}
	}
}
