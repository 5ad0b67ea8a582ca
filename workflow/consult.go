package workflow

import (
	"maps"
	"slices"

	"opera/executor"
	"opera/internal/addr"
	"opera/internal/diag"
	"opera/workflow/plan"
	"opera/workflow/record"
	"opera/workflow/report"
	"opera/workflow/run"
)

// Some operations make a plan of their own, as Terraform's do. That is part of opera's:
// it is shown, and what it destroys needs consent. One that cannot be asked yet may
// destroy nothing, so the run stops there and plans again if it turns out that it would.

// planWithLosses plans with what the operations say of themselves.
func (c *change) planWithLosses(options plan.Options) (*plan.Plan, error) {
	p, err := plan.Make(c.Records, c.goal.Wanted, c.Names, options)
	if err == nil {
		options.Losses, err = c.consult(p)
	}
	if err != nil || !c.addRemade(&options) && len(options.Losses) == 0 {
		return p, err
	}
	return plan.Make(c.Records, c.goal.Wanted, c.Names, options)
}

// addRemade has the nodes run again whose machines may be made anew, and reports whether there are any.
func (c *change) addRemade(options *plan.Options) bool {
	sure, doubtful := plan.Set{}, plan.Set{}
	for _, asked := range c.consulted {
		if asked.Plan == nil {
			continue
		}
		for guest, isSure := range c.Records.Node(asked.Node).OnRemade(asked.Plan) {
			if node := guest.Address.Node; c.goal.Wanted.Node(node) != nil && !options.Keep[node] && !options.Replace[node] {
				sure[node], doubtful[node] = isSure, !isSure
			}
		}
	}
	if len(sure) > 0 {
		options.Rerun, options.Again = plan.Union(options.Rerun, sure), plan.Union(options.Again, doubtful)
	}
	return len(sure) > 0
}

// consult asks those of a plan's operations that make a plan, and returns what the ones on the way up would destroy.
func (c *command) consult(p *plan.Plan) (losses map[addr.Operation][]string, err error) {
	c.consulted = nil
	if !slices.ContainsFunc(p.Tasks, func(task plan.Task) bool { return slices.ContainsFunc(task.Steps, c.plansItself(p)) }) {
		return nil, nil
	}
	previews, foresight := c.previewsOf(p)
	for i := range previews.Tasks {
		previews.Tasks[i].Steps = slices.DeleteFunc(previews.Tasks[i].Steps, func(step plan.Step) bool { return !c.plansItself(p)(step) })
	}
	if whyNot := c.whyNotConsult(); whyNot != "" {
		for _, task := range slices.DeleteFunc(previews.Tasks, func(task plan.Task) bool { return len(task.Steps) == 0 }) {
			c.consulted = append(c.consulted, run.Checked{Node: task.Node, Name: c.Names.Name(task.Node), WhyNot: whyNot})
		}
		return nil, nil
	}
	// A run of its own, so that nothing of this is told or stored.
	aside := run.New(run.Setting{Store: c.Store, Executor: c.Executor, Command: c.Command, Drain: c.Drain})
	aside.Records, aside.Names = c.Records, c.Names
	outcome, err := aside.Execute(c.ctx, previews, run.Options{Foresight: foresight, Consulting: true})
	if err != nil {
		return nil, err
	}
	c.consulted, losses = outcome.Checked, map[addr.Operation][]string{}
	for _, asked := range c.consulted {
		for _, secret := range asked.Secrets {
			c.Records.Secrets.Learn("", true, secret)
		}
		switch {
		case record.Undoes(asked.Operation) || asked.WhyNot != "":
		case asked.Failure == nil && asked.Plan != nil && asked.Plan.Destroys != nil && !foresight.Remakes(asked.Node):
			losses[addr.Operation{Entity: asked.Node.Entity(), Name: asked.Operation}] = asked.Plan.Destroys
		case asked.Failure != nil && (asked.Failure.Cause == executor.Missing || !waits(p, asked.Node)):
			return nil, diag.Errorf(diag.Refused, "%s cannot be planned: %s", asked.Name, asked.Failure.Message)
		}
	}
	return losses, nil
}

func (c *command) plansItself(p *plan.Plan) func(plan.Step) bool {
	return func(step plan.Step) bool {
		if !step.Runs() {
			return false
		}
		spec := p.Wanted.Get(step.Address)
		if recorded := c.Records.Find(step.Key); recorded != nil && record.Undoes(step.Operation) {
			spec = recorded.Applied()
		}
		return spec != nil && spec.Operations[step.Operation] != nil && executor.Kind(spec.Operations[step.Operation].Kind).Plans()
	}
}

func (c *command) whyNotConsult() string {
	switch {
	case bool(c.deployment.options.noCode):
		return "this plan runs no code"
	case c.Executor == nil || c.checkPlace() != nil:
		return "it is made on the workers, which were not named or cannot be reached"
	}
	return ""
}

// waits reports whether a node needs one that has yet to change, which may be why it cannot be planned.
func waits(p *plan.Plan, node addr.Instance) bool {
	needs := p.Needed(node)
	return slices.ContainsFunc(p.Changes, func(change *plan.Change) bool { return needs[change.Node] })
}

// showConsulted adds to each change what its operations have said.
func (c *command) showConsulted(shown *Plan) {
	secrets := &c.Records.Secrets
	for _, asked := range c.consulted {
		i := slices.IndexFunc(shown.Changes, func(change report.Change) bool { return change.Name == asked.Name })
		if i < 0 {
			continue
		}
		change := &shown.Changes[i]
		switch {
		case asked.WhyNot != "":
			change.Reasons = append(change.Reasons, "its own plan is left out, since "+asked.WhyNot)
		case asked.Failure != nil:
			change.Reasons = append(change.Reasons, "its own plan cannot be made now: "+secrets.Text(asked.Failure.Message))
		case asked.Plan != nil:
			change.Reasons = append(change.Reasons, asked.Plan.Summary)
			for _, name := range asked.Plan.Destroys {
				change.Reasons = append(change.Reasons, "destroys "+secrets.Text(name))
			}
			for _, address := range slices.Sorted(maps.Keys(asked.Plan.Remakes)) {
				change.Reasons = append(change.Reasons, "may make "+secrets.Text(address)+" anew, so its nodes run again")
			}
			if change.Plan != "" && asked.Plan.Text != "" {
				change.Plan += "\n\n"
			}
			change.Plan += secrets.Text(asked.Plan.Text)
		}
	}
}
