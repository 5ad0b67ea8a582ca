package rest

import (
	"errors"
	"net/http"
	"time"

	"go.uber.org/zap"
)

// logged logs requests, answers a panic, and keeps answers out of caches.
func (s *server) logged(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		recorder, start := &statusRecorder{ResponseWriter: w, status: http.StatusOK}, time.Now()
		defer func() {
			if cause := recover(); cause == http.ErrAbortHandler { //nolint:errorlint // It is passed as it is.
				panic(cause)
			} else if cause != nil {
				s.Log.Error("a request panicked", zap.Any("cause", cause), zap.Stack("stack"))
				s.refuse(recorder, errors.New("opera met a fault of its own; please report it, with the daemon's log"))
			}
			level := zap.InfoLevel
			if r.Method == http.MethodGet && recorder.status < http.StatusBadRequest {
				level = zap.DebugLevel
			}
			s.Log.Log(level, "request", zap.String("method", r.Method), zap.String("path", r.URL.Path),
				zap.Int("status", recorder.status), zap.String("from", r.RemoteAddr), zap.Duration("seconds", time.Since(start)))
		}()
		// A request whose body is refused unread must not be able to hold its connection.
		if r.ContentLength != 0 {
			_ = http.NewResponseController(w).SetReadDeadline(start.Add(silenceLimit))
		}
		next.ServeHTTP(recorder, r)
	})
}

// A statusRecorder notes the status, and gives up on a client that stops reading.
type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (r *statusRecorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *statusRecorder) Write(data []byte) (int, error) {
	controller := http.NewResponseController(r.ResponseWriter)
	_ = controller.SetWriteDeadline(time.Now().Add(silenceLimit))
	return r.ResponseWriter.Write(data)
}

func (r *statusRecorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }
