package yamldoc

import (
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"opera/parser/diag"
)

// The library builds a whole document on one processor, in a tree several times
// the size of ours. So the one section that grows with a service is cut between
// its entries and read in pieces, side by side. A cut in a wrong place, such as
// within quotes, leaves a piece that does not parse, and is never trusted.
const (
	bulkKey   = "node_templates"
	pieceSize = 64 << 10
)

var bulkLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^ +` + bulkKey + `: *\r?\n`)
})

type piece struct {
	builder
	text string
	node Node
}

// parseInPieces returns two nils if the text must be parsed as a whole instead.
func parseInPieces(file *diag.File, text string, size int) (*Node, diag.List) {
	if len(text) < 2*size {
		return nil, nil
	}
	found := bulkLine().FindStringIndex(text)
	if found == nil {
		return nil, nil
	}
	before := text[:found[1]]
	keyLine := strings.Count(before, "\n")
	pieces, entries, after := cut(text[found[1]:], indentOf(text[found[0]:]), size)
	lines := keyLine
	for _, p := range pieces {
		p.builder = builder{file: file, skippedLines: lines}
		lines += strings.Count(p.text, "\n")
	}
	rest := builder{file: file}
	root := rest.document(before+strings.Repeat("\n", lines-keyLine)+after, 0)
	bulk := emptySectionAt(root, keyLine)
	if bulk != nil && entries > MaxEntries {
		rest.tooWide(bulk.Position)
		return nil, rest.problems
	}
	if len(pieces) == 0 || bulk == nil || !parseAll(pieces) {
		return nil, nil
	}
	*bulk = pieces[0].node
	bulk.Children = make([]Node, 0, 2*entries)
	for _, p := range pieces {
		bulk.Children, rest.problems = append(bulk.Children, p.node.Children...), append(rest.problems, p.problems...)
	}
	bulk.Children = rest.withoutDuplicates(bulk.Children)
	return root, rest.problems
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// cut parts the block that text starts with, below a key at keyIndent.
func cut(text string, keyIndent, size int) (pieces []*piece, entries int, after string) {
	start, end, entryIndent := 0, 0, -1
	for line := range strings.Lines(text) {
		if content := strings.TrimSpace(line); content != "" && content[0] != '#' {
			indent := indentOf(line)
			if indent <= keyIndent {
				break
			}
			if entryIndent < 0 {
				entryIndent = indent
			}
			if indent == entryIndent && !strings.ContainsAny(content[:1], "-:") {
				if entries++; end-start >= size {
					pieces, start = append(pieces, &piece{text: text[start:end]}), end
				}
			}
		}
		end += len(line)
	}
	if entryIndent >= 0 {
		pieces = append(pieces, &piece{text: text[start:end]})
	}
	return pieces, entries, text[end:]
}

// emptySectionAt returns the value of bulkKey if it was found at that line,
// rather than text that looks like it.
func emptySectionAt(root *Node, line int) *Node {
	for _, section := range root.Entries() {
		if key, n := section.Entry(bulkKey); n.Is(Null) && n.Text == "" && int(key.Position.Line) == line {
			return n
		}
	}
	return nil
}

// parseAll reports whether each piece is a block map that stands alone.
func parseAll(pieces []*piece) bool {
	const depth = 2
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, p := range pieces {
		group.Go(func() error {
			n := p.document(p.text, depth)
			if n.Is(Map) && p.anchors == nil && !strings.Contains(p.text, "<<") && n.Len() > 0 && n.Children[0].Position.Column == n.Position.Column {
				p.node = *n
			}
			return nil
		})
	}
	_ = group.Wait() // No piece returns an error.
	return !slices.ContainsFunc(pieces, func(p *piece) bool { return p.node.Kind != Map })
}
