package diagram

import (
	"math"
	"strings"
)

// A route is the course of a link. If curved, it passes each point going straight down.
type route struct {
	points []point
	curved bool
}

func (r route) path() string {
	var out strings.Builder
	out.WriteString("M" + r.points[0].String())
	for i, to := range r.points[1:] {
		from := r.points[i]
		if !r.curved || math.Abs(from.x-to.x) < 1 {
			out.WriteString("L" + to.String())
			continue
		}
		middle := (from.y + to.y) / 2
		out.WriteString("C" + point{from.x, middle}.String() + " " + point{to.x, middle}.String() + " " + to.String())
	}
	return out.String()
}

// routeTheRest draws a straight line for each link that has no route yet.
func (p placement) routeTheRest(links []link) {
	for i, l := range links {
		if from, to := p.centres[l.from], p.centres[l.to]; p.routes[i].points == nil {
			p.routes[i].points = []point{p.border(from, to), p.border(to, from)}
		}
	}
}

// border is where the line from a box's centre towards another point leaves the box.
func (p placement) border(centre, towards point) point {
	dx, dy := towards.x-centre.x, towards.y-centre.y
	scale := 1 / max(math.Abs(dx)/(p.boxWidth/2), math.Abs(dy)/(boxHeight/2), 1)
	return point{centre.x + dx*scale, centre.y + dy*scale}
}

// along returns the point at a share t of the route's first stretch.
func (r route) along(t float64) point {
	from, to := r.points[0], r.points[1]
	across, down := t, t
	if r.curved {
		across, down = t*t*(3-2*t), 1.5*t*(1-t)+t*t*t
	}
	return point{from.x + across*(to.x-from.x), from.y + down*(to.y-from.y)}
}

// A labeller puts labels where they cover neither a box nor each other. It knows
// which cells of a grid are taken.
type labeller map[[2]int]bool

const (
	cellWidth, cellHeight = 24, 8
	labelHeight           = 12
	maxLabelWidth         = 150
)

func newLabeller(boxes []Box) labeller {
	l := labeller{}
	for _, box := range boxes {
		l.take(cells(point{box.X + box.Width/2, box.Y + box.Height/2}, box.Width, box.Height))
	}
	return l
}

func (l labeller) place(edge *Edge, label string, r route) {
	if label == "" {
		return
	}
	text := shorten(label, maxLabelWidth, labelLetter)
	width := textWidth(text, labelLetter)
	for _, t := range []float64{0.5, 0.3, 0.7, 0.2, 0.8} {
		at := r.along(t)
		at.x = max(at.x, width/2+2)
		if wanted := cells(at, width, labelHeight); l.free(wanted) {
			l.take(wanted)
			edge.Label, edge.LabelX, edge.LabelY = text, math.Round(at.x), math.Round(at.y)
			return
		}
	}
}

func (l labeller) free(cells [][2]int) bool {
	for _, cell := range cells {
		if l[cell] {
			return false
		}
	}
	return true
}

func (l labeller) take(cells [][2]int) {
	for _, cell := range cells {
		l[cell] = true
	}
}

func cells(centre point, width, height float64) (covered [][2]int) {
	for x := int(centre.x-width/2) / cellWidth; x <= int(centre.x+width/2)/cellWidth; x++ {
		for y := int(centre.y-height/2) / cellHeight; y <= int(centre.y+height/2)/cellHeight; y++ {
			covered = append(covered, [2]int{x, y})
		}
	}
	return covered
}
