package workflow

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"opera/internal/diag"
	"opera/state"
	"opera/workflow/plan"
	"opera/workflow/record"
	"opera/workflow/report"
	"opera/workflow/run"
	"opera/workflow/source"
	"opera/workflow/xopera"
)

// What Deployment.Unfinished may hold, beside the name of a command. It says only
// what was under way: no later run takes any consent from it.
const unfinishedRecreate = "recreate"

// A change is a command that moves a deployment to a revision: deploy, update,
// redeploy, rollback or scale.
type change struct {
	*command
	mode    Mode
	options plan.Options
	// approved says that the user has seen the first plan and agreed to it.
	approved bool
	// done sums up the outcomes of all plans so far, and tally what they did to each node.
	done  run.Outcome
	tally map[tallied]plan.Action
	// reran holds the nodes whose create may run again in place, and scope those that the first plan is limited to.
	reran, scope plan.Set
	// held holds the instances that wait for their canaries to be promoted.
	held plan.Set
	// awaitedKeys says why the last plan is only a beginning, if it is.
	awaitedKeys string
}

func newChange(c *command) *change {
	changing := &change{command: c, tally: map[tallied]plan.Action{}, done: run.Outcome{Created: plan.Set{}, Removed: plan.Set{}, Adopted: plan.Set{}, Busy: plan.Set{}}}
	if redeploy, isRedeploy := c.request.(*RedeployRequest); isRedeploy {
		changing.mode = redeploy.Mode
	}
	return changing
}

func (c *change) preview() (*plan.Plan, *Plan, error) {
	if command := c.request.Command(); command != Deploy && command != Update && !c.Records.IsLive() {
		return nil, nil, report.NothingDeployed()
	}
	if err := c.prepare(); err != nil {
		return nil, nil, err
	}
	if c.startsAfresh() {
		c.forgetAll()
	}
	p, shown, err := c.plan()
	if err == nil {
		shown.Warnings = c.goal.Warnings
	}
	return p, shown, err
}

func (c *change) carryOut() error {
	if err := c.admit(); err != nil {
		return err
	}
	if err := c.prepare(); err != nil {
		return err
	}
	if c.goal.Gone {
		c.Note("%s is no longer there, so the stored copy is used.", c.goal.Path)
	}
	if len(c.goal.Warnings) > 0 {
		c.Emit(Event{Kind: Warned, Problems: c.goal.Warnings})
	}
	if err := c.clean(); err != nil {
		return err
	}
	first, shown, err := c.plan()
	if err != nil {
		return err
	}
	if err := c.approve(first, shown); err != nil {
		return err
	}
	c.Report.Untouched = c.Names.Of(first.Untouched)
	if rollout := c.Records.Deployment.Rollout; rollout != nil && rollout.Waiting && len(first.Held) > 0 && !first.Acts() && !c.goal.IsNew && c.mode != ModeHeal {
		c.noteRollout(first)
		if c.Records.Deployment.Rollout.Waiting = true; !reflect.DeepEqual(rollout, c.Records.Deployment.Rollout) {
			c.Begin() // what is asked of those that wait has changed
		}
		c.Report.Waiting = c.Names.Of(plan.Sorted(first.Held))
		return c.Done("Nothing to do: the rollout waits at its canaries.")
	}
	if c.isUpToDate(first, shown) {
		c.warnOfLeftOver()
		return c.Done("Nothing to do: the service is up to date.")
	}
	if err := c.resolveTeardown(first); err != nil {
		return err
	}
	if err := c.checkCanaries(); err != nil {
		return err
	}
	before := c.Records.Deployment
	c.reran, c.scope = plan.Union(c.options.Rerun, c.options.Repeat), first.Scope
	if err = c.apply(first, shown); err != nil && c.Records.Deployment.Unfinished != "" && c.Begun() {
		return c.failed(err, before)
	}
	return err
}

