package web

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"time"

	"opera/daemon/api"
	"opera/internal/diag"
)

const (
	keyHeader      = "Opera-Session-Key"
	jsonType       = "application/json"
	maxSignInBytes = 4 << 10
	signInTimeout  = 30 * time.Second
)

// credentials hold a token's secret or an Invitation's code.
type credentials struct {
	Token string `json:"token"`
	Link  string `json:"link"`
}

func (p *page) describeSignIn(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, jsonType, map[string]bool{"by_link": p.Invitation != nil})
}

func (p *page) signIn(w http.ResponseWriter, r *http.Request) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(signInTimeout))
	var given credentials
	if json.NewDecoder(http.MaxBytesReader(w, r.Body, maxSignInBytes)).Decode(&given) != nil {
		refuse(w, diag.Errorf(diag.Invalid, `send {"token": TOKEN}, within the limit of %d KiB`, maxSignInBytes>>10))
		return
	}
	secret, err := p.admit(given)
	if err != nil {
		refuse(w, err)
		return
	}
	cookie, key := p.sessions.begin(secret)
	p.setCookie(w, r, cookie, int(sessionLifetime.Seconds()))
	reply(w, http.StatusCreated, jsonType, map[string]string{"key": key})
}

// admit returns the secret of the token that the credentials stand for.
func (p *page) admit(given credentials) (secret string, err error) {
	if given.Link != "" {
		return p.Invitation.redeem(given.Link)
	}
	secret = strings.TrimSpace(given.Token)
	if _, err = p.Authenticate(secret); err != nil && diag.KindOf(err) == diag.Internal {
		return "", diag.Errorf(api.Unavailable, "the daemon cannot check tokens; listing them on its machine shows why")
	}
	return secret, err
}

func (p *page) signOut(w http.ResponseWriter, r *http.Request) {
	if s := p.sessionOf(r); s != nil {
		s.end()
		p.setCookie(w, r, "", -1)
	}
	w.WriteHeader(http.StatusNoContent)
}

// withSession gives a session's request its token, and ends it with the session.
// Any other request is left to show a token of its own.
func (p *page) withSession(rest http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s := p.sessionOf(r); s != nil {
			ctx, cancel := context.WithCancel(r.Context())
			defer cancel()
			defer context.AfterFunc(s.alive, cancel)()
			r = r.Clone(ctx)
			r.Header.Set("Authorization", "Bearer "+s.secret)
		} else if r.Header.Get(keyHeader) != "" && r.Header.Get("Authorization") == "" {
			refuse(w, diag.Errorf(api.Unauthorized, "the session has ended, as it does after a day, at sign-out, and when opera is restarted"))
			return
		}
		rest.ServeHTTP(w, r)
	})
}

func (p *page) sessionOf(r *http.Request) *session {
	cookie, err := r.Cookie(p.cookieName(r))
	if err != nil {
		return nil
	}
	return p.sessions.find(cookie.Value, r.Header.Get(keyHeader))
}

func (p *page) setCookie(w http.ResponseWriter, r *http.Request, value string, maxAge int) {
	http.SetCookie(w, &http.Cookie{
		Name: p.cookieName(r), Value: value, Path: "/", MaxAge: maxAge,
		HttpOnly: true, Secure: p.Secure, SameSite: http.SameSiteStrictMode,
	})
}

// cookieName holds the port, since the daemons on one host share their cookies.
func (p *page) cookieName(r *http.Request) string {
	name := "opera" + (&url.URL{Host: r.Host}).Port()
	if p.Secure {
		return "__Host-" + name
	}
	return name
}
