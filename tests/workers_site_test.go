package tests

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"opera/executor/temporal/devserver"
)

// A workerSite is a Temporal server with a database on disk, and its workers.
type workerSite struct {
	t        *testing.T
	server   *devserver.Server
	dir, key string
	// workers are known by the WORKER_NAME that their playbooks see.
	workers map[string]*background
}

func startWorkerSite(t *testing.T) *workerSite {
	s := &workerSite{t: t, dir: t.TempDir(), key: strings.Repeat("5e", 32), workers: map[string]*background{}}
	var err error
	s.server, err = devserver.Start(s.dir)
	check(t, err)
	t.Cleanup(s.server.Kill)
	return s
}

func (s *workerSite) workspace(t *testing.T) *workspace {
	w := newWorkspace(t)
	// What these tests deploy goes with their folders, and undeploy would wait for a worker.
	t.Cleanup(func() { check(t, os.RemoveAll(w.path(".opera"))) })
	w.setenv("XDG_CACHE_HOME", w.home)
	w.setenv("OPERA_TEMPORAL", s.server.Address)
	w.setenv("OPERA_TEMPORAL_NAMESPACE", devserver.Namespace)
	w.setenv("OPERA_WORKER_KEY", s.key)
	return w
}

// startWorker starts one with folders of its own, for as long as the site lasts.
func (s *workerSite) startWorker() {
	w, name := s.workspace(s.t), fmt.Sprint(len(s.workers))
	w.setenv("WORKER_NAME", name)
	s.workers[name] = startInBackground(w, "worker")
	s.workers[name].awaitText("taking operations")
}

// everythingStored is the server's database and its log of recent writes. They
// hold the histories as they are, uncompressed.
func (s *workerSite) everythingStored(t *testing.T) string {
	var stored strings.Builder
	for _, name := range listTree(t, s.dir) {
		data, err := os.ReadFile(filepath.Join(s.dir, name))
		check(t, err)
		stored.Write(data)
	}
	return stored.String()
}

// A background is an opera that runs while the test goes on.
type background struct {
	t      *testing.T
	cmd    *exec.Cmd
	output string
	ended  chan struct{}
}

func startInBackground(w *workspace, args ...string) *background {
	output, err := os.Create(filepath.Join(w.t.TempDir(), "output"))
	check(w.t, err)
	defer output.Close()
	b := &background{t: w.t, cmd: w.command(args...), output: output.Name(), ended: make(chan struct{})}
	b.cmd.Stdout, b.cmd.Stderr = output, output
	check(w.t, b.cmd.Start())
	go func() {
		defer close(b.ended)
		_ = b.cmd.Wait()
	}()
	w.t.Cleanup(func() {
		b.signal(syscall.SIGKILL)
		<-b.ended
		if w.t.Failed() {
			w.t.Logf("opera %s printed:\n%s", strings.Join(args, " "), b.text())
		}
	})
	return b
}

func (b *background) signal(signal os.Signal) { _ = b.cmd.Process.Signal(signal) }

func (b *background) text() string {
	text, _ := os.ReadFile(b.output)
	return string(text)
}

func (b *background) awaitText(text string) {
	b.t.Helper()
	eventually(b.t, fmt.Sprintf("opera prints %q", text), func() bool { return strings.Contains(b.text(), text) })
}

// exits waits for the exit code, which is -1 after a kill, and returns what was printed.
func (b *background) exits(code int) string {
	b.t.Helper()
	select {
	case <-b.ended:
	case <-time.After(2 * time.Minute):
		b.t.Fatal("opera has not ended")
	}
	wantEqual(b.t, "the exit code", b.cmd.ProcessState.ExitCode(), code)
	return b.text()
}

// startTLSFront gives a server the TLS that start-dev lacks, and returns the
// new address. It shows cert.pem, and demands the same of its clients.
func startTLSFront(w *workspace, server string) string {
	certificate, authorities := writeSelfSigned(w), x509.NewCertPool()
	authorities.AddCert(certificate.Leaf)
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{
		Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2"},
		ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: authorities,
	})
	check(w.t, err)
	w.t.Cleanup(func() { listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client, server)
		}
	}()
	return listener.Addr().String()
}

func relay(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(client, server) }()
	_, _ = io.Copy(server, client)
}

func writeSelfSigned(w *workspace) tls.Certificate {
	public, private, err := ed25519.GenerateKey(nil)
	check(w.t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	check(w.t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	check(w.t, err)
	w.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})))
	w.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	certificate, err := tls.LoadX509KeyPair(w.path("cert.pem"), w.path("key.pem"))
	check(w.t, err)
	return certificate
}
