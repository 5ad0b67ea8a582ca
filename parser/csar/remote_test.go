package csar

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func plainSource(t *testing.T, options Options) *Source {
	t.Helper()
	return opened(t, folderOf(t, file("main.yaml", definitions)), options)
}

func TestAURLIsFetchedOnce(t *testing.T) {
	var requests atomic.Int32
	body := strings.Repeat("0123456789", 30_000)
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, body)
	}) + "/a.yaml"
	source := plainSource(t, Options{})
	var readers sync.WaitGroup
	for range 8 {
		readers.Go(func() { wantText(t, source, url, body) })
	}
	entries, err := source.List(url)
	readers.Wait()
	if err != nil || entries[0] != (Entry{Location: url, Size: int64(len(body))}) || requests.Load() != 1 {
		t.Errorf("got %+v, %v after %d requests", entries, err, requests.Load())
	}
}

func TestOfflineAsksNobody(t *testing.T) {
	url := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request came") })
	if _, err := plainSource(t, Options{Offline: true}).Open(url); !errors.Is(err, ErrOffline) {
		t.Errorf("got %v", err)
	}
}

func TestCredentialsStayWithTheirRepository(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Header.Get("Authorization")+r.Header.Get("Referer"))
	}
	elsewhere := serve(t, echo)
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/repo/away":
			http.Redirect(w, r, elsewhere+"/repo/a", http.StatusFound)
		case "/repo/moved":
			http.Redirect(w, r, "/repo/a", http.StatusFound)
		default:
			echo(w, r)
		}
	})
	source := plainSource(t, Options{})
	source.Authorize(base+"/repo/", Credential{Token: "token"})
	source.Authorize(base+"/repo/inner", Credential{User: "user", Token: "password"})
	for path, want := range map[string]string{
		"/repo/a":       "Bearer token",
		"/repo/moved":   "Bearer token",
		"/repo/inner/a": "Basic dXNlcjpwYXNzd29yZA==",
		"/repo/away":    "",
		"/repository":   "",
	} {
		wantText(t, source, base+path, want)
	}
}

func TestFailedDownloads(t *testing.T) {
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/private":
			w.WriteHeader(http.StatusUnauthorized)
		case "/loop":
			http.Redirect(w, r, r.URL.String(), http.StatusFound)
		case "/cut":
			w.Header().Set("Content-Length", "100")
		case "/announced":
			w.Header().Set("Content-Length", fmt.Sprint(2<<20))
		case "/endless":
			for r.Context().Err() == nil {
				fmt.Fprint(w, strings.Repeat("x", 1<<16))
			}
		default:
			http.NotFound(w, r)
		}
	})
	source := plainSource(t, Options{})
	source.remote.client.MaxBytes = 1 << 20
	for path, want := range map[string]string{
		"/private": "check the repository's credential", "/loop": "limit of 10 times", "/cut": "broke off",
		"/announced": "larger than the limit", "/endless": "larger than the limit", "/absent": fs.ErrNotExist.Error(),
	} {
		_, err := read(source, base+path+"?token=hidden")
		if wantError(t, err, want); strings.Contains(err.Error(), "hidden") {
			t.Errorf("the token is in %q", err)
		}
	}
}

func TestSlowServersAreGivenUp(t *testing.T) {
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			if r.URL.Path == "/trickle" {
				fmt.Fprint(w, "x")
				w.(http.Flusher).Flush()
			}
			time.Sleep(5 * time.Millisecond)
		}
	})
	source := plainSource(t, Options{})
	source.remote.client.Patience = 50 * time.Millisecond
	for _, path := range []string{"/silent", "/trickle"} {
		_, err := read(source, base+path)
		wantError(t, err, "too slow")
	}
}

func TestAnUnknownCertificateIsRefused(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	_, err := plainSource(t, Options{}).Open(server.URL)
	wantError(t, err, "certificate")
}

func TestHTTPS(t *testing.T) {
	plain := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request came unencrypted") })
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/repo/away" {
			http.Redirect(w, r, plain, http.StatusFound)
		}
		fmt.Fprint(w, r.Header.Get("Authorization"))
	}))
	defer server.Close()
	source := plainSource(t, Options{})
	source.remote.client.Transport = server.Client().Transport // which trusts the server's certificate
	source.Authorize(server.URL+"/repo", Credential{Token: "token"})
	wantText(t, source, server.URL+"/repo/types.yaml", "Bearer token")
	_, err := source.Open(server.URL + "/repo/away")
	wantError(t, err, "from HTTPS to an unencrypted URL")
}