// admit refuses a command that does not suit the deployment's status.
func (c *change) admit() error {
	deployment, command := c.Records.Deployment, c.request.Command()
	deploy, _ := c.request.(*DeployRequest)
	switch approved := Part[Consent](c.request).Approved != ""; {
	case c.startsAfresh() && (!c.Records.Empty() || deployment.Status == "" && xopera.HasNodes(c.deployment.dir)):
		return c.confirmClean()
	case c.startsAfresh():
	case command != Deploy && !c.Records.IsLive() && !approved:
		return report.NothingDeployed()
	case deployment.Unfinished == string(Undeploy) && command != Update:
		return diag.Errorf(diag.Refused, "an undeploy has not finished").With(RetryWith(&UndeployRequest{}), UpdateWith(&UpdateRequest{}))
	case command == Promote && (deployment.Rollout == nil || !deployment.Rollout.Waiting && deployment.Rollout.Promoted != deployment.Attempted):
		return diag.Errorf(diag.Refused, "no rollout is waiting at its canaries").With(diag.SeeStatus)
	case command == Scale && (deployment.Behind || deployment.Unfinished != "" && deployment.Unfinished != string(Scale)):
		return diag.Errorf(diag.Refused, "other changes have yet to be applied, and scaling would apply them too").With(UpdateWith(&UpdateRequest{}), diag.Rollback)
	case command == Deploy && deployment.Status == state.Errored && !deploy.Resume && !approved:
		return diag.Errorf(diag.Refused, "the last run failed, and part of the service may be running").With(RetryWith(&DeployRequest{Resume: true}), diag.Undeploy)
	}
	return nil
}

// clean starts from an empty state if that is asked for, once the new source is known to be good.
func (c *change) clean() error {
	if !c.startsAfresh() {
		return nil
	}
	backup, err := c.Writer.Reset()
	if backup != "" {
		c.Note("The old state is kept in %s.", backup)
	}
	c.forgetAll()
	return err
}

func (c *change) forgetAll() {
	c.Clear()
	c.goal.Want(c.Records)
	c.Names.AddWanted(c.goal.Wanted)
	c.options.Protected = c.goal.Protected()
}

// prepare loads the goal, and turns the request into the planner's options.
func (c *change) prepare() error {
	order, err := c.order()
	if err == nil {
		order, err = c.respectRollback(order)
	}
	if err == nil {
		err = c.aim(order)
	}
	if err == nil {
		c.options.Consent, err = c.consent()
	}
	if err == nil {
		err = cmp.Or(c.readChoices(), c.readScale())
	}
	if err != nil {
		return err
	}
	deployment := c.Records.Deployment
	c.options.Protected = slices.Concat(deployment.Protected, c.goal.Protected())
	c.options.Rollouts, c.options.AllAtOnce, c.options.GoingBack = c.goal.Rollouts(), c.mode == ModeRecreate, c.request.Command() == Rollback
	c.options.Canaries = c.heedsCanaries()
	c.readRollout()
	c.options.Resume = c.request.Command() == Deploy && deployment.Unfinished != ""
	switch c.mode {
	case ModeHeal:
		c.options.Again, c.options.WhyAgain, c.options.Healing = plan.Set{}, "it has drifted", true
	case ModeReapply:
		c.options.Again = maps.Clone(c.Names.All())
	case ModeRecreate:
		if err := c.leave(); err != nil {
			return err
		}
		c.options.Replace, c.options.Rerun, c.options.Consent.All = maps.Clone(c.Names.All()), nil, true
		if c.options.Down, err = c.undeployProgram(); err != nil {
			return err
		}
	}
	if c.startsAfresh() || deployment.Applied == 0 || c.mode == ModeRecreate || deployment.Unfinished == unfinishedRecreate {
		c.options.Up, err = c.program(c.goal.Programs(), string(Deploy))
	}
	if c.options.Up != nil && c.options.Target != nil {
		return diag.Errorf(diag.Refused, "the workflow \"deploy\" has yet to finish, and cannot be run for some nodes alone")
	}
	return err
}

// order says which goal the request aims for.
func (c *change) order() (order source.Order, err error) {
	desired := PartOrZero[Desired](c.request)
	order = source.Order{Source: desired.Source, Inputs: desired.Inputs, Afresh: c.startsAfresh()}
	order.MustExist = order.Afresh || c.request.Command() == Redeploy
	switch request := c.request.(type) {
	case *RollbackRequest:
		order.Revision, err = c.rollbackTarget(request)
	case *ScaleRequest:
		order.Revision, order.Counts = c.Records.Deployment.Attempted, map[string]int{request.Node: request.Count}
		order.Gaps, err = c.gaps(request)
	case *PromoteRequest:
		order.Revision = c.Records.Deployment.Attempted
	}
	return order, err
}

// rollbackTarget returns the revision asked for, or the one that an unfinished
// rollback was on its way to, or else the last good one before the present.
func (c *change) rollbackTarget(request *RollbackRequest) (int, error) {
	switch deployment := c.Records.Deployment; {
	case request.Revision != 0:
		return request.Revision, nil
	case deployment.Unfinished == string(Rollback):
		return deployment.Attempted, nil
	case deployment.Applied != 0 && deployment.Applied != deployment.Attempted:
		return deployment.Applied, nil
	case deployment.Previous != 0:
		return deployment.Previous, nil
	}
	return 0, diag.Errorf(diag.NotFound, "there is no earlier revision to go back to")
}

