package diagram

import (
	"math"
	"strconv"

	"github.com/rivo/uniseg"

	"opera/workflow"
)

// A Layout is a diagram in pixels, with its origin at the top left.
type Layout struct {
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
	// Boxes are in the order of the service's nodes.
	Boxes []Box  `json:"boxes"`
	Edges []Edge `json:"edges"`
}

// A Box is a node. Its texts are not escaped for any markup.
type Box struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Type  string `json:"type"`
	State string `json:"state,omitempty"`
	// Title and Subtitle are cut to fit the box in fonts of 14 and 12 pixels.
	Title    string  `json:"title"`
	Subtitle string  `json:"subtitle"`
	X        float64 `json:"x"`
	Y        float64 `json:"y"`
	Width    float64 `json:"width"`
	Height   float64 `json:"height"`
}

// An Edge is an arrow from a node to one that it needs.
type Edge struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Hosts says that From runs on To.
	Hosts bool `json:"hosts,omitempty"`
	// Name lists the requirements that are not about hosting.
	Name string `json:"name,omitempty"`
	// Path is SVG path data that ends at the border of To.
	Path string `json:"path"`
	// Label is Name, cut short and centred on LabelX and LabelY in a font of 11
	// pixels. It is empty where there is no room, and for a plain dependency.
	Label  string  `json:"label,omitempty"`
	LabelX float64 `json:"label_x,omitempty"`
	LabelY float64 `json:"label_y,omitempty"`
}

const (
	margin      = 24
	boxHeight   = 56
	boxPadding  = 16
	minBoxWidth = 140
	maxBoxWidth = 280
	// Generous averages for one column of text in each font.
	titleLetter    = 8.6
	subtitleLetter = 6.6
	labelLetter    = 6.2
)

type point struct{ x, y float64 }

// A placement is where the centre of each node goes, and how each link runs.
type placement struct {
	boxWidth float64
	centres  []point
	routes   []route
}

// Arrange lays a service out: where Winery placed its nodes, or else in rows,
// with each node above those that it needs. A large one is laid out machine by machine.
func Arrange(service *workflow.Service) *Layout {
	g := newGraph(service)
	p, drawn := placeAsDrawn(g)
	if !drawn {
		p = placeInRows(g.byMachine(), fittingWidth(g))
	}
	p.routeTheRest(g.links)
	layout := &Layout{Width: 2 * margin, Height: 2 * margin, Boxes: []Box{}, Edges: []Edge{}}
	for i, node := range g.nodes {
		box := newBox(node, p.centres[i], p.boxWidth)
		layout.Boxes = append(layout.Boxes, box)
		layout.include(point{box.X + box.Width, box.Y + box.Height})
	}
	labels := newLabeller(layout.Boxes)
	for i, l := range g.links {
		edge := Edge{From: g.nodes[l.from].ID, To: g.nodes[l.to].ID, Hosts: l.hosts, Name: l.name(), Path: p.routes[i].path()}
		labels.place(&edge, l.label(), p.routes[i])
		layout.Edges = append(layout.Edges, edge)
		layout.include(point{edge.LabelX + textWidth(edge.Label, labelLetter)/2, edge.LabelY})
		for _, bend := range p.routes[i].points {
			layout.include(bend)
		}
	}
	return layout
}

func (l *Layout) include(p point) {
	l.Width, l.Height = max(l.Width, math.Ceil(p.x+margin)), max(l.Height, math.Ceil(p.y+margin))
}

func newBox(node workflow.Node, centre point, width float64) Box {
	room := width - 2*boxPadding
	return Box{
		ID: node.ID, Name: node.Name, Type: node.Type, State: node.State,
		Title: shorten(title(node), room, titleLetter), Subtitle: shorten(subtitle(node), room, subtitleLetter),
		X: math.Round(centre.x - width/2), Y: math.Round(centre.y - boxHeight/2), Width: width, Height: boxHeight,
	}
}

// fittingWidth is the one width of all boxes.
func fittingWidth(g *graph) float64 {
	var widest float64
	for _, node := range g.nodes {
		widest = max(widest, textWidth(title(node), titleLetter), textWidth(subtitle(node), subtitleLetter))
	}
	return min(max(2*math.Ceil(widest/2)+2*boxPadding, minBoxWidth), maxBoxWidth)
}

func textWidth(text string, letter float64) float64 {
	return float64(uniseg.StringWidth(text)) * letter
}

// shorten cuts the middle out of a text, since similar names tend to differ at their ends.
func shorten(text string, room, letter float64) string {
	runes := []rune(text)
	for keep := min(len(runes), int(room/letter)) - 1; textWidth(text, letter) > room && keep >= 0; keep-- {
		tail := keep / 3
		text = string(runes[:keep-tail]) + "…" + string(runes[len(runes)-tail:])
	}
	return text
}

func (p point) String() string { return number(p.x) + " " + number(p.y) }

func number(f float64) string { return strconv.Itoa(int(math.Round(f))) }
