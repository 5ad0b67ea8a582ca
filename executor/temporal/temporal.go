// Package temporal runs operations on workers, which it reaches through a
// Temporal server. An Executor is the coordinator's end and a Worker the other.
// The two share a key, and neither a disk nor a connection.
//
// Each operation is one workflow with one activity (workflow.go). The
// coordinator runs the workflow and a worker runs the activity, so an operation
// outlives its coordinator, and its result waits in the history for the next.
//
// All that can be large stays out of that history. The worker fetches the
// operation and its files, and hands in its log, by querying the workflow, which
// the coordinator answers (protocol.go). Temporal passes queries on and stores
// none. Whatever goes either way is sealed with the key (key.go).
//
// A worker that loses Temporal for longer than the ticket's grace stops the
// operation, and the coordinator calls it interrupted only after that.
//
//	coordinator: executor.go, follow.go starts and waits, vigil.go notices losses, handover.go answers
//	worker:      worker.go polls, assignment.go runs, fetch.go and cache.go bring files, outbox.go sends the log
package temporal

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
)

// DefaultQueue takes the operations of hosts that name no queue.
const DefaultQueue = "default"

const (
	// beat is how often a worker shows that it lives, and the coordinator looks.
	beat        = 2 * time.Second
	callTimeout = 10 * time.Second
	retryPause  = 250 * time.Millisecond
)

// A Connection says how to reach Temporal.
type Connection struct {
	// Address is the server's host:port.
	Address string
	// Namespace is "default" if empty.
	Namespace string
	// TLS is nil for a plain connection.
	TLS *tls.Config
	Key Key
	// Log receives the SDK's diagnostics, unless it is nil.
	Log *zap.Logger
}

func (c Connection) namespace() string { return cmp.Or(c.Namespace, client.DefaultNamespace) }

// realm names what, besides the server, two sides must share in order to meet.
func (c Connection) realm() string {
	return fmt.Sprintf("(namespace %q, key id %x)", c.namespace(), c.Key.derive("id", "")[:4])
}

// String says where the connection leads, and tells nothing of the key but its id.
func (c Connection) String() string { return c.Address + " " + c.realm() }

func (c Connection) dial() (client.Client, error) {
	// Left alone, the SDK hashes the whole program and tells Temporal about this machine.
	worker.SetBinaryChecksum(protocol)
	// After an outage a worker must be back before the coordinator takes it for dead.
	reconnect := grpc.ConnectParams{
		Backoff:           backoff.Config{BaseDelay: retryPause, Multiplier: 1.6, Jitter: 0.2, MaxDelay: beat},
		MinConnectTimeout: callTimeout,
	}
	server, err := client.Dial(client.Options{
		HostPort: c.Address, Namespace: c.namespace(), Identity: "opera", WorkerHeartbeatInterval: -1,
		Logger: sdkLog{cmp.Or(c.Log, zap.NewNop()).Named("temporal").Sugar()},
		ConnectionOptions: client.ConnectionOptions{
			TLS: c.TLS, GrpcCompression: &client.GrpcCompressionNone{},
			DialOptions: []grpc.DialOption{grpc.WithConnectParams(reconnect)},
		},
	})
	if err != nil {
		return nil, fmt.Errorf("cannot reach Temporal at %s; check the address, that the server runs, and whether it wants TLS: %w", c.Address, err)
	}
	if err := c.checkNamespace(server); err != nil {
		server.Close()
		return nil, err
	}
	return server, nil
}

func (c Connection) checkNamespace(server client.Client) error {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	_, err := server.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: c.namespace()})
	if is[*serviceerror.NamespaceNotFound](err) {
		return fmt.Errorf("there is no namespace %q at %s; check the spelling, or create it with `temporal operator namespace create`", c.namespace(), c.Address)
	}
	return err
}

// insist repeats call until Temporal has answered it, one way or the other, or ctx ends.
func insist(ctx context.Context, call func(context.Context) error) error {
	for {
		err := call(ctx)
		if !isOutage(err) || !pause(ctx, retryPause) {
			return err
		}
	}
}

func isOutage(err error) bool {
	return is[*serviceerror.Unavailable](err) || is[*serviceerror.DeadlineExceeded](err) || is[*serviceerror.Canceled](err) ||
		is[*serviceerror.ResourceExhausted](err) || is[*serviceerror.Internal](err) || errors.Is(err, context.DeadlineExceeded)
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// pause reports whether ctx lasted for the whole time.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

type sdkLog struct{ to *zap.SugaredLogger }

func (l sdkLog) Debug(message string, fields ...any) { l.to.Debugw(message, fields...) }
func (l sdkLog) Info(message string, fields ...any)  { l.to.Infow(message, fields...) }
func (l sdkLog) Warn(message string, fields ...any)  { l.to.Warnw(message, fields...) }
func (l sdkLog) Error(message string, fields ...any) { l.to.Errorw(message, fields...) }