// allNodes, among the nodes to rerun, stands for each whose create has changed.
const allNodes = "all"

func (c *change) readChoices() error {
	choices, o := PartOrZero[Choices](c.request), &c.options
	named := slices.DeleteFunc(slices.Clone(choices.Rerun), func(name string) bool { return name == allNodes })
	var errs [4]error
	o.Target, errs[0] = c.Names.Resolve(choices.Target...)
	o.Replace, errs[1] = c.Names.Resolve(choices.Replace...)
	o.Rerun, errs[2] = c.Names.Resolve(named...)
	o.Keep, errs[3] = c.Names.Resolve(choices.Keep...)
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	if len(choices.Target) == 0 {
		o.Target = nil
	}
	if len(named) < len(choices.Rerun) {
		o.Repeat = maps.Clone(c.Names.All())
	}
	for _, node := range plan.Sorted(o.Replace, o.Rerun, o.Keep) {
		switch name := c.Names.Name(node); {
		case o.Replace[node] && (o.Rerun[node] || o.Keep[node]) || o.Rerun[node] && o.Keep[node]:
			return diag.Errorf(diag.Refused, "%s is named by more than one of replace, rerun and keep", name)
		case o.Rerun[node] && c.goal.Wanted.Node(node) == nil && slices.Contains(named, string(node.Template)) &&
			slices.ContainsFunc(c.goal.Wanted.Nodes, func(spec *record.Spec) bool { return spec.ID.Node.Template == node.Template }):
			delete(o.Rerun, node) // a template's name means the instances that stay
		case o.Rerun[node] && c.goal.Wanted.Node(node) == nil:
			return diag.Errorf(diag.Refused, "%s cannot run again, since the template no longer has it", name).With(diag.Keep.Of(name))
		case o.Target != nil && !o.Keep[node]:
			o.Target[node] = true // or what was asked for it would not be done
		}
		delete(o.Repeat, node)
	}
	return nil
}

// program returns the workflow that takes the place of a default way, or nil.
func (c *command) program(programs source.Programs, name string) (*plan.Program, error) {
	workflow := programs.Workflow(name)
	if workflow == nil {
		return nil, nil
	}
	inputs, err := new(Inputs).ForWorkflow(workflow, c.resolver, c.Records)
	return &plan.Program{Workflow: workflow, Others: programs.Workflows, Inputs: inputs}, err
}

func (c *change) plan() (*plan.Plan, *Plan, error) {
	p, err := c.makePlan(false)
	if err != nil {
		return nil, nil, err
	}
	return p, c.show(p, c.notes()...), c.Records.Err()
}

// approve checks that the first plan is one that the user has agreed to.
func (c *change) approve(first *plan.Plan, shown *Plan) (err error) {
	if c.approved, err = c.isApproved(shown); err != nil {
		return err
	}
	if err := c.askChoice(first, shown); err != nil || c.approved {
		return err
	}
	if deploy, isDeploy := c.request.(*DeployRequest); isDeploy && c.isUpdateInDisguise(deploy) && !shown.Empty() {
		refusal := report.Refuse(diag.NeedsConsent, "this differs from what is deployed, so nothing was done")
		refusal.Plan = shown
		return refusal.With(UpdateWith(&UpdateRequest{Desired: deploy.Desired, Consent: deploy.Consent, OnFailure: deploy.OnFailure, Execution: deploy.Execution}))
	}
	return c.askConsent(first, shown)
}

// isUpdateInDisguise reports whether a deploy would do other than finish a run.
func (c *change) isUpdateInDisguise(deploy *DeployRequest) bool {
	deployment := c.Records.Deployment
	return deployment.Status == state.Deployed || deployment.Applied != 0 && c.goal.IsNew && !deploy.Resume
}

// isUpToDate reports whether there is nothing to run and nothing to store.
func (c *change) isUpToDate(p *plan.Plan, shown *Plan) bool {
	deployment := c.Records.Deployment
	moved := c.goal.IsNew || deployment.Path != c.goal.Path || deployment.Behind || len(p.Tasks) > 0 || !slices.Equal(deployment.Resolved.Reads, c.goal.Reads)
	return shown.Empty() && deployment.Status == state.Deployed && c.mode != ModeHeal && (c.request.Command() == Deploy || !moved)
}
