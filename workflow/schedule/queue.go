package schedule

import "container/heap"

// A Queue hands out the tracks that can go on, and keeps the locks by which
// operations exclude each other. Each event costs logarithmic time.
type Queue struct {
	ready  byOrder
	held   map[string]bool
	parked map[string]*byOrder
}

// NewQueue starts a run of tracks, which must form no cycle.
func NewQueue(tracks []*Track) *Queue {
	q := &Queue{held: map[string]bool{}, parked: map[string]*byOrder{}}
	for _, track := range tracks {
		track.waiting = len(track.Needs)
		for _, need := range track.Needs {
			need.Track.dependants = append(need.Track.dependants, track)
		}
		if track.waiting == 0 {
			q.Push(track)
		}
	}
	return q
}

// Pop takes out the first track that can go on, or returns nil.
func (q *Queue) Pop() *Track {
	if len(q.ready) == 0 {
		return nil
	}
	return heap.Pop(&q.ready).(*Track)
}

// Push hands back a track that has more steps to take.
func (q *Queue) Push(track *Track) { heap.Push(&q.ready, track) }

// End records how a track ended, and readies or ends those that waited for it.
func (q *Queue) End(track *Track, outcome Outcome) {
	track.outcome = outcome
	for ended := []*Track{track}; len(ended) > 0; ended = ended[1:] {
		for _, dependant := range ended[0].dependants {
			if dependant.waiting--; dependant.waiting > 0 {
				continue
			}
			if dependant.outcome = dependant.verdict(); dependant.outcome == 0 {
				q.Push(dependant)
			} else {
				ended = append(ended, dependant)
			}
		}
	}
}

// Acquire takes all the locks for a track. If one is held it takes none, and
// the track comes out of Pop again once that one is free.
func (q *Queue) Acquire(track *Track, locks []string) bool {
	for _, lock := range locks {
		if !q.held[lock] {
			continue
		}
		if q.parked[lock] == nil {
			q.parked[lock] = &byOrder{}
		}
		heap.Push(q.parked[lock], track)
		// The track may have been woken for one of the others, so pass that turn on.
		for _, other := range locks {
			q.wake(other)
		}
		return false
	}
	for _, lock := range locks {
		q.held[lock] = true
	}
	return true
}

// Release frees what Acquire took.
func (q *Queue) Release(locks []string) {
	for _, lock := range locks {
		delete(q.held, lock)
		q.wake(lock)
	}
}

// wake readies the first track that waits for a lock, if that is free.
func (q *Queue) wake(lock string) {
	if parked := q.parked[lock]; parked != nil && !q.held[lock] {
		q.Push(heap.Pop(parked).(*Track))
		if parked.Len() == 0 {
			delete(q.parked, lock)
		}
	}
}

// WakeAll readies a track for each free lock, and reports whether there was
// any. It makes up for woken tracks that ended without taking their lock.
func (q *Queue) WakeAll() bool {
	for lock := range q.parked {
		q.wake(lock)
	}
	return len(q.ready) > 0
}

type byOrder []*Track

func (h byOrder) Len() int           { return len(h) }
func (h byOrder) Less(i, j int) bool { return h[i].Order < h[j].Order }
func (h byOrder) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *byOrder) Push(track any)    { *h = append(*h, track.(*Track)) }

func (h *byOrder) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
