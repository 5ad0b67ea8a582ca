package diagram

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"strings"

	"opera/workflow"
)

const svgStyle = `<style>
text{font-family:system-ui,-apple-system,"Segoe UI",Helvetica,Arial,sans-serif;fill:#59636e}
.page{fill:#fff}
.box{fill:#f6f8fa;stroke:#b6bfc9}
.title{font-size:14px;font-weight:600;fill:#1f2328}
.subtitle{font-size:12px}
.label{font-size:11px;text-anchor:middle;fill:#0a58b8;stroke:#fff;stroke-width:5px;stroke-linejoin:round;paint-order:stroke}
.hosts{fill:none;stroke:#7d8793;stroke-width:2;marker-end:url(#hosts)}
.needs{fill:none;stroke:#2f7de1;stroke-width:1.5;stroke-dasharray:5 3;marker-end:url(#needs)}
.good{fill:#eaf8ee;stroke:#2da44e}.bad{fill:#ffeeed;stroke:#cf222e}.busy{fill:#fff8dc;stroke:#bf8700}
@media (prefers-color-scheme:dark){
text{fill:#9fa8b2}.page{fill:#0d1117}.box{fill:#1b222c;stroke:#48515c}.title{fill:#f0f6fc}
.label{fill:#79b8ff;stroke:#0d1117}
.good{fill:#12281a;stroke:#2ea043}.bad{fill:#331417;stroke:#f85149}.busy{fill:#2e2410;stroke:#d29922}}
</style>
`

const (
	svgArrow = `<marker id="%s" viewBox="0 0 10 10" refX="9" refY="5" markerWidth="9" markerHeight="9" ` +
		`markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0L10 5L0 10z" fill="%s"/></marker>` + "\n"
	svgLegend = `<g class="subtitle" transform="translate(%d %s)">` +
		`<path class="hosts" d="M0 0h32"/><text x="40" y="4">runs on</text>` +
		`<path class="needs" d="M108 0h32"/><text x="148" y="4">needs</text></g>` + "\n"
	legendWidth, legendHeight = 200, 28
)

// SVG draws a service as a picture that follows the viewer's light or dark theme.
func SVG(service *workflow.Service) []byte {
	layout := Arrange(service)
	width, height := number(max(layout.Width, legendWidth+2*margin)), number(layout.Height+legendHeight)
	var out bytes.Buffer
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="%s" height="%s" viewBox="0 0 %[1]s %[2]s" role="img" aria-label="The nodes of a service and what each needs">`+"\n", width, height)
	out.WriteString(svgStyle)
	fmt.Fprintf(&out, svgArrow, "hosts", "#7d8793")
	fmt.Fprintf(&out, svgArrow, "needs", "#2f7de1")
	out.WriteString(`<rect class="page" width="100%" height="100%"/>` + "\n")
	for _, edge := range layout.Edges {
		writeEdge(&out, edge)
	}
	for _, box := range layout.Boxes {
		writeBox(&out, box)
	}
	for _, edge := range layout.Edges {
		if edge.Label != "" {
			fmt.Fprintf(&out, `<text class="label" x="%s" y="%s">%s</text>`+"\n", number(edge.LabelX), number(edge.LabelY+4), xmlText(edge.Label))
		}
	}
	if len(layout.Edges) > 0 {
		fmt.Fprintf(&out, svgLegend, margin, number(layout.Height+4))
	}
	out.WriteString("</svg>\n")
	return out.Bytes()
}

func writeEdge(out *bytes.Buffer, edge Edge) {
	class, tip := "needs", edge.From+" needs "+edge.To+": "+edge.Name
	if edge.Hosts {
		class, tip = "hosts", edge.From+" runs on "+edge.To
	}
	fmt.Fprintf(out, `<path class="%s" d="%s"><title>%s</title></path>`+"\n", class, edge.Path, xmlText(tip))
}

func writeBox(out *bytes.Buffer, box Box) {
	fmt.Fprintf(out, `<g transform="translate(%s)"><title>%s</title>`, point{box.X, box.Y}, xmlText(box.Name+" ("+box.Type+")"))
	fmt.Fprintf(out, `<rect class="%s" width="%s" height="%s" rx="8"/>`, boxClass(box.State), number(box.Width), number(box.Height))
	fmt.Fprintf(out, `<text class="title" x="%d" y="24">%s</text>`, boxPadding, xmlText(box.Title))
	fmt.Fprintf(out, `<text class="subtitle" x="%d" y="42">%s</text></g>`+"\n", boxPadding, xmlText(box.Subtitle))
}

func boxClass(state string) string {
	switch state {
	case "", "initial":
		return "box"
	case "started":
		return "box good"
	case "error":
		return "box bad"
	}
	return "box busy"
}

func xmlText(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(oneLine(text))) // a Builder's writes do not fail
	return out.String()
}
