package rest

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"opera/daemon/api"
	"opera/daemon/hook"
	"opera/daemon/queue"
	"opera/internal/diag"
	"opera/workflow"
)

const (
	// maxDeliveryBytes is the most that GitHub sends.
	maxDeliveryBytes = 25 << 20
	// maxDeliveries bounds those over usualDeliveryBytes that are read at once, before it is known who sent them.
	maxDeliveries, usualDeliveryBytes = 8, 256 << 10
	hookUser                          = "push hook"
)

type hookRequest struct {
	Named
	Body api.HookRequest `required:"false"`
}

type delivered struct {
	Status int
	Body   api.Delivery
}

func (s *server) hookRoutes() {
	const path = " /deployments/{name}/hook"
	handle(s, route{pattern: "PUT" + path, role: api.Admin, summary: "Turn the push hook on"},
		func(ctx context.Context, in *hookRequest) (api.Hook, error) {
			made, err := s.Fleet.SetHook(in.Name, in.Body)
			return made, s.noteChange(ctx, err, in.Name, "gave the push hook a new secret")
		})

	handleRaw(s, route{pattern: "DELETE" + path, role: api.Admin, summary: "Turn the push hook off"},
		func(ctx context.Context, in *Named) (*nothing, error) {
			return nil, s.noteChange(ctx, s.Fleet.RemoveHook(in.Name), in.Name, "turned the push hook off")
		})

	handleRaw(s, route{pattern: "POST" + path, role: anyone, summary: "Take a signed push", status: http.StatusAccepted}, s.takePush)
}

func (s *server) takePush(ctx context.Context, in *Named) (*delivered, error) {
	secret, followed, err := s.Fleet.Hook(in.Name)
	if err != nil {
		return nil, err
	}
	unsigned := diag.Errorf(api.Unauthorized, "this is not signed with the secret of a push hook; check the URL and the secret")
	if secret == "" {
		return nil, unsigned
	}
	r := requestOf(ctx)
	body, err := s.readDelivery(ctx, r.Body)
	delivery := hook.Delivery{Header: r.Header, Body: body}
	switch {
	case err != nil:
		return nil, diag.Errorf(diag.Invalid, "the delivery broke off; send it again")
	case len(body) > maxDeliveryBytes:
		return nil, diag.Errorf(api.TooLarge, "the delivery is larger than the limit of %d MiB", maxDeliveryBytes>>20)
	case !delivery.IsSigned(secret):
		return nil, unsigned
	}
	why := "the deployment no longer follows a git repository"
	if followed.Git != "" {
		why, err = delivery.WhyIgnored(followed.Ref)
	}
	if why != "" || err != nil {
		return &delivered{http.StatusOK, api.Delivery{Ignored: why}}, err
	}
	run, err := s.Queue.Submit(queue.Submission{
		Deployment: in.Name, By: hookUser, IdempotencyKey: delivery.ID(),
		Order: queue.Order{Ask: api.RunRequest{Request: &workflow.RedeployRequest{}}, Hook: true},
	})
	return &delivered{http.StatusAccepted, api.Delivery{Run: run.ID}}, err
}

// readDelivery reads at most one byte over the limit. Slow senders cannot hold up one of the usual size.
func (s *server) readDelivery(ctx context.Context, body io.Reader) ([]byte, error) {
	start, err := io.ReadAll(io.LimitReader(body, usualDeliveryBytes))
	if err != nil || len(start) < usualDeliveryBytes {
		return start, err
	}
	return inTurn(ctx, s.deliveries, func() ([]byte, error) {
		return io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(start), body), maxDeliveryBytes+1))
	})
}
