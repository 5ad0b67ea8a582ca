package run

import (
	"container/heap"
	"time"

	"opera/internal/addr"
	"opera/workflow/plan"
)

// A task is a plan's task on its way.
type task struct {
	*plan.Task
	next       int
	ending     ending
	waiting    int
	dependants []*task
	// tries counts the attempts at the present step, and since is when the first began.
	tries int
	since time.Time
}

// An ending is how a task ended.
type ending int

const (
	succeeded ending = iota + 1
	failed
	// blocked tasks could not go on because of a failure, a question or an interrupt.
	blocked
	// passedOver tasks lie on a branch that was not taken.
	passedOver
)

// step returns the step to take next, or nil after the last.
func (t *task) step() *plan.Step {
	if t.next == len(t.Steps) {
		return nil
	}
	return &t.Steps[t.next]
}

func (t *task) advance() { t.next, t.tries = t.next+1, 0 }

func (t *task) passed() bool { return t.ending == succeeded || t.ending == passedOver }

// A lock is what one operation at a time may have: an entity's attributes, or a host.
type lock struct {
	entity addr.Entity
	host   string
}

// A queue hands out the tasks that can go on, and keeps the locks by which
// operations exclude each other. Each event costs logarithmic time.
type queue struct {
	tasks  []task
	ready  byOrder
	held   map[lock]bool
	parked map[lock]*byOrder
}

// newQueue starts on tasks, which must form no cycle.
func newQueue(planned []plan.Task) *queue {
	q := &queue{tasks: make([]task, len(planned)), held: map[lock]bool{}, parked: map[lock]*byOrder{}}
	for i := range planned {
		t := &q.tasks[i]
		t.Task, t.waiting = &planned[i], len(planned[i].Needs)
		for _, need := range t.Needs {
			q.tasks[need.Task].dependants = append(q.tasks[need.Task].dependants, t)
		}
		if t.waiting == 0 {
			q.push(t)
		}
	}
	return q
}

// pop takes out the first task that can go on, or returns nil.
func (q *queue) pop() *task {
	if len(q.ready) == 0 {
		return nil
	}
	return heap.Pop(&q.ready).(*task)
}

// push hands back a task that has more steps to take.
func (q *queue) push(t *task) { heap.Push(&q.ready, t) }

// end records how a task ended, and readies or ends those that waited for it.
func (q *queue) end(t *task, how ending) {
	t.ending = how
	for ended := []*task{t}; len(ended) > 0; ended = ended[1:] {
		for _, dependant := range ended[0].dependants {
			if dependant.waiting--; dependant.waiting > 0 {
				continue
			}
			if dependant.ending = q.verdict(dependant); dependant.ending == 0 {
				q.push(dependant)
			} else {
				ended = append(ended, dependant)
			}
		}
	}
}

// verdict returns how a task whose needs have all ended ends without taking a
// step, or zero if it is to run. A failure that it answers starts it whatever else has happened.
func (q *queue) verdict(t *task) ending {
	taken, hindered := false, false
	for _, need := range t.Needs {
		switch how := q.tasks[need.Task].ending; {
		case need.On == plan.OnFailure && how == failed:
			return 0
		case need.On == plan.OnFailure:
		case need.On == plan.AsPart && how == failed:
			return failed
		case how == failed, how == blocked:
			hindered = true
		case need.On == plan.OnSuccess && how == succeeded:
			taken = true
		}
	}
	switch {
	case hindered:
		return blocked
	case !taken:
		return passedOver
	}
	return 0
}

// acquire takes all the locks for a task. If one is held it takes none, and
// the task comes out of pop again once that one is free.
func (q *queue) acquire(t *task, locks []lock) bool {
	for _, wanted := range locks {
		if !q.held[wanted] {
			continue
		}
		if q.parked[wanted] == nil {
			q.parked[wanted] = &byOrder{}
		}
		heap.Push(q.parked[wanted], t)
		// The task may have been woken for one of the others, so pass that turn on.
		for _, other := range locks {
			q.wake(other)
		}
		return false
	}
	for _, wanted := range locks {
		q.held[wanted] = true
	}
	return true
}

// release frees what acquire took.
func (q *queue) release(locks []lock) {
	for _, held := range locks {
		delete(q.held, held)
		q.wake(held)
	}
}

// abolish frees a lock that no task will ask for again.
func (q *queue) abolish(gone lock) {
	for delete(q.held, gone); q.parked[gone] != nil; {
		q.wake(gone)
	}
}

// wake readies the first task that waits for a lock, if that is free.
func (q *queue) wake(free lock) {
	if parked := q.parked[free]; parked != nil && !q.held[free] {
		q.push(heap.Pop(parked).(*task))
		if parked.Len() == 0 {
			delete(q.parked, free)
		}
	}
}

// wakeAll readies a task for each free lock, and reports whether there was
// any. It makes up for woken tasks that went on without taking their lock.
func (q *queue) wakeAll() bool {
	for free := range q.parked {
		q.wake(free)
	}
	return len(q.ready) > 0
}

type byOrder []*task

func (h byOrder) Len() int           { return len(h) }
func (h byOrder) Less(i, j int) bool { return h[i].Order < h[j].Order }
func (h byOrder) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *byOrder) Push(t any)        { *h = append(*h, t.(*task)) }

func (h *byOrder) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
