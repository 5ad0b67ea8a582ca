// Package web serves the web page: its files, and the sessions through which a
// browser reaches the REST API. The page has no other way in, so it can do just
// what the role of the token behind its session allows.
//
// A request belongs to a session only if it has both the session's cookie, which
// no script can read, and its key, which only the page's own origin can. So
// another site cannot forge a request, and nor can a server on another port of
// the same host, to which browsers send the cookie too.
package web

import (
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"
	"net/netip"
	"net/url"

	"opera/daemon/api"
	"opera/internal/diag"
)

//go:embed static
var files embed.FS

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Options say how browsers reach the page, and who may sign in.
type Options struct {
	// Authenticate returns the token that has a secret.
	Authenticate func(secret string) (api.Token, error)
	// Secure says that browsers come over HTTPS.
	Secure bool
	// Invitation, if set, is the way to sign in, and only loopback names are answered.
	Invitation *Invitation
}

type page struct {
	Options
	sessions sessions
	origins  *http.CrossOriginProtection
}

// New returns a handler that serves the page, and leaves all else to rest.
func New(options Options, rest http.Handler) http.Handler {
	p := &page{Options: options, origins: http.NewCrossOriginProtection()}
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", file("static/index.html"))
	_ = fs.WalkDir(files, "static", func(path string, entry fs.DirEntry, _ error) error { // Embedded files cannot fail.
		if !entry.IsDir() {
			mux.Handle("GET /"+path, file(path))
		}
		return nil
	})
	mux.HandleFunc("GET /session", p.describeSignIn)
	mux.HandleFunc("POST /session", p.signIn)
	mux.HandleFunc("DELETE /session", p.signOut)
	mux.Handle("/", p.withSession(rest))
	return p.guarded(mux)
}

func file(path string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, files, path) }
}

// guarded refuses what another site may have set going, and tells browsers what to allow.
func (p *page) guarded(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		switch {
		case p.Invitation != nil && !isLoopback(r.Host):
			refuse(w, diag.Errorf(api.Forbidden, "this page answers only to localhost; open the link that opera printed"))
		case p.origins.Check(r) != nil:
			refuse(w, diag.Errorf(api.Forbidden, "this request came from another site; make it from opera's own page"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// isLoopback tells this machine's own names from one that a site has pointed at it.
func isLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	address, _ := netip.ParseAddr(name)
	return name == "localhost" || address.IsLoopback()
}

func refuse(w http.ResponseWriter, err error) {
	problem := api.NewProblem(err)
	reply(w, problem.Status, api.ProblemType, problem)
}

func reply(w http.ResponseWriter, status int, mediaType string, body any) {
	w.Header().Set("Content-Type", mediaType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // Only a client that has left makes this fail.
}
