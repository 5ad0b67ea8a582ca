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
	standing, isUpdate := order.Source.Standing, c.mode == "" || c.mode == ModeUpdate
	// On the user's own folder, another mode is asked for with the files as they are.
	if standing == source.Named && order.Source.Path == "" && order.Revision == 0 && isUpdate {
		standing = source.Followed
	}
	if standing == source.Named || order.Afresh || !c.Records.IsLive() {
		return order, nil
	}
	last, left := c.Records.LastRevision(), c.Records.Revision(c.Records.Deployment.Sourced)
	if left == nil {
		return order, nil
	}
	if source.Same(left, last) {
		return c.respectInputsRolledBack(order, left, last)
	}
	mayAsk := standing == source.Followed && isUpdate
	if mayAsk || order.Source.Version == "" || order.Source.Version != source.VersionOf(left) {
		if err := c.load(order); err != nil {
			return order, err
		}
		// A value that has merely moved since is no mend of files that were rolled back.
		isNewer := !record.SameFiles(left, c.goal.Revision) || !source.SameResolved(left, last) && !source.Same(left, c.goal.Revision)
		if c.Names = c.Records.Names(); isNewer || mayAsk && c.asksFor(left, last, order) {
			return order, nil
		}
	}
	c.Note("The source is still that of revision %d, which was rolled back, so this run keeps to the stored copy of %s. It waits for a newer source, or for an update that names this one.", left.Number, last.Source)
	return source.Order{Revision: last.Number, Inputs: order.Inputs}, nil
}

// respectInputsRolledBack is for a rollback of inputs alone. It takes a user to apply those
// again, whether a schedule resolves them or sets them itself.
func (c *change) respectInputsRolledBack(order source.Order, left, last *state.Revision) (source.Order, error) {
	wereResolved := !source.SameResolved(left, last)
	wereSet := setsInputs(order.Inputs) && !bytes.Equal(left.Inputs, last.Inputs)
	if Part[Caller](c.request).Booking.Schedule == "" || !wereResolved && !wereSet {
		return order, nil
	}
	if err := c.load(order); err != nil {
		return order, err
	}
	c.Names = c.Records.Names()
	switch goal := c.goal.Revision; {
	case wereSet && goal.Digest == left.Digest:
		order.Inputs = Inputs{}
	case !wereResolved || !record.SameFiles(left, goal) || !source.SameResolved(left, goal):
		return order, nil
	}
	c.Note("The inputs are still those of revision %d, which was rolled back, so this run keeps to revision %d and waits for a newer source or other inputs.", left.Number, last.Number)
	return source.Order{Revision: last.Number, Inputs: order.Inputs}, nil
}

func setsInputs(given Inputs) bool {
	return given.File != nil || len(given.Values)+len(given.Reset) > 0
}

// asksFor tells a request for the revision that was left from one that only changes an input, or finishes such a change.
func (c *change) asksFor(left, last *state.Revision, order source.Order) bool {
	// Inputs that change nothing are no change of an input in a second try, or in the user's own folder.
	isRepeat := PartOrZero[OnFailure](c.request).Rollback || order.Source.Version == ""
	if c.goal.Revision.Digest == left.Digest && (isRepeat || !bytes.Equal(left.Inputs, last.Inputs)) {
		return true
	}
	unfinished := c.Records.Deployment.Unfinished
	return (unfinished == "" || unfinished == string(Rollback)) && !setsInputs(order.Inputs) && c.inputNotes(last) == nil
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
