package csar

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

const (
	metaLocation     = "TOSCA-Metadata/TOSCA.meta"
	rootMetaLocation = "TOSCA.meta"
	// maxMetaBytes bounds the first block, which is all that is read.
	maxMetaBytes = 1 << 20
)

// Meta is what a TOSCA.meta file says about the CSAR as a whole. A key that is missing is empty.
type Meta struct {
	Name        string
	ContentType string
	// FileVersion is TOSCA-Meta-File-Version, which older Winery exports call TOSCA-Meta-Version.
	FileVersion      string
	CSARVersion      string
	CreatedBy        string
	EntryDefinitions string
	// OtherDefinitions are the locations of files that hold substitution templates.
	OtherDefinitions []string
}

// ReadMeta reads the source's TOSCA.meta. It returns nil if there is none.
func (s *Source) ReadMeta() (*Meta, error) {
	var meta *Meta
	for _, location := range []string{metaLocation, rootMetaLocation} {
		text, err := s.readText(location, 3*maxMetaBytes) // enough also in UTF-16
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return nil, err
		case meta != nil:
			return nil, fmt.Errorf("%s has both %s and %s; remove one", s.Root, metaLocation, rootMetaLocation)
		}
		if meta, err = parseMeta(text); err == nil && s.options.Standard {
			err = meta.checkStandard()
		}
		if err != nil {
			return nil, fileError(s.Display(location), err)
		}
	}
	return meta, nil
}

func parseMeta(text string) (*Meta, error) {
	fields, err := metaFields(text)
	if err != nil {
		return nil, err
	}
	value := func(key string) string { return unquote(strings.Join(fields[key], " ")) }
	meta := &Meta{
		Name:        value("name"),
		ContentType: value("content-type"),
		FileVersion: cmp.Or(value("tosca-meta-file-version"), value("tosca-meta-version")),
		CSARVersion: value("csar-version"),
		CreatedBy:   value("created-by"),
		// Java's manifest writer folds a long path in mid-word.
		EntryDefinitions: unquote(strings.Join(fields["entry-definitions"], "")),
	}
	for _, name := range quotedFields(strings.Join(fields["other-definitions"], " ")) {
		location, err := Resolve(".", name)
		if err != nil {
			return nil, fmt.Errorf("in Other-Definitions, %w", err)
		}
		meta.OtherDefinitions = append(meta.OtherDefinitions, location)
	}
	return meta, nil
}

// metaFields returns the lines of each value by its lower-case key, up to the
// first later block that describes a single file. Since xOpera reads the file
// as YAML, comments, "---" and stray blank lines are let through.
func metaFields(text string) (map[string][]string, error) {
	fields := map[string][]string{}
	key, number, size, laterBlock := "", 0, 0, false
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
		number, size = number+1, size+len(line)
		trimmed := strings.TrimSpace(line)
		name, value, isPair := strings.Cut(trimmed, ":")
		name = strings.ToLower(strings.TrimSpace(name))
		switch {
		case size > maxMetaBytes:
			return nil, fmt.Errorf("its first block is larger than the limit of %d MiB", maxMetaBytes>>20)
		case trimmed == "":
			key, laterBlock = "", len(fields) > 0
		case trimmed == "---" || strings.HasPrefix(line, "#"):
		case key != "" && (line[0] == ' ' || line[0] == '\t'):
			fields[key] = append(fields[key], trimmed)
		case laterBlock && (!isPair || name == "name" || name == "content-type" || fields[name] != nil):
			return fields, nil
		case !isPair:
			return nil, fmt.Errorf(`line %d is not of the form "Key: value"`, number)
		case name == "entry-definitions" && fields[name] != nil:
			return nil, fmt.Errorf("line %d gives Entry-Definitions a second time; keep one", number)
		default:
			key = name
			fields[key] = []string{strings.TrimSpace(value)}
		}
	}
	return fields, nil
}

func unquote(value string) string {
	return strings.Trim(strings.TrimSpace(value), `"'`)
}

// quotedFields splits at spaces outside double quotes.
func quotedFields(text string) []string {
	var fields []string
	for i, part := range strings.Split(text, `"`) {
		if i%2 == 1 {
			fields = append(fields, part)
		} else {
			fields = append(fields, strings.Fields(part)...)
		}
	}
	return fields
}

func (m *Meta) checkStandard() error {
	switch {
	case !slices.Contains([]string{"1.0", "1.1", "2.0"}, m.CSARVersion):
		return fmt.Errorf("the CSAR-Version is %q; write 1.1 for the Simple Profile or 2.0 for TOSCA 2.0", m.CSARVersion)
	case m.CSARVersion != "2.0" && m.FileVersion == "":
		return errors.New(`the line "TOSCA-Meta-File-Version: 1.1" is missing`)
	case m.CSARVersion != "2.0" && m.CreatedBy == "":
		return errors.New(`the line "Created-By: NAME" is missing`)
	}
	return nil
}
