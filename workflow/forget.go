package workflow

import (
	"errors"

	"opera/executor"
	"opera/internal/addr"
	"opera/internal/diag"
	"opera/state"
	"opera/workflow/plan"
	"opera/workflow/record"
	"opera/workflow/report"
	"opera/workflow/run"
)

// forget drops what is gone for good, and all that it hosted.
func (c *command) forget(request *ForgetRequest) error {
	if c.Records.Deployment.Status == "" {
		return report.NothingDeployed()
	}
	gone, err := c.forgotten(request.Node)
	if err != nil {
		return err
	}
	if err := c.backUpFolders(gone); err != nil {
		return err
	}
	c.Begin()
	var names []string
	for _, recorded := range gone {
		names = append(names, c.Names.Generation(recorded.Address.Node, recorded.Retired))
		recorded.Remove()
	}
	if c.Records.Empty() && c.Records.Deployment.Unfinished == string(Undeploy) {
		c.Vacate()
	}
	return c.Done("Forgot %s. Nothing was run.", report.List(names))
}

// backUpFolders keeps the folders of what is forgotten, since that may still exist.
func (c *command) backUpFolders(gone []*record.Record) error {
	for _, recorded := range gone {
		if recorded.Folder == "" {
			continue
		}
		if path, err := c.Writer.BackUpFolder(recorded.Folder); err != nil {
			return err
		} else if path != "" {
			c.Note("The folder of %s is kept in %s.", c.Names.Generation(recorded.Address.Node, recorded.Retired), path)
		}
	}
	return nil
}

// forgotten returns the records that a name stands for. A node's name stands for
// its left-over generations only if nothing else is left of it.
func (c *command) forgotten(name string) (gone []*record.Record, err error) {
	if generation, isRetired := c.Names.Retired(name); isRetired {
		if recorded := c.Records.Find(state.Key{Address: generation.Node.Entity(), Retired: generation}); recorded != nil {
			return []*record.Record{recorded}, nil
		}
		return nil, diag.Errorf(diag.NotFound, "nothing is left over as %q", name).With(diag.SeeStatus)
	}
	nodes, err := c.Names.Resolve(name)
	if err != nil {
		return nil, err
	}
	isOnGone := func(host addr.Instance) bool { return nodes[host] }
	ordered, _ := plan.Ordered(c.Records.AsWanted())
	for _, spec := range ordered {
		if node := spec.ID.Node; nodes[node] || isOnGone(spec.Node.HostedOn) {
			nodes[node], gone = true, append(gone, c.Records.Node(node))
		}
	}
	for _, generation := range c.Records.LeftOver() {
		if node := generation.Address.Node; nodes[node] && c.Records.Node(node) == nil || isOnGone(generation.Applied().Node.HostedOn) {
			gone = append(gone, generation)
		}
	}
	return gone, nil
}

// withForget adds to a run's error the way out for a node that cannot be reached or taken down.
func (c *command) withForget(err error) error {
	if err == nil || diag.KindOf(err) != diag.Failed || errors.Is(err, run.ErrUnsaved) {
		return err
	}
	for _, failed := range c.Report.Failures {
		isStuck := failed.Cause == string(executor.Unreachable) || failed.Operation == "delete" || c.Report.Command == Undeploy
		if isStuck && !c.Records.Empty() {
			return AsError(err).With(diag.Forget.Of(failed.Name))
		}
	}
	return err
}
