package view

import (
	"fmt"
	"sync"
	"time"

	"opera/workflow"
)

const frameInterval = 100 * time.Millisecond

// liveProgress is for a terminal. Finished nodes scroll by as lines, and below
// them a panel of what is running and waiting is drawn again and again.
type liveProgress struct {
	mu    sync.Mutex
	lines *lineProgress
	out   *Stream
	panel *panel
	drawn int // rows of the panel now on the screen
	ended chan struct{}
}

func newLiveProgress(lines *lineProgress) *liveProgress {
	p := &liveProgress{lines: lines, out: lines.console.Out, panel: newPanel(time.Now()), ended: make(chan struct{})}
	go p.animate()
	return p
}

func (p *liveProgress) animate() {
	ticker := time.NewTicker(frameInterval)
	defer ticker.Stop()
	for {
		select {
		case <-p.ended:
			return
		case <-ticker.C:
			p.mu.Lock()
			if p.panel != nil && p.out.spool.backlog() == 0 {
				p.draw()
			}
			p.mu.Unlock()
		}
	}
}

func (p *liveProgress) Event(e workflow.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.panel == nil {
		return
	}
	work := p.panel.apply(e, time.Now())
	if !p.lines.options.Verbose && shownInPanel(e.Kind) {
		return
	}
	keepingUp := p.out.spool.backlog() == 0
	p.erase()
	if e.Kind == workflow.NodeFinished {
		p.out.Line("%s %s: %s  %s", green("✓"), e.Name, p.lines.finalState(e), faint(work))
	} else {
		p.lines.Event(e)
	}
	if keepingUp {
		p.draw()
	}
}

func shownInPanel(kind workflow.EventKind) bool {
	return kind == workflow.OperationStarted || kind == workflow.OperationFinished ||
		kind == workflow.TaskStarted || kind == workflow.Printed
}

func (p *liveProgress) End(report *workflow.Report, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.ended)
	p.erase()
	p.panel = nil
	p.lines.End(report, err)
}

func (p *liveProgress) erase() { fmt.Fprint(p.out, p.takeErasure()) }

// takeErasure returns the sequence that removes the panel from the screen.
func (p *liveProgress) takeErasure() string {
	if p.drawn == 0 {
		return ""
	}
	up := p.drawn
	p.drawn = 0
	return fmt.Sprintf("\r\x1b[%dA\x1b[J", up)
}

// draw replaces the panel in one write, so that it does not flicker. No row may
// wrap, or the next erasure would miss it.
func (p *liveProgress) draw() {
	columns, rows := p.out.size()
	frame := p.takeErasure()
	for _, row := range p.panel.rows(time.Now(), rows-1) {
		room := columns - 1
		for _, cell := range row {
			cell.text = clip(cell.text, room)
			room -= width(cell.text)
			frame += p.out.paint(cell)
		}
		frame += "\n"
		p.drawn++
	}
	fmt.Fprint(p.out, frame)
}
