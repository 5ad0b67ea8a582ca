package daemon

import (
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// lingerLimit is how long a client may go on sending once it has its last answer.
const lingerLimit = 30 * time.Second

// A lingeringListener closes its connections in stages (RFC 9112, section 9.6). Closing
// one with unread data resets it, and a client that is still sending a refused body
// would see that reset in place of the refusal.
type lingeringListener struct{ *net.TCPListener }

func (l lingeringListener) Accept() (net.Conn, error) {
	socket, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	return &lingeringConn{Conn: socket, socket: socket}, nil
}

type lingeringConn struct {
	net.Conn
	socket *net.TCPConn
	closed atomic.Bool
}

func (c *lingeringConn) Read(buffer []byte) (int, error) {
	n, err := c.socket.Read(buffer)
	if c.closed.Load() {
		return 0, net.ErrClosed
	}
	return n, err
}

// Close ends the answer at once, and drops what arrives until the client closes too.
func (c *lingeringConn) Close() error {
	if c.closed.Swap(true) {
		return net.ErrClosed
	}
	err := c.socket.CloseWrite()
	_ = c.socket.SetReadDeadline(time.Time{})
	go func() {
		defer c.socket.Close()
		defer time.AfterFunc(lingerLimit, func() { c.socket.Close() }).Stop()
		_, _ = io.Copy(io.Discard, c.socket)
	}()
	return err
}

// lingering does the like for HTTP/2, where the end of a handler resets a stream whose body is
// unread. curl drops an answer that arrives together with that reset.
func lingering(next http.Handler) http.Handler {
	const headStart, smallBody = 500 * time.Millisecond, 64 << 10
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ProtoMajor < 2 || r.ContentLength >= 0 && r.ContentLength < smallBody {
			next.ServeHTTP(w, r)
			return
		}
		body := &watchedBody{ReadCloser: r.Body}
		r.Body = body
		next.ServeHTTP(w, r)
		if !body.ended && http.NewResponseController(w).Flush() == nil {
			select {
			case <-r.Context().Done():
			case <-time.After(headStart):
			}
		}
	})
}

type watchedBody struct {
	io.ReadCloser
	ended bool
}

func (b *watchedBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	b.ended = err != nil
	return n, err
}
