package workflow

import (
	"maps"
	"slices"

	"opera/internal/diag"
	"opera/state"
	"opera/workflow/plan"
	"opera/workflow/record"
	"opera/workflow/report"
	"opera/workflow/source"
)

// adopt records a node of the source as already there, or corrects its record.
func (c *command) adopt(request *ImportRequest) error {
	if c.Records.Deployment.Unfinished == string(Undeploy) {
		return diag.Errorf(diag.Refused, "an undeploy has not finished").With(RetryWith(&UndeployRequest{}), UpdateWith(&UpdateRequest{}))
	}
	order, corrects := source.Order{Source: request.Source, Inputs: request.Inputs}, c.isCorrection(request)
	if corrects && (request.Source.Path == "" || request.Source.Standing != source.Named) {
		order = source.Order{Revision: c.Records.Deployment.Attempted, Inputs: request.Inputs}
	}
	if err := c.aim(order); err != nil {
		return err
	}
	named, all, err := c.imported(request)
	if err != nil {
		return err
	}
	before, wanted := c.Records.Deployment, c.goal.Wanted
	unfinished := string(Update)
	if before.Applied == 0 {
		unfinished = string(Deploy)
	} else if before.Unfinished != "" && before.Attempted == c.goal.Revision.Number {
		unfinished = before.Unfinished
	}
	if err := c.Aim(c.goal, unfinished); err != nil {
		return err
	}
	corrects = c.isCorrection(request) // the node may have moved
	for _, spec := range all {
		switch isNamed := named[spec.ID.Node]; {
		case isNamed && corrects:
			c.Records.Correct(spec, request.Attributes)
		case isNamed:
			c.Records.Import(spec, wanted, request.Attributes)
		case !corrects:
			c.Records.Adopt(spec, wanted, nil)
			c.Records.Assume(spec, wanted)
		}
	}
	if corrects {
		c.concludeImport(before)
		return c.Done("Corrected the attributes of %s. Nothing was run.", report.List(c.Names.Of(plan.Sorted(named))))
	}
	c.linkDependants(named)
	c.concludeImport(before)
	return c.Done("Imported %s. Nothing was run.", report.List(c.Names.Of(plan.Sorted(named))))
}

// isCorrection reports whether a request gives attributes to a node that has been made.
// It then says nothing of that node's other values, or of its pending changes.
func (c *command) isCorrection(request *ImportRequest) bool {
	named, _ := c.Names.Resolve(request.Node) // only the source may know the name
	return len(request.Attributes) > 0 && len(named) == 1 && c.Records.Node(plan.Sorted(named)[0]) != nil && c.Records.Node(plan.Sorted(named)[0]).Whole
}

// concludeImport gives the deployment its status, from the one that it had before.
func (c *command) concludeImport(before state.Deployment) {
	deployment := &c.Records.Deployment
	protected, isSame := deployment.Protected, before.Attempted == deployment.Attempted
	rest, err := plan.Make(c.Records, c.goal.Wanted, c.Names, plan.Options{})
	switch isWhole := err == nil && !rest.Acts(); {
	case isWhole, before.Status == state.Deployed && isSame:
		c.Arrive(c.goal)
		// Only an update ends a protection.
		deployment.Behind, deployment.Protected = !isWhole || !slices.Equal(protected, deployment.Protected), protected
	case before.Status == state.Errored:
		deployment.Status = before.Status
	}
	if deployment.Rollout != nil && !isSame {
		deployment.Rollout.Waiting = false // no canary has tried this revision
	}
}

// linkDependants records that the running nodes which need an imported one may use it already, as after a forget.
func (c *command) linkDependants(imported plan.Set) {
	for _, spec := range c.goal.Wanted.Nodes {
		for _, link := range spec.Links {
			if dependant := c.Records.Node(spec.ID.Node); imported[link.ID.Target] && dependant != nil && dependant.Up && c.Records.Get(link.ID) == nil {
				c.Records.AdoptLink(link, c.goal.Wanted)
			}
		}
	}
}

// imported returns the named nodes, and all that are to be recorded for them: also
// what they need, where that has nothing to run.
func (c *command) imported(request *ImportRequest) (named plan.Set, all []*record.Spec, err error) {
	if named, err = c.Names.Resolve(request.Node); err != nil {
		return nil, nil, err
	}
	if len(named) > 1 && len(request.Attributes) > 0 {
		return nil, nil, diag.Errorf(diag.Refused, "%s has several instances, which cannot have the same attributes", request.Node).
			Advise("Import one at a time, such as %s.", c.Names.Name(plan.Sorted(named)[0]))
	}
	ordered, _ := plan.Ordered(c.goal.Wanted)
	needed := maps.Clone(named)
	for _, spec := range slices.Backward(ordered) {
		node := spec.ID.Node
		if recorded := c.Records.Node(node); !needed[node] || !named[node] && recorded != nil && recorded.Exists {
			continue
		}
		if !named[node] && slices.ContainsFunc(spec.Calls(), func(call *record.Call) bool { return record.Builds(call.Name) }) {
			if slices.ContainsFunc(all, func(guest *record.Spec) bool { return guest.Node.HostedOn == node }) {
				return nil, nil, diag.Errorf(diag.Refused, "its host %s is not deployed, so nothing can be on it", c.Names.Name(node)).Advise("Import the host first.")
			}
			continue
		}
		for _, need := range spec.Needs() {
			needed[need] = true
		}
		all = append(all, spec)
	}
	slices.Reverse(all)
	return named, all, c.checkAttributes(named, request.Attributes)
}

func (c *command) checkAttributes(named plan.Set, attributes map[string]string) error {
	for node := range named {
		spec := c.goal.Wanted.Node(node)
		if spec == nil {
			return diag.Errorf(diag.Refused, "the service no longer has %s", c.Names.Name(node)).With(diag.Forget.Of(c.Names.Name(node)))
		}
		for _, name := range slices.Sorted(maps.Keys(attributes)) {
			shape, declared := spec.Shapes[name]
			if !declared {
				return diag.UnknownName("attribute", name, slices.Sorted(maps.Keys(spec.Shapes)))
			}
			if _, fits := shape.Convert(attributes[name]); !fits {
				return diag.Errorf(diag.Invalid, "the attribute %q must be of type %s", name, shape.Kind)
			}
		}
	}
	return nil
}
