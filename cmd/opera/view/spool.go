package view

import (
	"io"
	"sync"
	"time"
)

// A spool writes in the background, so that a reader who has stopped reading
// cannot hold up a run that has results to store.
type spool struct {
	mu      sync.Mutex
	queue   []chunk
	pending int           // bytes queued or being written
	idle    chan struct{} // closed when the queue has run empty; nil while it is
	err     error
}

type chunk struct {
	to   io.Writer
	data []byte
}

func (s *spool) add(to io.Writer, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queue) == 0 || s.queue[len(s.queue)-1].to != to {
		s.queue = append(s.queue, chunk{to: to})
	}
	last := &s.queue[len(s.queue)-1]
	last.data = append(last.data, data...)
	s.pending += len(data)
	if s.idle == nil {
		s.idle = make(chan struct{})
		go s.drain()
	}
}

func (s *spool) drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.queue) > 0 {
		next := s.queue[0]
		s.queue = s.queue[1:]
		s.mu.Unlock()
		_, err := next.to.Write(next.data)
		s.mu.Lock()
		s.pending -= len(next.data)
		if s.err == nil {
			s.err = err
		}
	}
	close(s.idle)
	s.queue, s.idle = nil, nil
}

// backlog is the number of bytes that the readers have yet to take.
func (s *spool) backlog() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pending
}

func (s *spool) flush(giveUp <-chan time.Time) error {
	s.mu.Lock()
	idle := s.idle
	s.mu.Unlock()
	if idle != nil {
		select {
		case <-idle:
		case <-giveUp:
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}
