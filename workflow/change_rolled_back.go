package workflow

import (
	"bytes"

	"opera/state"
	"opera/workflow/record"
	"opera/workflow/source"
)

// respectRollback keeps the source that a rollback has left from coming back, unless
// it is asked for. The change is then made to the stored copy of what is deployed.
func (c *change) respectRollback(order source.Order) (source.Order, error) {
	standing := order.Source.Standing
	if standing == source.Named || order.Afresh || !c.Records.IsLive() {
		return order, nil
	}
	last, left := c.Records.LastRevision(), c.Records.Revision(c.Records.Deployment.Sourced)
	if left == nil {
		return order, nil
	}
	// Where only resolved inputs were rolled back, it takes a user to apply them again.
	onlyResolved := record.SameFiles(left, last)
	if onlyResolved && (Part[Caller](c.request).Booking.Schedule == "" || source.SameResolved(c.Records, left, last)) {
		return order, nil
	}
	mayAsk := standing == source.Followed && (c.mode == "" || c.mode == ModeUpdate)
	if mayAsk || onlyResolved || order.Source.Version == "" || order.Source.Version != source.VersionOf(left) {
		if err := c.load(order); err != nil {
			return order, err
		}
		isNewer := !record.SameFiles(left, c.goal.Revision) || onlyResolved && !source.SameResolved(c.Records, left, c.goal.Revision)
		if c.Names = c.Records.Names(); isNewer || mayAsk && c.asksFor(left, last, order.Inputs) {
			return order, nil
		}
	}
	c.Note("The source is still that of revision %d, which was rolled back, so this run keeps to %s and waits for a newer one.", left.Number, last.Source)
	return source.Order{Revision: last.Number, Inputs: order.Inputs}, nil
}

// asksFor tells a request for the revision that was left from one that only changes an input.
func (c *change) asksFor(left, last *state.Revision, given Inputs) bool {
	if !bytes.Equal(left.Inputs, last.Inputs) && c.goal.Revision.Digest == left.Digest {
		return true
	}
	return given.File == nil && len(given.Values)+len(given.Reset) == 0 && c.inputNotes(last) == nil
}

// admitPlanned refuses what a run of the request would refuse before it plans.
func (c *command) admitPlanned() error {
	switch c.request.Command() {
	case Deploy, Update, Redeploy, Rollback, Scale, Promote:
		if err := c.look(); err != nil {
			return err
		}
		return newChange(c).admit()
	}
	return nil
}
