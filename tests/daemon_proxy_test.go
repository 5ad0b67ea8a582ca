package tests

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"opera/daemon/api"
)

// The proxies are set up as docs/daemon.md says.
var proxies = map[string]struct{ command, config string }{
	"nginx": {"nginx -e stderr -p . -c proxy.conf", `daemon off; master_process off; pid nginx.pid; events {}
http {
  access_log off; client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
  server {
    listen FRONT ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
    location / { proxy_pass http://BACK; proxy_set_header Host $http_host; client_max_body_size 0; proxy_read_timeout 15m; }
  }
}`},
	"haproxy": {"haproxy -db -f proxy.conf", `defaults
  mode http
  timeout connect 5s
  timeout client 1m
  timeout server 15m
listen opera
  bind FRONT ssl crt both.pem alpn h2,http/1.1
  server daemon BACK
`},
}

func TestTheDaemonWorksUnderTLSAndBehindProxies(t *testing.T) {
	t.Parallel()
	t.Run("its own TLS", func(t *testing.T) {
		t.Parallel()
		s := newServer(t, "--tls-cert", "cert.pem", "--tls-key", "key.pem")
		s.writeCertificate()
		s.start()
		s.useOverTLS(strings.Replace(s.url, "http", "https", 1))
	})
	for name, proxy := range proxies {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newServer(t, "--behind-proxy")
			s.writeCertificate()
			s.start()
			port := freePort(t, "127.0.0.1")
			s.write("both.pem", s.read("cert.pem")+s.read("key.pem"))
			s.write("proxy.conf", strings.NewReplacer("FRONT", "127.0.0.1:"+port, "BACK", strings.TrimPrefix(s.url, "http://")).Replace(proxy.config))
			process := exec.Command("sh", "-c", "PATH=$PATH:/usr/sbin; exec "+proxy.command)
			process.Dir, process.Stderr = s.dir, t.Output()
			check(t, process.Start())
			t.Cleanup(func() {
				_ = process.Process.Kill()
				_ = process.Wait()
			})
			eventually(t, name+" listens", func() bool { return listening("127.0.0.1", port) })
			s.useOverTLS("https://127.0.0.1:" + port)
		})
	}
}

// useOverTLS uploads, follows streams while they are open, signs in as the page does, and outlives a restart.
func (s *server) useOverTLS(address string) {
	t := s.t
	s.setenv("OPERA_TOKEN", s.admin)
	s.setenv("OPERA_SERVER", address)
	s.setenv("SSL_CERT_FILE", s.path("cert.pem"))
	s.shell("head -c 3000000 /dev/urandom > service/big")
	s.write("hold-second", "")
	_, deploy := s.background("deploy", "service", "--name", "shop")
	s.awaitLine("second: version 1")

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(s.read("cert.pem")))
	jar, _ := cookiejar.New(nil)
	browser := http.Client{Jar: jar, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}}
	ask := func(method, path, body, key string) *bufio.Reader {
		request, err := http.NewRequestWithContext(t.Context(), method, address+path, strings.NewReader(body))
		check(t, err)
		request.Header = http.Header{"Origin": {address}, "Opera-Session-Key": {key}}
		response, err := browser.Do(request) //nolint:bodyclose // It is closed with the test.
		check(t, err)
		t.Cleanup(func() { response.Body.Close() })
		return bufio.NewReader(response.Body)
	}
	signedIn, _ := ask("POST", "/session", `{"token": "`+s.admin+`"}`, "").ReadString('\n')
	stream := ask("GET", api.Prefix+"/deployments/shop/events", "", decoded[struct{ Key string }](t, signedIn).Key)
	for seen := ""; !strings.Contains(seen, `"name":"second"`); { // The run is held, so nothing has buffered this to its end.
		line, err := stream.ReadString('\n')
		if seen += line; err != nil {
			t.Fatalf("%v after:\n%s", err, seen)
		}
	}

	s.signal(syscall.SIGKILL)
	_ = s.process.Wait()
	check(t, os.Remove(s.path("hold-second")))
	s.start()
	wantContains(t, deploy().text(), "first", "The daemon stopped in the middle of this run")
	wantContains(t, s.run("redeploy", "--name", "shop").text(), "second")
	wantContains(t, s.as("wrong", 1, "deploy", "service", "--name", "shop").stderr, "token is unknown")
}
