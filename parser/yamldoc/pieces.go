package yamldoc

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"opera/internal/diag"
)

// The library builds a whole document on one processor, in a tree several times
// the size of ours. So the one section that grows with a service is cut between
// its entries and read in pieces, side by side. A cut in a wrong place, such as
// within quotes, leaves a piece that does not stand alone. That piece and those
// after it are read with the rest of the file.
const (
	bulkKey   = "node_templates"
	pieceSize = 64 << 10
)

// A bulk is a text, parted around the entries of its bulkKey.
type bulk struct {
	before, after string
	keyLine       int
	entries       int
	pieces        []*piece
}

type piece struct {
	builder
	text string
	node *Node // nil unless it stands alone
}

// findBulk returns nil if the text has no bulkKey in block style.
func findBulk(file *diag.File, text string, size int) *bulk {
	end, number := 0, 0
	for line := range strings.Lines(text) {
		end, number = end+len(line), number+1
		if indent := indentOf(line); indent > 0 && strings.TrimRight(line[indent:], " \r\n") == bulkKey+":" {
			k := &bulk{before: text[:end], keyLine: number}
			k.cut(file, text[end:], indent, size)
			return k
		}
	}
	return nil
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// cut parts the block that text starts with, below a key at keyIndent.
func (k *bulk) cut(file *diag.File, text string, keyIndent, size int) {
	start, end, entryIndent, lines := 0, 0, -1, k.keyLine
	endPiece := func() {
		k.pieces = append(k.pieces, &piece{builder: builder{file: file, skippedLines: lines}, text: text[start:end]})
		start, lines = end, lines+strings.Count(text[start:end], "\n")
	}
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
				if k.entries++; k.entries > 1 && end-start >= size {
					endPiece()
				}
			}
		}
		end += len(line)
	}
	endPiece()
	k.after = text[end:]
}

// inPieces is document for a text that has a bulk. Without ok, what looked like
// one was none, and the text must be parsed as a whole.
func (b *builder) inPieces(k *bulk) (root *Node, ok bool) {
	if k.entries > maxEntries {
		b.tooWide(diag.Position{File: b.file, Line: int32(k.keyLine)})
		return nil, true
	}
	alone := k.parseAlone()
	var tail strings.Builder
	for _, p := range k.pieces[len(alone):] {
		tail.WriteString(p.text)
	}
	// A merge key among the entries must see them all.
	if len(alone) == 0 || strings.Contains(tail.String(), "<<") {
		return nil, false
	}
	if !b.fits(CountValues(k.before)+CountValues(tail.String())+CountValues(k.after), maxValuesAtOnce) {
		return nil, true
	}
	last := alone[len(alone)-1]
	blanks := strings.Repeat("\n", last.skippedLines+strings.Count(last.text, "\n")-k.keyLine)
	if root = b.document(k.before+blanks+tail.String()+k.after, 0); root == nil {
		return nil, true
	}
	section := k.sectionIn(root, alone[0].node.Position.Column)
	if section == nil {
		b.problems = nil
		return nil, false
	}
	entries := make([]Node, 0, 2*k.entries)
	for _, p := range alone {
		entries, b.problems = append(entries, p.node.Children...), append(b.problems, p.problems...)
	}
	*section = Node{Kind: Map, Position: alone[0].node.Position, Children: b.withoutDuplicates(append(entries, section.Children...))}
	if b.stopped() {
		return nil, true
	}
	return root, true
}

// sectionIn returns what is left under the bulkKey: nothing, or more entries in
// the same column. It returns nil if the key was only text that looks like it.
func (k *bulk) sectionIn(root *Node, column uint16) *Node {
	for _, parent := range root.Entries() {
		key, n := parent.Entry(bulkKey)
		if (n.Is(Null) && n.Text == "" || isBlockMap(n) && n.Position.Column == column) && int(key.Position.Line) == k.keyLine {
			return n
		}
	}
	return nil
}

func isBlockMap(n *Node) bool {
	return n.Is(Map) && n.Len() > 0 && n.Children[0].Position.Column == n.Position.Column
}

// parseAlone returns the pieces up to the first that does not stand alone.
func (k *bulk) parseAlone() []*piece {
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, p := range k.pieces {
		if failed.Err() == nil {
			group.Go(p.parse)
		}
	}
	if group.Wait() == nil {
		return k.pieces
	}
	return k.pieces[:slices.IndexFunc(k.pieces, func(p *piece) bool { return p.node == nil })]
}

func (p *piece) parse() (err error) {
	const depth = 2
	// A panic recurs when the piece is read with the rest, where the caller can recover it.
	defer func() {
		if recover() != nil || p.node == nil {
			err = errors.New("the piece does not stand alone")
		}
	}()
	if strings.Contains(p.text, "<<") || len(p.text) > 2*pieceSize && CountValues(p.text) > maxValuesAtOnce {
		return nil
	}
	if n := p.document(p.text, depth); isBlockMap(n) && p.anchors == nil {
		p.node = n
	}
	return nil
}
