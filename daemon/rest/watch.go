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
	// passed holds the IDs of the runs that have been followed or passed over.
	passed map[string]bool
	shown  api.Deployment
}

func (s *server) watchDeployment(_ context.Context, in *deploymentStream) (*huma.StreamResponse, error) {
	resumed, after, err := in.place()
	if err == nil {
		_, err = s.Fleet.Deployment(in.Name)
	}
	return s.stream(func(ctx context.Context, out *stream) error {
		w := &watch{stream: out, name: in.Name, passed: map[string]bool{}}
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

// begin passes over the runs that have ended, but finishes one that was cut off and
// leaves those after it.
func (w *watch) begin(ctx context.Context, resumed string, after int) error {
	runs := w.unfollowed(ctx)
	isResumed := slices.ContainsFunc(runs, func(run api.Run) bool { return run.ID == resumed })
	for _, run := range runs {
		w.passed[run.ID] = run.ID == resumed || run.Status.Ended() && (!isResumed || run.ID < resumed)
	}
	if isResumed {
		return w.followRun(ctx, w.name, resumed, after)
	}
	return nil
}

// unfollowed lists the runs that are still to be followed.
func (w *watch) unfollowed(ctx context.Context) []api.Run {
	// Why a state cannot be read is told with the deployment.
	runs, _ := w.Queue.List(ctx, w.name, func(id string) bool { return !w.passed[id] })
	return runs
}

// step follows the next run or, with none, waits a little.
func (w *watch) step(ctx context.Context) error {
	if err := w.sendDeployment(ctx); err != nil {
		return err
	}
	if runs := w.unfollowed(ctx); len(runs) > 0 {
		// One that waits may be waiting for a later one on the command line.
		next := runs[max(0, slices.IndexFunc(runs, func(run api.Run) bool { return run.Status != api.Queued }))]
		w.passed[next.ID] = true
		if err := w.send(api.RunEvent, next.ID+":0", next); err != nil {
			return err
		}
		return w.followRun(ctx, w.name, next.ID, 0)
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
