package diagram

import (
	"math"
	"strconv"

	"opera/workflow"
)

const (
	wineryBoxWidth = 200
	// maxCoordinate is far beyond any canvas that a person has drawn on.
	maxCoordinate = 1e6
)

// placeAsDrawn uses Winery's positions, if most nodes have one to themselves. The
// others, such as further instances of a template, go in rows beneath.
func placeAsDrawn(g *graph) (p placement, ok bool) {
	p = placement{boxWidth: wineryBoxWidth, centres: make([]point, len(g.nodes)), routes: make([]route, len(g.links))}
	taken := map[point]bool{}
	least, most := point{maxCoordinate, maxCoordinate}, point{-maxCoordinate, -maxCoordinate}
	var unplaced []int
	for i, node := range g.nodes {
		at, ok := position(node)
		if !ok || taken[at] {
			unplaced = append(unplaced, i)
			continue
		}
		taken[at], p.centres[i] = true, at
		least, most = point{min(least.x, at.x), min(least.y, at.y)}, point{max(most.x, at.x), max(most.y, at.y)}
	}
	if len(taken) <= len(unplaced) {
		return p, false
	}
	perRow := max(int((most.x-least.x)/(wineryBoxWidth+boxGap))+1, 4)
	for n, i := range unplaced {
		p.centres[i] = point{least.x + float64(n%perRow)*(wineryBoxWidth+boxGap), most.y + float64(n/perRow+1)*rowPitch}
	}
	for i, at := range p.centres {
		p.centres[i] = point{at.x - least.x + margin + wineryBoxWidth/2, at.y - least.y + margin + boxHeight/2}
	}
	return p, true
}

func position(node workflow.Node) (point, bool) {
	x, errX := strconv.ParseFloat(node.Metadata["x"], 64)
	y, errY := strconv.ParseFloat(node.Metadata["y"], 64)
	return point{x, y}, errX == nil && errY == nil && math.Abs(x) < maxCoordinate && math.Abs(y) < maxCoordinate
}
