package xmlconvert

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"opera/parser/csar"
	"opera/parser/yamldoc"
)

const (
	serviceFile = "service.yaml"
	typesFile   = "types.yaml"
	// NotesFile keeps the report's notes beside the converted service.
	NotesFile = "conversion-notes.txt"
)

// output is the files to write, by their slash paths.
type output struct{ files ordered[outputFile] }

// An outputFile is a text, or a copy of the file at the location source.
type outputFile struct {
	text       string
	source     string
	executable bool
	// missing reserves the path for a file that the user has to supply.
	missing bool
}

// add returns the path that it gave to a file: in dir, unless another file has that name there.
func (o *output) add(dir, name string, file outputFile) string {
	if !filepath.IsLocal(name) {
		name = plainName(name)
	}
	dir = freeName(dir, func(dir string) bool {
		return o.files.has(path.Join(dir, name)) && o.files.get(path.Join(dir, name)) != file
	})
	o.files.set(path.Join(dir, name), file)
	return path.Join(dir, name)
}

func (o *output) addDocuments(service, types object, notes []Note) error {
	for _, document := range []field{{serviceFile, service}, {typesFile, types}} {
		var text strings.Builder
		if err := yamldoc.EncodeCompact(&text, document.value); err != nil {
			return err
		}
		o.files.set(document.name, outputFile{text: spaced(text.String())})
	}
	o.files.set("TOSCA-Metadata/TOSCA.meta", outputFile{
		text: "TOSCA-Meta-File-Version: 1.1\nCSAR-Version: 1.1\nCreated-By: opera convert\nEntry-Definitions: " + serviceFile + "\n",
	})
	if len(notes) > 0 {
		var text strings.Builder
		for _, note := range notes {
			fmt.Fprintf(&text, "%s\n  %s:%d\n", note.Text, note.File, note.Line)
		}
		o.files.set(NotesFile, outputFile{text: text.String()})
	}
	return nil
}

// spaced puts an empty line before each section of a YAML document, unless that would lengthen a block of text.
func spaced(document string) string {
	if strings.Contains(document, "|+") {
		return document
	}
	var text strings.Builder
	for line := range strings.Lines(document) {
		if text.Len() > 0 && line[0] != ' ' && line[0] != '\n' {
			text.WriteByte('\n')
		}
		text.WriteString(line)
	}
	return text.String()
}

// write writes all of the files or none, and returns the entry file's path and the files' names.
func (o *output) write(dir string, source csar.Files) (entry string, written []string, err error) {
	for _, name := range o.files.names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil && !o.files.get(name).missing {
			return "", nil, fmt.Errorf("%s exists already, so nothing was written; give a new or empty folder", filepath.Join(dir, name))
		}
	}
	for _, name := range o.files.names {
		if o.files.get(name).missing {
			continue
		}
		if err := o.files.get(name).write(filepath.Join(dir, name), source); err != nil {
			for _, name := range written {
				os.Remove(filepath.Join(dir, name))
			}
			return "", nil, err
		}
		written = append(written, name)
	}
	return filepath.Join(dir, serviceFile), written, nil
}

func (f outputFile) write(name string, source csar.Files) (err error) {
	content := io.NopCloser(strings.NewReader(f.text))
	if f.source != "" {
		if content, err = source.Open(f.source); err != nil {
			return err
		}
	}
	defer content.Close()
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	mode := fs.FileMode(0o666)
	if f.executable {
		mode = 0o777
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(name)
	}
	return err
}
