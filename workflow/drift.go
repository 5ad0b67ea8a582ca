package workflow

import (
	"slices"

	"opera/executor"
	"opera/internal/addr"
	"opera/workflow/plan"
	"opera/workflow/record"
	"opera/workflow/report"
	"opera/workflow/run"
)

func (c *command) drift(request *DriftRequest) error {
	if err := c.needDeployment(); err != nil {
		return err
	}
	only, err := c.Names.Resolve(request.Target...)
	if err != nil {
		return err
	}
	if len(only) == 0 {
		only = nil
	}
	c.Report.Health = request.Health
	if _, err := c.findDrift(only, request.Health); err != nil {
		return err
	}
	verdicts := map[Verdict]int{}
	for _, drift := range c.Report.Drift {
		verdicts[drift.Verdict]++
	}
	if request.Health {
		return c.Done("Checked the health of %s in %s: %d healthy, %d unhealthy, %d without a check.",
			report.Count(len(c.Report.Drift), "node"), c.Took(), verdicts[Unchanged], verdicts[Drifted], verdicts[CannotTell])
	}
	return c.Done("Checked %s in %s: %d unchanged, %d drifted, %d cannot tell.",
		report.Count(len(c.Report.Drift), "node"), c.Took(), verdicts[Unchanged], verdicts[Drifted], verdicts[CannotTell])
}

// findDrift asks some nodes, or all, for their health, and runs their deployed
// playbooks in check mode. It reports its verdicts, and returns the nodes that have drifted.
func (c *command) findDrift(only plan.Set, healthOnly bool) (drifted plan.Set, err error) {
	deployed, places := c.Records.AsWanted(), map[addr.Instance]int{}
	drifted = plan.Set{}
	note := func(node addr.Instance, verdict Verdict, reason string) {
		drift := &c.Report.Drift[places[node]]
		if verdict == Drifted {
			drifted[node] = true
		}
		if drift.Verdict != Drifted {
			drift.Verdict = verdict
		}
		drift.Reasons = append(drift.Reasons, c.Records.Secrets.Text(reason))
	}
	// A node that cannot answer is not healthy, though it may not have drifted.
	unanswered := CannotTell
	if healthOnly {
		unanswered = Drifted
	}
	var checked []*record.Spec
	isChecked := func(call *record.Call) bool {
		return call.Name == record.Health || !healthOnly && (isPlaybook(call) || executor.Kind(call.Kind).Plans())
	}
	for _, spec := range deployed.Nodes {
		node, lifecycle := spec.ID.Node, deployed.Lifecycle(spec)
		if only != nil && !only[node] {
			continue
		}
		places[node] = len(c.Report.Drift)
		c.Report.Drift = append(c.Report.Drift, NodeDrift{Node: c.Names.ID(node), Name: c.Names.Name(node), Verdict: Unchanged})
		if healthOnly && spec.Call(record.Health) == nil {
			note(node, CannotTell, "it has no health check")
			continue
		}
		if !c.Records.Node(node).Up || slices.ContainsFunc(lifecycle, func(call *record.Call) bool { return call.Name != record.Health && !c.Records.IsDone(call.Address()) }) {
			note(node, unanswered, "it is not fully deployed")
			continue
		}
		checked = append(checked, spec)
		if healthOnly {
			continue
		}
		for _, call := range slices.DeleteFunc(lifecycle, isChecked) {
			note(node, CannotTell, c.Names.Title(call.Address(), node)+" is not a playbook, so it was not run")
		}
	}
	outcome, err := c.execute(plan.Checks(deployed, checked, isChecked), run.Options{FinishedAs: "checked"})
	for _, result := range outcome.Checked {
		if result.Operation == record.Health {
			if result.Failure != nil && result.Failure.Cause == executor.Unreachable {
				note(result.Node, unanswered, "its host does not answer: "+result.Failure.Message)
			} else if result.Failure != nil {
				note(result.Node, Drifted, "it is not healthy: "+result.Failure.Message)
			}
			continue
		}
		for _, task := range result.Changed {
			note(result.Node, Drifted, aboutChange(result, task))
		}
		for _, doubt := range doubts(result) {
			note(result.Node, CannotTell, doubt)
		}
	}
	return drifted, err
}

func aboutChange(checked run.Checked, task executor.Task) string {
	if checked.Plan != nil {
		return "its own plan would " + task.Name
	}
	return aboutTask(checked, task) + " would change something"
}
