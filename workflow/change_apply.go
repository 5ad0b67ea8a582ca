package workflow

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"opera/internal/addr"
	"opera/internal/diag"
	"opera/workflow/plan"
	"opera/workflow/record"
	"opera/workflow/report"
	"opera/workflow/run"
)

// maxPlans bounds how often a run plans again.
const maxPlans = 10

// apply takes the deployment to the goal, and says how that went.
func (c *change) apply(first *plan.Plan, shown *Plan) (err error) {
	if c.mode == ModeHeal {
		if first, shown, err = c.planHealing(first); err != nil {
			return err
		}
	}
	isFirst := c.Records.Deployment.Applied == 0
	if err := c.reach(first, shown); err != nil {
		return err
	}
	c.warnOfLeftOver()
	if len(c.held) > 0 {
		c.Report.Waiting = c.Names.Of(plan.Sorted(c.held))
		return c.Done("The canaries are done in %s (%s). %s will change once the rollout is promoted.", c.Took(), cmp.Or(c.summary(), "nothing had to be run"), report.List(c.Report.Waiting))
	}
	if isFirst && len(c.Report.Operations) == 0 && !slices.ContainsFunc(c.Records.Nodes(), hasRun) {
		c.Warn("no operation was run, since the service has none that deploys anything")
	}
	if isFirst {
		return c.Done("Deployed %s in %s.", report.Count(len(c.Records.Nodes())-len(first.Omitted), "node"), c.Took())
	}
	switch did := c.summary(); {
	case did != "":
		return c.Done("Updated in %s: %s.", c.Took(), did)
	case c.Records.Deployment.Behind:
		return c.Done("Nothing had to be run.")
	case c.goal.IsNew || first.Acts():
		return c.Done("The service is up to date. Its changes are recorded, and nothing had to be run.")
	}
	return c.Done("The service is up to date, and nothing had to be changed.")
}

func hasRun(node *record.Record) bool { return len(node.Operations) > 0 }

// planHealing looks for drift, and plans again with the nodes that have it.
func (c *change) planHealing(first *plan.Plan) (*plan.Plan, *Plan, error) {
	drifted, err := c.findDrift(first.Scope, false)
	if err != nil {
		return nil, nil, err
	}
	c.options.Again = drifted
	c.carryConsent(first)
	next, shown, err := c.plan()
	if c.approved = false; err != nil {
		return nil, nil, err
	}
	c.Report.Untouched = c.Names.Of(next.Untouched)
	return next, shown, c.askConsent(next, shown)
}

// carryConsent lets the later plans of a run delete what its approved one would.
func (c *change) carryConsent(approved *plan.Plan) {
	for _, planned := range approved.Changes {
		if c.approved && planned.Retired.Node.IsZero() && (planned.Action == plan.Replace || planned.Action == plan.Delete) {
			c.options.Consent.Implied[planned.Node] = true
		}
	}
}

// reach takes a plan's steps, and those of another if results call for more than it foresaw.
func (c *change) reach(next *plan.Plan, shown *Plan) error {
	if err := c.Aim(c.goal, c.unfinished()); err != nil {
		return err
	}
	omitted := next.Omitted
	for plans := 1; len(next.Tasks) > 0 || plans == 1; plans++ {
		c.noteRollout(next)
		outcome, err := c.execute(next, run.Options{Shown: shown, Approved: c.approved, Consulted: c.consulted})
		if c.count(next, outcome); err != nil {
			return err
		}
		if !next.Partial && len(outcome.Deferred) == 0 && (!outcome.Returned || c.options.Up != nil) {
			break
		}
		if plans == maxPlans {
			return diag.Errorf(diag.Failed, "the operations keep changing each other's inputs")
		}
		if next, shown, err = c.planRest(next); err != nil {
			return err
		}
	}
	if len(c.held) > 0 {
		c.Records.Deployment.Rollout.Waiting = true
		return c.Records.Err()
	}
	c.Arrive(c.goal)
	if c.options.Up != nil {
		c.warnOfOmitted(omitted)
	} else if c.options.Target != nil || c.options.Resume {
		c.warnOfRest()
	}
	return c.Records.Err()
}

func (c *change) unfinished() string {
	switch deployment, command := c.Records.Deployment, c.request.Command(); {
	case c.options.Up != nil && deployment.Applied != 0:
		return unfinishedRecreate
	case deployment.Applied == 0:
		return string(Deploy)
	case command == Scale || command == Rollback:
		return string(command)
	}
	return string(Update)
}

