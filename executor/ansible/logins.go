package ansible

import (
	"context"
	"encoding/json"
	"net"
	"path/filepath"
	"sync"

	"opera/executor/internal/ssh"
)

// A loginRequest is what python/opera_ansible/logins.py sends before Ansible runs ssh.
type loginRequest struct {
	ssh.Login
	// Reset asks only that the host's connections be given up.
	Reset bool `json:"reset"`
}

type loginReply struct {
	ssh.Access
	Refusal string `json:"refusal"`
}

func loginSocket(route *ssh.Route) string { return filepath.Join(route.Folder, "logins") }

// serveLogins answers a playbook that runs in folder, until stop is called.
func serveLogins(ctx context.Context, route *ssh.Route, folder string) (stop func(), err error) {
	listener, err := net.Listen("unix", loginSocket(route))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var serving sync.WaitGroup
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			serving.Go(func() { answerLogin(ctx, conn, route, folder) })
		}
	})
	return func() {
		cancel()
		listener.Close()
		serving.Wait()
	}, nil
}

func answerLogin(ctx context.Context, conn net.Conn, route *ssh.Route, folder string) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	request := loginRequest{Login: ssh.Login{Folder: folder}}
	var reply loginReply
	err := json.NewDecoder(conn).Decode(&request)
	if err == nil && request.Reset {
		route.Reset(ctx, request.Host)
	} else if err == nil {
		reply.Access, err = route.Access(ctx, request.Login)
	}
	if err != nil {
		reply.Refusal = err.Error()
	}
	_ = json.NewEncoder(conn).Encode(reply) // fails only if Ansible was stopped
}
