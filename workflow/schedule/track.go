// Package schedule decides which step of a run may be taken next.
//
// A run is a graph of tracks. A track takes its steps in order, once the tracks
// that it needs have ended well. Deploying, updating, undeploying, imperative
// workflows and triggers all come down to tracks.
package schedule

import "opera/workflow/world"

// A Track is a series of steps, mostly on one node.
type Track struct {
	// Node is empty for a track that only joins others.
	Node string
	// Order decides between tracks that are ready together: the lowest is first.
	Order int
	Steps []Step
	Needs []Need
	// Handler marks a track that answers a failure, and so may start after one.
	Handler bool

	next       int
	outcome    Outcome
	waiting    int
	dependants []*Track
}

// A Step has one of its fields set.
type Step struct {
	// Call runs an operation.
	Call *world.Call
	// Mark changes the records.
	Mark func()
	// Gate passes over the rest of the track, and what follows it, unless open.
	Gate func() (open bool, err error)
}

// A Need is a track that must end before another starts.
type Need struct {
	Track *Track
	On    Condition
}

// A Condition says how a needed track must have ended.
type Condition int

// The conditions.
const (
	OnSuccess Condition = iota
	OnFailure
	asPart
)

// Outcome is how a track ended.
type Outcome int

// The outcomes.
const (
	Succeeded Outcome = iota + 1
	Failed
	// Blocked tracks could not go on because of a failure or an interrupt.
	Blocked
	// PassedOver tracks lie on a branch that was not taken.
	PassedOver
)

// After makes t wait for the success of those tracks that are not nil.
func (t *Track) After(tracks ...*Track) *Track {
	for _, track := range tracks {
		if track != nil {
			t.Needs = append(t.Needs, Need{Track: track})
		}
	}
	return t
}

// AfterPart makes t wait for a track and share its failure. That track's success
// alone does not make t run.
func (t *Track) AfterPart(track *Track) *Track {
	t.Needs = append(t.Needs, Need{Track: track, On: asPart})
	return t
}

// Step returns the step to take next, or nil after the last.
func (t *Track) Step() *Step {
	if t.next == len(t.Steps) {
		return nil
	}
	return &t.Steps[t.next]
}

// Advance moves on to the next step.
func (t *Track) Advance() { t.next++ }

// Outcome is zero until the track has ended.
func (t *Track) Outcome() Outcome { return t.outcome }

// verdict returns how a track whose needs have all ended ends without taking a
// step, or zero if it is to run.
func (t *Track) verdict() Outcome {
	taken, blocked := len(t.Needs) == 0, false
	for _, need := range t.Needs {
		switch outcome := need.Track.outcome; {
		case need.On == OnFailure:
			taken = taken || outcome == Failed
		case need.On == asPart && outcome == Failed:
			return Failed
		case outcome == Failed, outcome == Blocked:
			blocked = true
		case need.On == OnSuccess && outcome == Succeeded:
			taken = true
		}
	}
	switch {
	case blocked:
		return Blocked
	case !taken:
		return PassedOver
	}
	return 0
}

// Passed reports whether the track has ended with nothing left to do.
func (t *Track) Passed() bool { return t.Outcome() == Succeeded || t.Outcome() == PassedOver }
