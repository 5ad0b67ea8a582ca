package web

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"sync"
	"time"
)

const (
	sessionLifetime = 24 * time.Hour
	// maxSessions bounds those of one token. The oldest makes room.
	maxSessions = 100
)

// A session stands for a token in one browser.
type session struct {
	id     sessionID
	secret string
	// alive is cancelled by end, and when the session's time is up.
	alive context.Context
	end   context.CancelFunc
}

// A sessionID is a hash, so that looking one up takes no time that tells of it.
type sessionID [sha256.Size]byte

func identify(cookie, key string) sessionID { return sha256.Sum256([]byte(cookie + " " + key)) }

// sessions are kept in memory alone, since each holds a token's secret.
type sessions struct {
	mutex sync.Mutex
	// open is oldest first.
	open []*session
}

// begin opens a session for a token, and returns the two halves of its proof.
func (s *sessions) begin(secret string) (cookie, key string) {
	cookie, key = rand.Text(), rand.Text()
	begun := &session{id: identify(cookie, key), secret: secret}
	begun.alive, begun.end = context.WithTimeout(context.Background(), sessionLifetime)

	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.open = slices.DeleteFunc(s.open, (*session).isOver)
	same := slices.DeleteFunc(slices.Clone(s.open), func(other *session) bool { return other.secret != secret })
	if len(same) >= maxSessions {
		same[0].end()
	}
	s.open = append(s.open, begun)
	return cookie, key
}

// find returns the session that has this proof, or nil.
func (s *sessions) find(cookie, key string) *session {
	id := identify(cookie, key)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, candidate := range s.open {
		if candidate.id == id && !candidate.isOver() {
			return candidate
		}
	}
	return nil
}

func (s *session) isOver() bool { return s.alive.Err() != nil }
