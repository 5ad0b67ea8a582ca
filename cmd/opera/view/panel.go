package view

import (
	"container/list"
	"fmt"
	"slices"
	"strings"
	"time"

	"opera/workflow"
)

const maxPanelRows = 12

// A panel keeps count of what is running, done and waiting. Its cost for an
// event or a frame does not grow with the number of nodes.
type panel struct {
	began   time.Time
	planned bool
	running []*activity
	queue   list.List // of the names of nodes not yet begun
	queued  map[string]*list.Element
	work    map[string][]string // each unfinished node's operations so far, with their times
	done    int
	failed  int
}

type activity struct {
	workflow.Event
	began time.Time
	task  string
}

func newPanel(now time.Time) *panel {
	return &panel{began: now, queued: map[string]*list.Element{}, work: map[string][]string{}}
}

// apply takes in an event. For a finished node it returns what was run on it.
func (p *panel) apply(e workflow.Event, now time.Time) (work string) {
	switch e.Kind {
	case workflow.Planned:
		p.planned = true
		for _, name := range e.Waiting {
			if p.queued[name] == nil {
				p.queued[name] = p.queue.PushBack(name)
			}
		}
	case workflow.OperationStarted:
		p.dequeue(e)
		p.running = append(p.running, &activity{Event: e, began: now})
	case workflow.TaskStarted:
		if i := p.find(e); i >= 0 {
			p.running[i].task = e.Text
		}
	case workflow.OperationFinished:
		p.stop(e)
		p.work[e.Node] = append(p.work[e.Node], e.Operation+" "+seconds(e.Seconds))
	case workflow.OperationFailed:
		p.stop(e)
		if e.Text == "" {
			p.failed++
		}
	case workflow.NodeFinished:
		p.dequeue(e)
		p.done++
		work = few(p.work[e.Node], len(p.work[e.Node]))
		delete(p.work, e.Node)
	}
	return work
}

func (p *panel) dequeue(e workflow.Event) {
	if element := p.queued[e.Name]; element != nil {
		p.queue.Remove(element)
		delete(p.queued, e.Name)
	}
}

func (p *panel) find(e workflow.Event) int {
	return slices.IndexFunc(p.running, func(a *activity) bool { return a.Node == e.Node && a.Operation == e.Operation })
}

func (p *panel) stop(e workflow.Event) {
	if i := p.find(e); i >= 0 {
		p.running = slices.Delete(p.running, i, i+1)
	}
}

// rows returns at most height rows: the oldest running operations, then the totals.
func (p *panel) rows(now time.Time, height int) [][]span {
	if !p.planned || height < 1 {
		return nil
	}
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	frame := string(spinner[int(now.Sub(p.began)/frameInterval)%len(spinner)])
	var rows [][]span
	for _, a := range p.running[:min(len(p.running), min(height, maxPanelRows)-1)] {
		rows = append(rows, []span{
			cyan(frame + " "), plain(a.Name + ": " + a.Operation + on(a.Host)),
			plain("  " + seconds(now.Sub(a.began).Seconds())), faint("  " + a.task),
		})
	}
	return append(rows, []span{bold(p.totals(now)), faint(p.waitingNames())})
}

func (p *panel) totals(now time.Time) string {
	totals := []string{fmt.Sprintf("%d done", p.done)}
	if p.failed > 0 {
		totals = append(totals, fmt.Sprintf("%d failed", p.failed))
	}
	totals = append(totals, fmt.Sprintf("%d running", len(p.running)), fmt.Sprintf("%d waiting", p.queue.Len()))
	return seconds(now.Sub(p.began).Seconds()) + "  " + strings.Join(totals, ", ")
}

func (p *panel) waitingNames() string {
	var names []string
	for element := p.queue.Front(); element != nil && len(names) < maxNamed; element = element.Next() {
		names = append(names, element.Value.(string))
	}
	if len(names) == 0 {
		return ""
	}
	return ": " + few(names, p.queue.Len())
}
