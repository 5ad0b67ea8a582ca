// Package diagram draws a service's nodes and the requirements between them.
//
// Arrange gives the boxes and arrows as plain data, for whoever draws them: SVG
// here, and the web page in a browser. Tree, DOT and Mermaid write the same graph
// as text. No other program is needed, names stay text in every format, and the
// work grows about as the nodes and requirements do.
package diagram

import (
	"cmp"
	"strings"
	"unicode"

	"opera/workflow"
)

// A graph is a service with its nodes numbered.
type graph struct {
	nodes []workflow.Node
	links []link
	// out and in hold, for each node, the indexes of its links.
	out, in [][]int
}

// A link stands for all the requirements that one node has of another.
type link struct {
	from, to int
	hosts    bool
	names    []string // of those that are not about hosting
}

func newGraph(service *workflow.Service) *graph {
	g := &graph{nodes: service.Nodes, out: make([][]int, len(service.Nodes)), in: make([][]int, len(service.Nodes))}
	index := make(map[string]int, len(g.nodes))
	for i, node := range g.nodes {
		index[node.ID] = i
	}
	for from, node := range g.nodes {
		linkTo := map[int]int{}
		for _, requirement := range node.Requirements {
			to, known := index[requirement.Target]
			if !known || to == from {
				continue
			}
			if _, linked := linkTo[to]; !linked {
				linkTo[to] = g.addLink(from, to)
			}
			if l := &g.links[linkTo[to]]; requirement.Hosts {
				l.hosts = true
			} else {
				l.names = append(l.names, requirement.Name)
			}
		}
	}
	return g
}

func (g *graph) addLink(from, to int) int {
	i := len(g.links)
	g.links = append(g.links, link{from: from, to: to})
	g.out[from] = append(g.out[from], i)
	g.in[to] = append(g.in[to], i)
	return i
}

func (l link) name() string { return oneLine(strings.Join(l.names, ", ")) }

// label is the name, unless that is the requirement that all nodes have, which says
// no more than the arrow does.
func (l link) label() string {
	if name := l.name(); name != "dependency" {
		return name
	}
	return ""
}

// words say what a link means, where no legend does.
func (l link) words() string {
	if l.hosts {
		return cmp.Or(l.label(), "runs on")
	}
	return cmp.Or(l.label(), "needs")
}

// host returns the node that a node runs on, or -1.
func (g *graph) host(node int) int {
	for _, i := range g.out[node] {
		if g.links[i].hosts {
			return g.links[i].to
		}
	}
	return -1
}

// title is Winery's display name, with the instance's number if there are several.
func title(node workflow.Node) string {
	if display := node.Metadata["displayName"]; display != "" {
		return oneLine(display + strings.TrimPrefix(node.Name, node.Template))
	}
	return oneLine(cmp.Or(node.Name, node.ID))
}

// subtitle is the state, if any, and the last part of the type's name. Winery makes
// that the display name too, and then the node's own name says more.
func subtitle(node workflow.Node) string {
	if shortType(node) == node.Metadata["displayName"] {
		return withState(node, node.Name)
	}
	return withState(node, shortType(node))
}

// shortType cuts at no dot that a digit follows, since Winery puts versions in names.
func shortType(node workflow.Node) string {
	for i := len(node.Type) - 2; i >= 0; i-- {
		if node.Type[i] == ':' || node.Type[i] == '.' && !unicode.IsDigit(rune(node.Type[i+1])) {
			return node.Type[i+1:]
		}
	}
	return node.Type
}

func withState(node workflow.Node, text string) string {
	if node.State == "" {
		return oneLine(text)
	}
	return oneLine(node.State + " · " + text)
}

// oneLine replaces the characters that would break a line or steer a terminal.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return ' '
		}
		return r
	}, text)
}
