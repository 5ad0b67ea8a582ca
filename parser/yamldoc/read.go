package yamldoc

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"

	"opera/internal/diag"
)

// Read parses one YAML or JSON document. An empty one gives a Null node. The
// node is nil only if the text could not be read at all.
func Read(location string, r io.Reader) (*Node, diag.List) {
	text, err := ReadText(r)
	file := &diag.File{Location: location, Text: text}
	if err != nil {
		var problems diag.List
		problems.Errorf(diag.Position{File: file}, "%v", err)
		return nil, problems
	}
	return Parse(file)
}

// ReadText returns the text of a file of up to MaxSize, as UTF-8 without a byte order mark.
func ReadText(r io.Reader) (string, error) {
	// In chunks, so that refusing an endless file takes no more room than MaxSize.
	const chunkSize = 1 << 20
	var chunks []string
	decoded := transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	for size := 0; ; {
		chunk, err := io.ReadAll(io.LimitReader(decoded, chunkSize))
		chunks, size = append(chunks, string(chunk)), size+len(chunk)
		switch {
		case err != nil:
			return "", fmt.Errorf("cannot read the file: %w", err)
		case size > MaxSize:
			return "", fmt.Errorf("the file is larger than the limit of %d MB; split it into several files", MaxSize>>20)
		case len(chunk) < chunkSize:
			return strings.Join(chunks, ""), nil
		}
	}
}

// Parse is Read for a text that is already in memory as UTF-8.
func Parse(file *diag.File) (*Node, diag.List) {
	b := builder{file: file}
	root := b.parse(file.Text)
	return root, b.problems
}

func (b *builder) parse(text string) *Node {
	if CountValues(text) > maxValues {
		b.problems.Errorf(diag.Position{File: b.file}, "the file holds more than the limit of %d values", maxValues).
			Hint("split it into several files and import them")
		return nil
	}
	if root, isJSON := b.fromJSON(text); isJSON {
		return root
	}
	if b.refuseWrapping(text) {
		return nil
	}
	text = withoutVersion12(text)
	hidden := disguised(text)
	b.disguised = hidden != text
	return b.document(hidden)
}

// document returns nil for an error.
func (b *builder) document(text string) *Node {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	root := &Node{Position: diag.Position{File: b.file}}
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return root
		case err != nil && !b.markedAnchors && strings.Contains(err.Error(), "alphabetic or numeric") && withPlainAnchors(text) != text:
			b.markedAnchors = true
			return b.document(withPlainAnchors(text))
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
		if b.build(root, document.Content[0], 0); b.stopped() {
			return nil
		}
	}
}

var versionDirective = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\A((?:[ \t]*(?:#.*)?\r?\n|%TAG.*\n)*%YAML[ \t]+)1\.2`)
})

// withoutVersion12 rewrites the directive %YAML 1.2, which the library refuses.
func withoutVersion12(text string) string {
	if !strings.Contains(text, "%YAML") {
		return text
	}
	return versionDirective().ReplaceAllString(text, "${1}1.1")
}
