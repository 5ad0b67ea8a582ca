package diag

import (
	"fmt"
	"strings"
	"sync"
)

// A File is a source text that positions point into.
type File struct {
	Location string
	Text     string // UTF-8

	indexed sync.Once
	starts  []int32 // of each line in Text, and one past its end
}

// maxLine cuts short, in bytes, a line that no person wrote.
const maxLine = 8 << 10

// Line returns the text of a line, counted from 1, or "" if there is none.
func (f *File) Line(number int) string {
	if number < 1 {
		return ""
	}
	f.indexed.Do(func() {
		f.starts = []int32{0}
		for line := range strings.Lines(f.Text) {
			f.starts = append(f.starts, f.starts[len(f.starts)-1]+int32(len(line)))
		}
	})
	if number >= len(f.starts) {
		return ""
	}
	line := f.Text[f.starts[number-1]:f.starts[number]]
	return strings.TrimRight(line[:min(len(line), maxLine)], "\r\n")
}

// A Position is a stretch of one line of a file. The zero Position is unknown,
// and one without a line means the file as a whole.
type Position struct {
	File   *File
	Line   int32  // from 1
	Column uint16 // in characters, from 1; 0 if unknown
	Length uint16 // in characters
}

// String returns "location:line:column", or as much of it as is known.
func (p Position) String() string {
	if p.File == nil {
		return ""
	}
	return formatPlace(p.File.Location, int(p.Line), int(p.Column))
}

func formatPlace(location string, line, column int) string {
	switch {
	case line == 0:
		return location
	case column == 0:
		return fmt.Sprintf("%s:%d", location, line)
	}
	return fmt.Sprintf("%s:%d:%d", location, line, column)
}
