package yamldoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"

	"opera/parser/diag"
)

// The limits on one document.
const (
	MaxSize    = 64 << 20  // bytes
	MaxDepth   = 200       // levels of nesting
	MaxAliased = 3_000_000 // values that aliases may stand for
	MaxValues  = 8_000_000 // keys, values and list items
	MaxEntries = 250_000   // keys of one map
	// maxValuesAtOnce is how many of them may lie outside the node templates.
	maxValuesAtOnce = 3_000_000
)

// Read parses one YAML or JSON document. An empty one gives a Null node. The
// node is nil only if the text could not be read at all.
func Read(location string, r io.Reader) (*Node, diag.List) {
	var problems diag.List
	file := &diag.File{Location: location}
	var text strings.Builder
	size, err := io.Copy(&text, Decoded(r))
	switch {
	case err != nil:
		problems.Errorf(diag.Position{File: file}, "cannot read %s: %v", location, err)
		return nil, problems
	case size > MaxSize:
		problems.Errorf(diag.Position{File: file}, "the file is larger than the limit of %d MB", MaxSize>>20).
			Hint("split it into several files and import them")
		return nil, problems
	}
	file.Text = text.String()
	return Parse(file)
}

// Decoded returns r as UTF-8 without a byte order mark, cut just past MaxSize.
func Decoded(r io.Reader) io.Reader {
	return io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxSize+1)
}

// Parse is Read for a text that is already in memory as UTF-8.
func Parse(file *diag.File) (*Node, diag.List) {
	b := builder{file: file}
	if !b.fits(file.Text, MaxValues) {
		return nil, b.problems
	}
	text := forLibrary(file.Text)
	if root, problems := parseInPieces(file, text, pieceSize); root != nil || problems != nil {
		return root, problems
	}
	root := b.document(text, 0)
	return root, b.problems
}

func (b *builder) fits(text string, limit int) bool {
	if countValues(text) <= limit {
		return true
	}
	b.problems.Errorf(diag.Position{File: b.file}, "the file holds more than the limit of %d values", limit).
		Hint("split it into several files and import them")
	return false
}

// document parses text as a node at some depth, and returns nil for an error.
func (b *builder) document(text string, depth int) *Node {
	if !b.fits(text, maxValuesAtOnce) {
		return nil
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	root := &Node{Position: diag.Position{File: b.file}}
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return root
		case err != nil:
			b.syntaxError(err)
			return nil
		case document.Content[0].Tag == "!!null" && document.Content[0].Value == "":
			continue
		case root.Kind != Null:
			b.problems.Errorf(b.position(document.Content[0]), "the file holds a second YAML document").
				Hint("remove the --- line above it, or give it a file of its own")
			return nil
		}
		if b.build(root, document.Content[0], depth); b.refused {
			return nil
		}
	}
}

// countValues estimates a document's values before the library, which needs
// some hundred bytes for each, is let loose on it.
func countValues(text string) int {
	count := func(mark string) int { return strings.Count(text, mark) }
	keys, items := count(":")+count("? ")+count("?\n"), count("- ")+count("-\n")+count("-\r")+count("[")
	return max(2*keys+items+count(","), 2*count(",")) // {a, b} has a null for each key
}

var versionDirective = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\A((?:[ \t]*(?:#.*)?\r?\n|%TAG.*\n)*%YAML[ \t]+)1\.2`)
})

// forLibrary rewrites what is valid YAML 1.2 but refused by the library,
// keeping every line where it is.
func forLibrary(text string) string {
	if strings.HasPrefix(strings.TrimSpace(text), "{") && json.Valid([]byte(text)) {
		return jsonAsYAML(text)
	}
	if !strings.Contains(text, "%YAML") {
		return text
	}
	return versionDirective().ReplaceAllString(text, "${1}1.1")
}

var escapedJSONString = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
})

// jsonAsYAML replaces tabs, and the escapes that only JSON has: \/ and surrogate pairs.
func jsonAsYAML(text string) string {
	text = strings.ReplaceAll(text, "\t", " ")
	if !strings.Contains(text, `\`) {
		return text
	}
	return string(escapedJSONString().ReplaceAllFunc([]byte(text), func(quoted []byte) []byte {
		var s string
		if !bytes.ContainsRune(quoted, '\\') || json.Unmarshal(quoted, &s) != nil {
			return quoted
		}
		return []byte(strconv.Quote(s))
	}))
}
