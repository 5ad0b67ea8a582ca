package executor

import "context"

// A Remote executor's operations go on when its caller dies.
type Remote interface {
	// Place says, in words for people, where they can be found again.
	Place() string
	// Reaches reports whether it can find those that were left at a place.
	Reaches(place string) bool
}

type drainKey struct{}

// WithDrain returns a context for Run. Once drain is closed, an operation that
// still waits for a worker is interrupted, and one that has begun may finish.
func WithDrain(ctx context.Context, drain <-chan struct{}) context.Context {
	return context.WithValue(ctx, drainKey{}, drain)
}

// Drain returns the channel that was given to WithDrain, or nil.
func Drain(ctx context.Context) <-chan struct{} {
	drain, _ := ctx.Value(drainKey{}).(<-chan struct{})
	return drain
}