// planRest plans what is left after some steps.
func (c *change) planRest(taken *plan.Plan) (*plan.Plan, *Plan, error) {
	if c.options.Down = nil; !taken.Partial {
		c.options.Target = taken.Scope
	}
	next, err := c.makePlan(true)
	if err != nil || !next.Acts() {
		return next, nil, err
	}
	shown := c.show(next)
	if err := c.askChoice(next, shown); err != nil {
		return nil, nil, err
	}
	if err := c.askConsent(next, shown); err != nil || !c.approved {
		return next, shown, err
	}
	refusal := report.Refuse(diag.NeedsConsent, "the results call for more than the approved plan holds")
	refusal.Plan = shown
	return nil, nil, refusal.With(c.retry())
}

// tallied names what a Change is about.
type tallied struct {
	node    addr.Instance
	retired addr.Generation
}

// count notes what a plan has done, and takes that out of what is asked for.
func (c *change) count(taken *plan.Plan, outcome run.Outcome) {
	for _, planned := range taken.Changes {
		node, action := planned.Node, planned.Action
		if action == plan.Replace && !outcome.Removed[node] {
			action = plan.Rerun
		}
		happened := outcome.Busy[node] || action == plan.Create || action == plan.Delete || action == plan.Replace || action == plan.Complete
		if key := (tallied{node, planned.Retired}); happened && c.tally[key] != plan.Create && c.tally[key] != plan.Replace {
			c.tally[key] = action
		}
	}
	for node, created := range outcome.Created {
		c.done.Created[node] = c.done.Created[node] || created
	}
	if c.done.Made == nil {
		c.done.Made = map[addr.Instance][]string{}
	}
	maps.Copy(c.done.Made, outcome.Made)
	c.done.HalfMade = outcome.HalfMade
	maps.Copy(c.done.Removed, outcome.Removed)
	maps.Copy(c.done.Busy, outcome.Busy)
	maps.Copy(c.done.Adopted, outcome.Adopted)
	maps.DeleteFunc(c.options.Replace, func(node addr.Instance, _ bool) bool {
		recorded := c.Records.Node(node)
		return outcome.Removed[node] || outcome.Created[node] || recorded == nil || !recorded.Exists
	})
	for node := range outcome.Adopted {
		delete(c.options.Rerun, node)
		delete(c.options.Again, node)
	}
}

// summary says what has been done, such as "1 created, 2 changed".
func (c *change) summary() string {
	counts := map[plan.Action]int{}
	for _, action := range c.tally {
		counts[action]++
	}
	var parts []string
	for _, did := range [][2]plan.Action{
		{Create, "created"}, {Finish, "finished"}, {Rerun, "changed"}, {Restart, "restarted"}, {Replace, "replaced"}, {Delete, "deleted"},
	} {
		if counts[did[0]] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[did[0]], did[1]))
		}
	}
	return strings.Join(parts, ", ")
}

func (c *change) warnOfLeftOver() {
	var names []string
	for _, generation := range c.Records.LeftOver() {
		names = append(names, c.Names.Generation(generation.Address.Node, generation.Retired))
	}
	if names != nil {
		c.Warn("what an earlier create made is still there, and recorded as %s; it goes with a consent that names it, or at undeploy", report.List(names))
	}
}

// warnOfOmitted tells of the nodes for which a deploy workflow has made nothing.
func (c *change) warnOfOmitted(omitted []addr.Instance) {
	for _, recorded := range c.Records.Nodes() {
		if !recorded.Exists && !slices.Contains(omitted, recorded.Address.Node) {
			omitted = append(omitted, recorded.Address.Node)
		}
	}
	if c.Records.Deployment.Behind = omitted != nil; omitted != nil {
		c.Warn("the workflow \"deploy\" did not create %s; an update would", report.List(c.Names.Of(omitted)))
	}
}

// warnOfRest tells of the changes that a target or a resume has left out.
func (c *change) warnOfRest() {
	rest, err := plan.Make(c.Records, c.goal.Wanted, c.Names, plan.Options{})
	if c.Records.Deployment.Behind = err != nil || rest.Acts(); err == nil && rest.Acts() {
		c.Warn("the source still differs from what is deployed in %s; a plan shows how", report.Count(len(rest.Changes), "node"))
	}
}
