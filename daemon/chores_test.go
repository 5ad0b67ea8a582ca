package daemon

import (
	"context"
	"testing"
	"time"

	"go.uber.org/zap"
)

func TestAChoreGoesOnAfterAPanic(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	d, rounds := &Daemon{config: Config{Log: zap.NewNop()}}, 0
	d.repeat(ctx, time.Millisecond, func(context.Context, time.Time) {
		if rounds++; rounds == 1 {
			panic("a fault")
		}
		cancel()
	})
	if rounds < 2 {
		t.Errorf("the chore was done %d times", rounds)
	}
}
