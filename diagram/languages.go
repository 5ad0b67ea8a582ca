package diagram

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"opera/workflow"
)

// DOT writes a service in the language of Graphviz. Winery's positions are there for neato -n.
func DOT(service *workflow.Service) []byte {
	g := newGraph(service)
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace
	var out bytes.Buffer
	out.WriteString("digraph service {\n  node [shape=box, style=rounded, fontname=Helvetica];\n  edge [fontname=Helvetica, fontsize=10];\n")
	for i, node := range g.nodes {
		fmt.Fprintf(&out, `  n%d [label="%s\n%s"`, i, escape(title(node)), escape(subtitle(node)))
		if at, ok := position(node); ok {
			fmt.Fprintf(&out, `, pos="%s,%s"`, number(at.x), number(-at.y))
		}
		out.WriteString("];\n")
	}
	for _, l := range g.links {
		style := "dashed"
		if l.hosts {
			style = "bold"
		}
		fmt.Fprintf(&out, "  n%d -> n%d [label=\"%s\", style=%s];\n", l.from, l.to, escape(l.words()), style)
	}
	out.WriteString("}\n")
	return out.Bytes()
}

// Mermaid writes a service as a flowchart that GitHub and GitLab draw inside Markdown.
func Mermaid(service *workflow.Service) []byte {
	g := newGraph(service)
	var out bytes.Buffer
	out.WriteString("flowchart TD\n")
	for i, node := range g.nodes {
		fmt.Fprintf(&out, "  n%d[\"%s<br>%s\"]\n", i, mermaidText(title(node)), mermaidText(subtitle(node)))
	}
	for _, l := range g.links {
		arrow := "-.->"
		if l.hosts {
			arrow = "-->"
		}
		fmt.Fprintf(&out, "  n%d %s|\"%s\"| n%d\n", l.from, arrow, mermaidText(l.words()), l.to)
	}
	return out.Bytes()
}

// mermaidText spells punctuation as entity codes, since labels are read as HTML and
// Markdown. A hyphen or an underscore means nothing to either within a word.
func mermaidText(text string) string {
	var out strings.Builder
	inWord := false
	for _, r := range text {
		isLetter := unicode.IsLetter(r) || unicode.IsDigit(r)
		if isLetter || r == ' ' || r > unicode.MaxASCII || inWord && (r == '_' || r == '-') {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
		inWord = isLetter
	}
	return out.String()
}
