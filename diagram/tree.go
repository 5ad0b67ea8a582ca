package diagram

import (
	"bytes"
	"fmt"

	"opera/workflow"
)

// maxTreeDepth is where indenting stops, so that a long chain of hosts takes linear room.
const maxTreeDepth = 16

// Tree writes a service for a terminal: each node beneath the one that it runs on,
// with what else it needs.
func Tree(service *workflow.Service) []byte {
	t := &tree{graph: newGraph(service), guests: map[int][]int{}}
	for node := range t.nodes {
		t.guests[t.host(node)] = append(t.guests[t.host(node)], node)
	}
	for _, root := range t.guests[-1] {
		t.write(root, -1, "", "", 0)
	}
	return t.text.Bytes()
}

type tree struct {
	*graph
	guests map[int][]int // by host; -1 for those that have none
	text   bytes.Buffer
}

// write puts branch before the node's own line, and indent before those beneath it.
func (t *tree) write(node, host int, branch, indent string, depth int) {
	fmt.Fprintf(&t.text, "%s%s  (%s)\n", branch, t.name(node), withState(t.nodes[node], shortType(t.nodes[node])))
	guests := t.guests[node]
	stem := "    "
	if len(guests) > 0 {
		stem = "│   "
	}
	for _, i := range t.out[node] {
		switch l := t.links[i]; {
		case l.label() != "":
			fmt.Fprintf(&t.text, "%s%sneeds %s → %s\n", indent, stem, l.label(), t.name(l.to))
		case len(l.names) > 0:
			fmt.Fprintf(&t.text, "%s%sneeds %s\n", indent, stem, t.name(l.to))
		case l.to != host:
			fmt.Fprintf(&t.text, "%s%salso runs on %s\n", indent, stem, t.name(l.to))
		}
	}
	for i, guest := range guests {
		fork, below := "├── ", "│   "
		if i == len(guests)-1 {
			fork, below = "└── ", "    "
		}
		if depth >= maxTreeDepth {
			below = ""
		}
		t.write(guest, node, indent+fork, indent+below, depth+1)
	}
}

// name adds the name that commands take to a display name, which need not be unique.
func (t *tree) name(node int) string {
	shown, own := title(t.nodes[node]), oneLine(t.nodes[node].Name)
	if shown == own {
		return own
	}
	return shown + " [" + own + "]"
}
