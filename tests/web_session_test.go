package tests

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"opera/daemon/api"
)

const whoami = "GET " + api.Prefix + "/whoami"

// signIn returns a new session's cookie, and the headers that prove the session.
func (s *server) signIn(credentials string) (cookie *http.Cookie, proof []string) {
	s.t.Helper()
	response := s.open("", "POST /session", credentials)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(s.t, err)
	wantEqual(s.t, string(body), response.StatusCode, http.StatusCreated)
	cookie = response.Cookies()[0]
	key := decoded[struct{ Key string }](s.t, string(body)).Key
	return cookie, []string{"Cookie", cookie.Name + "=" + cookie.Value, "Opera-Session-Key", key}
}

func TestASessionNeedsItsCookieItsKeyAndItsOrigin(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	credentials := `{"token": "` + s.admin + `"}`
	cookie, proof := s.signIn(credentials)
	wantEqual(t, "the cookie is HttpOnly and SameSite", cookie.HttpOnly && cookie.SameSite == http.SameSiteStrictMode, true)
	_, other := s.signIn(credentials)

	const create, token = "POST " + api.Prefix + "/tokens", `{"name": "new", "role": "viewer"}`
	s.call(http.StatusUnauthorized, "", whoami, "", proof[:2]...)
	s.call(http.StatusUnauthorized, "", create, token, proof[:2]...)
	s.call(http.StatusUnauthorized, "", create, token, proof[2:]...)
	s.call(http.StatusUnauthorized, "", create, token, proof[0], proof[1], other[2], other[3])
	s.call(http.StatusForbidden, "", create, token, append(proof, "Sec-Fetch-Site", "same-site")...)
	s.call(http.StatusForbidden, "", create, token, append(proof, "Origin", "http://other.test")...)
	s.call(http.StatusForbidden, "", "POST /session", credentials, "Sec-Fetch-Site", "cross-site")
	s.call(http.StatusCreated, "", create, token, append(proof, "Origin", s.url)...)

	_, viewer := s.signIn(`{"token": "` + s.newToken(api.Viewer) + `"}`)
	s.call(http.StatusForbidden, "", create, token, viewer...)
	s.run("token", "revoke", "viewer")
	s.call(http.StatusUnauthorized, "", whoami, "", viewer...)

	stream := s.open("", "GET "+api.Prefix+"/deployments/local/events", "", proof...)
	defer stream.Body.Close()
	wantEqual(t, "the stream's status", stream.StatusCode, http.StatusOK)
	s.call(http.StatusNoContent, "", "DELETE /session", "", proof...)
	_, err := io.ReadAll(stream.Body)
	check(t, err)
	s.call(http.StatusUnauthorized, "", whoami, "", proof...)
	s.call(http.StatusOK, "", whoami, "", other...)

	s.call(http.StatusUnauthorized, "", "POST /session", `{"link": "none"}`)
	s.call(http.StatusUnauthorized, "", "POST /session", `{}`)
	s.call(http.StatusUnprocessableEntity, "", "POST /session", `{"token": "`+strings.Repeat("x", 5000)+`"}`)
	for range 100 {
		s.signIn(credentials)
	}
	s.call(http.StatusUnauthorized, "", whoami, "", other...)
}

func TestBehindAProxyTheCookieIsSecureAndThePageLoadsNothingElse(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--behind-proxy")
	cookie, _ := s.signIn(`{"token": "` + s.admin + `"}`)
	wantEqual(t, cookie.String(), cookie.Secure && strings.HasPrefix(cookie.Name, "__Host-"), true)
	response := s.open("", "GET /", "")
	defer response.Body.Close()
	wantContains(t, response.Header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'")
}

func TestTheLinkOfUISignsInOnceAndOnlyOnLoopback(t *testing.T) {
	t.Parallel()
	s := &server{workspace: newWorkspace(t)}
	var code string
	s.url, code, _ = strings.Cut(s.startUI(), "/#/link/")
	s.call(http.StatusUnauthorized, "", whoami, "")
	s.call(http.StatusUnauthorized, "", "POST /session", `{"link": "`+code[1:]+`"}`)
	_, proof := s.signIn(`{"link": "` + code + `"}`)
	wantContains(t, s.call(http.StatusOK, "", whoami, "", proof...), `"role":"admin"`)
	s.call(http.StatusUnauthorized, "", "POST /session", `{"link": "`+code+`"}`)
	wantEqual(t, "stored tokens", strings.Contains(s.run("token", "list").stdout, "admin"), false)

	for host, status := range map[string]int{"localhost:9": http.StatusOK, "[::1]": http.StatusOK, "other.test": http.StatusForbidden, "localhost.other.test": http.StatusForbidden} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.url, nil)
		check(t, err)
		request.Host, request.Close = host, true
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		response.Body.Close()
		wantEqual(t, "the status for the name "+host, response.StatusCode, status)
	}
}
