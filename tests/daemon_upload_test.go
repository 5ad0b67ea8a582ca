package tests

import (
	"bufio"
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"opera/daemon/api"
)

// writeCertificate writes cert.pem and key.pem, for a server on 127.0.0.1.
func (w *workspace) writeCertificate() {
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	check(w.t, err)
	w.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	w.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})))
}

func TestEveryClientSeesTheLimitOfAnUpload(t *testing.T) {
	t.Parallel()
	for scheme, flags := range map[string][]string{"http": nil, "https": {"--tls-cert", "cert.pem", "--tls-key", "key.pem"}} {
		s := newServer(t, append(flags, "--max-source", "1")...)
		s.url = strings.Replace(s.url, "http", scheme, 1)
		s.writeCertificate()
		s.setenv("SSL_CERT_FILE", s.path("cert.pem"))
		s.start()
		s.connect()
		s.shell("head -c 12000000 /dev/urandom > service/big")
		wantContains(t, s.exits(1, "deploy", "service", "--name", "shop").stderr, "limit of 1 MiB")
		for _, how := range []string{"--data-binary @service/big", "--data-binary @service/big -H Expect:", "-T -", "-T - --http1.1"} {
			s.shell(`curl -sS --cacert cert.pem -X POST -H "Authorization: Bearer ` + s.admin + `" ` + how + " " + s.url + api.Prefix + "/uploads < service/big > answer")
			wantContains(t, s.read("answer"), "limit of 1 MiB")
		}
	}
}

func TestAClientThatSendsAllBeforeItReadsSeesTheRefusal(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--max-source", "1")
	for token, want := range map[string]string{s.admin: "limit of 1 MiB", "wrong": "the token is unknown"} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.url+api.Prefix+"/uploads", bytes.NewReader(make([]byte, 32<<20)))
		check(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		connection, err := net.Dial("tcp", request.Host)
		check(t, err)
		check(t, request.Write(connection))
		response, err := http.ReadResponse(bufio.NewReader(connection), request)
		check(t, err)
		answer, _ := io.ReadAll(response.Body)
		response.Body.Close()
		connection.Close()
		wantContains(t, string(answer), want)
	}
}
