package rest

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"opera/daemon/api"
)

// watchInterval is how often an idle deployment is looked at. It has to be
// looked at, as a command in another process may be running it.
const watchInterval = 500 * time.Millisecond

type deploymentStream struct {
	Named
	Resumed
}

// A watch follows one deployment through all its runs.
type watch struct {
	*stream
	name string
	// lastRun is the ID of the run followed last.
	lastRun string
	shown   api.Deployment
	// states holds each node's state and trouble during a run outside the daemon.
	states map[string][2]string
}

func (s *server) watchDeployment(_ context.Context, in *deploymentStream) (*huma.StreamResponse, error) {
	resumed, after, err := in.place()
	if err == nil {
		_, err = s.Fleet.Deployment(in.Name)
	}
	return s.stream(func(ctx context.Context, out *stream) error {
		w := &watch{stream: out, name: in.Name}
		if err := w.begin(ctx, resumed, after); err != nil {
			return err
		}
		for ctx.Err() == nil {
			if err := w.step(ctx); err != nil {
				return err
			}
		}
		return nil
	}), err
}

// begin finishes a run that was cut off, or else passes over those that have ended.
func (w *watch) begin(ctx context.Context, resumed string, after int) error {
	runs, err := w.Queue.After(w.name, "")
	if err != nil {
		return err
	}
	if slices.ContainsFunc(runs, func(run api.Run) bool { return run.ID == resumed }) {
		w.lastRun = resumed
		return w.followRun(ctx, w.name, resumed, after)
	}
	for _, run := range runs {
		if !run.Status.Ended() {
			break
		}
		w.lastRun = run.ID
	}
	return nil
}

// step follows the next run or, with none, waits a little.
func (w *watch) step(ctx context.Context) error {
	if err := w.sendDeployment(ctx); err != nil {
		return err
	}
	later, err := w.Queue.After(w.name, w.lastRun)
	if err != nil {
		return err
	}
	if len(later) > 0 {
		w.lastRun, w.states = later[0].ID, nil
		if err := w.send(api.RunEvent, w.lastRun+":0", later[0]); err != nil {
			return err
		}
		return w.followRun(ctx, w.name, w.lastRun, 0)
	}
	if err := w.sendNodes(ctx); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
	case <-time.After(watchInterval):
	}
	return w.beat()
}

func (w *watch) sendDeployment(ctx context.Context) error {
	d, err := w.Fleet.Get(ctx, w.name)
	if err != nil || reflect.DeepEqual(d, w.shown) {
		return err
	}
	w.shown = d
	return w.send(api.DeploymentEvent, "", d)
}

// sendNodes sends what a run outside the daemon has changed, once more after its end.
func (w *watch) sendNodes(ctx context.Context) error {
	running := w.shown.Running != ""
	if !running && w.states == nil {
		return nil
	}
	states := map[string][2]string{}
	d, err := w.Fleet.Deployment(w.name)
	if err != nil {
		return err
	}
	// A first deploy has no status until its first commit.
	if service, err := d.Status(ctx, ""); err == nil {
		for _, node := range service.Nodes {
			if states[node.ID] = [2]string{node.State, node.Trouble}; states[node.ID] == w.states[node.ID] {
				continue
			}
			if err := w.send(api.NodeEvent, "", node); err != nil {
				return err
			}
		}
	}
	if w.states = states; !running {
		w.states = nil
	}
	return nil
}
