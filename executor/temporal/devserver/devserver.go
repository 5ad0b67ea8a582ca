// Package devserver runs `temporal server start-dev` on loopback, for tests and
// benchmarks. The program must be on the PATH.
package devserver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os/exec"
	"path/filepath"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
)

// Namespace exists on every Server, besides "default".
const Namespace = "opera"

// A Server is a Temporal server.
type Server struct {
	// Address is its host:port.
	Address string

	args   []string
	cmd    *exec.Cmd
	exited chan struct{}
}

// Start returns a server that answers. It keeps its database in dir, so that it
// survives Kill, or in memory if dir is empty.
func Start(dir string) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{Address: listener.Addr().String()}
	listener.Close()
	host, port, _ := net.SplitHostPort(s.Address)
	s.args = []string{"server", "start-dev", "--headless", "--ip", host, "--port", port, "--namespace", Namespace}
	if dir != "" {
		s.args = append(s.args, "--db-filename", filepath.Join(dir, "temporal.db"))
	}
	return s, s.Restart()
}

// Restart brings a killed server back at its address.
func (s *Server) Restart() error {
	var output bytes.Buffer
	s.cmd, s.exited = exec.Command("temporal", s.args...), make(chan struct{})
	s.cmd.Stdout, s.cmd.Stderr = &output, &output
	if err := s.cmd.Start(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	go func() {
		defer close(s.exited)
		defer cancel()
		_ = s.cmd.Wait() // it only ever ends by being killed, or with its reasons in output
	}()
	for !s.answers(ctx) {
		if time.Sleep(50 * time.Millisecond); ctx.Err() != nil {
			s.Kill()
			return fmt.Errorf("the Temporal server did not start:\n%s", &output)
		}
	}
	return nil
}

// answers asks after a workflow, which takes more of the server than a health check does.
func (s *Server) answers(ctx context.Context) bool {
	c, err := s.Client(ctx)
	if err != nil {
		return false
	}
	defer c.Close()
	_, err = c.DescribeWorkflow(ctx, "none", "")
	return errors.As(err, new(*serviceerror.NotFound))
}

// Client connects to Namespace, as anyone without opera's key could.
func (s *Server) Client(ctx context.Context) (client.Client, error) {
	return client.DialContext(ctx, client.Options{HostPort: s.Address, Namespace: Namespace, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
}

// PID is the id of the server's process.
func (s *Server) PID() int { return s.cmd.Process.Pid }

// Kill ends the server with SIGKILL.
func (s *Server) Kill() {
	_ = s.cmd.Process.Kill() // it may have ended already
	<-s.exited
}
