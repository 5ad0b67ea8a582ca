package diagram

import (
	"cmp"
	"math"
	"slices"
)

const (
	boxGap       = 32
	rowPitch     = boxHeight + 72
	componentGap = 48
	// lanesPerLink bounds the work on links that pass many rows. Once it is used
	// up, they run behind the boxes rather than between them.
	lanesPerLink = 16
	sweeps       = 6
)

// A slot is a place in a row: a box, or a lane that lets links pass between boxes.
type slot struct {
	row          int
	x, wanted    float64 // of the centre
	width        float64 // zero for a lane
	above, below []*slot
}

// A drawing is one component in rows.
type drawing struct {
	rows          [][]*slot
	boxes         map[int]*slot   // by node
	courses       map[int][]*slot // by link, from its source's box to its target's
	width, height float64
}

// placeInRows draws each component, and packs them side by side like words on a page.
func placeInRows(g *graph, boxWidth float64) placement {
	var drawings []*drawing
	var area float64
	level := g.levels()
	for _, members := range g.components() {
		d := newDrawing(rowsOf(members, level), boxWidth)
		d.connect(g, members)
		d.settle()
		drawings = append(drawings, d)
		area += (d.width + componentGap) * (d.height + componentGap)
	}
	slices.SortStableFunc(drawings, func(a, b *drawing) int { return cmp.Compare(b.height, a.height) })

	p := placement{boxWidth: boxWidth, centres: make([]point, len(g.nodes)), routes: make([]route, len(g.links))}
	pageWidth := max(1000, 1.3*math.Sqrt(area))
	origin, bottom := point{margin, margin}, 0.0
	for _, d := range drawings {
		if origin.x > margin && origin.x+d.width > pageWidth {
			origin = point{margin, bottom + componentGap}
		}
		d.copyTo(&p, origin)
		origin.x += d.width + componentGap
		bottom = max(bottom, origin.y+d.height)
	}
	return p
}

func newDrawing(rows [][]int, boxWidth float64) *drawing {
	d := &drawing{rows: make([][]*slot, len(rows)), boxes: map[int]*slot{}, courses: map[int][]*slot{}}
	for row, nodes := range rows {
		for _, node := range nodes {
			d.boxes[node] = d.addSlot(row, boxWidth)
		}
		spread(d.rows[row])
	}
	d.height = float64(len(rows)-1)*rowPitch + boxHeight
	return d
}

func (d *drawing) addSlot(row int, width float64) *slot {
	s := &slot{row: row, width: width}
	d.rows[row] = append(d.rows[row], s)
	return s
}

// connect gives each link its course. Links of one kind to one node share their lanes.
func (d *drawing) connect(g *graph, members []int) {
	type laneKey struct {
		to, row int
		hosts   bool
	}
	lanes := map[laneKey]*slot{}
	budget := 0
	for _, node := range members {
		budget += lanesPerLink * len(g.out[node])
	}
	for _, node := range members {
		for _, i := range g.out[node] {
			l := g.links[i]
			from, to := d.boxes[l.from], d.boxes[l.to]
			course := []*slot{from}
			if passed := to.row - from.row - 1; passed > 0 && passed <= budget {
				budget -= passed
				for row := from.row + 1; row < to.row; row++ {
					key := laneKey{l.to, row, l.hosts}
					if lanes[key] == nil {
						lanes[key] = d.addSlot(row, 0)
					}
					course = append(course, lanes[key])
				}
			}
			d.courses[i] = append(course, to)
			attract(d.courses[i])
		}
	}
}

func attract(course []*slot) {
	for i, lower := range course[1:] {
		upper := course[i]
		upper.below, lower.above = append(upper.below, lower), append(lower.above, upper)
	}
}

// settle moves each slot towards those it is linked to, row by row, down and up again.
func (d *drawing) settle() {
	for range sweeps {
		for _, row := range d.rows {
			follow(row, func(s *slot) []*slot { return s.above })
		}
		for _, row := range slices.Backward(d.rows) {
			follow(row, func(s *slot) []*slot { return s.below })
		}
	}
	left, right := math.Inf(1), math.Inf(-1)
	for _, row := range d.rows {
		first, last := row[0], row[len(row)-1]
		left, right = min(left, first.x-first.width/2), max(right, last.x+last.width/2)
	}
	for _, row := range d.rows {
		for _, s := range row {
			s.x -= left
		}
	}
	d.width = right - left
}

func follow(row []*slot, neighbours func(*slot) []*slot) {
	for _, s := range row {
		s.wanted = s.x
		if others := neighbours(s); len(others) > 0 {
			s.wanted = 0
			for _, other := range others {
				s.wanted += other.x / float64(len(others))
			}
		}
	}
	slices.SortStableFunc(row, func(a, b *slot) int { return cmp.Compare(math.Round(a.wanted), math.Round(b.wanted)) })
	spread(row)
}

// spread puts a row's slots as near to where they are wanted as their order and
// widths allow. Slots that would overlap move as one block, centred on their
// wishes; this is isotonic regression by pooling adjacent violators.
func spread(row []*slot) {
	type block struct {
		count int
		shift float64
	}
	var blocks []block
	packed := 0.0
	for _, s := range row {
		s.x = packed + s.width/2
		packed += s.width + boxGap
		b := block{1, s.wanted - s.x}
		for len(blocks) > 0 && blocks[len(blocks)-1].shift > b.shift {
			last := blocks[len(blocks)-1]
			blocks = blocks[:len(blocks)-1]
			count := last.count + b.count
			b = block{count, (last.shift*float64(last.count) + b.shift*float64(b.count)) / float64(count)}
		}
		blocks = append(blocks, b)
	}
	for _, b := range blocks {
		for _, s := range row[:b.count] {
			s.x += b.shift
		}
		row = row[b.count:]
	}
}

func (d *drawing) copyTo(p *placement, origin point) {
	top := func(s *slot) float64 { return origin.y + float64(s.row)*rowPitch }
	for node, s := range d.boxes {
		p.centres[node] = point{origin.x + s.x, top(s) + boxHeight/2}
	}
	for i, course := range d.courses {
		from, to := course[0], course[len(course)-1]
		points := []point{{origin.x + from.port(course[1]), top(from) + boxHeight}}
		for _, lane := range course[1 : len(course)-1] {
			points = append(points, point{origin.x + lane.x, top(lane)}, point{origin.x + lane.x, top(lane) + boxHeight})
		}
		points = append(points, point{origin.x + to.port(course[len(course)-2]), top(to)})
		p.routes[i] = route{points: points, curved: true}
	}
}

// port is where on a box's side a link meets it: the further off the other end,
// the nearer the corner, so that links do not cross there.
func (s *slot) port(other *slot) float64 {
	away := other.x - s.x
	return s.x + (s.width/2-12)*away/(math.Abs(away)+s.width*0.8)
}
