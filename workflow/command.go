package workflow

import (
	"context"
	"errors"

	"opera/executor"
	"opera/internal/diag"
	"opera/state"
	"opera/workflow/plan"
	"opera/workflow/record"
	"opera/workflow/report"
	"opera/workflow/run"
	"opera/workflow/source"
	"opera/workflow/xopera"
)

// A command is one request on its way through the front.
type command struct {
	*run.Run
	deployment *Deployment
	ctx        context.Context
	request    Request
	// goal is nil until one is loaded.
	goal *source.Goal
	// moves holds the records that have been carried over, which namesBefore knows by their old addresses.
	moves       []record.Move
	namesBefore *record.Names
	mender      *source.Mender
	// aimedAt is what the goal was read with, and consulted what the operations of the last plan said of themselves.
	aimedAt   source.Order
	consulted []run.Checked
	// resolver looks up the references among the inputs, until release.
	resolver *source.Resolver
	release  func()
}

func (d *Deployment) newCommand(ctx context.Context, request Request, controls Controls) (c *command, err error) {
	if err := request.Check(); err != nil {
		return nil, err
	}
	if apply, isSaved := request.(*ApplyRequest); isSaved {
		if request, err = d.restorePlan(apply); err != nil {
			return nil, err
		}
	}
	caller := Part[Caller](request)
	c = &command{deployment: d, ctx: ctx, request: request, Run: run.New(run.Setting{
		Store: d.store, Executor: d.options.Executor, Committed: d.options.committed,
		Command: request.Command(), By: caller.By, Booking: caller.Booking, Events: controls.Events, Drain: controls.Drain,
	})}
	resolving, cancel := c.untilDrained()
	resolver, release := d.newResolver(resolving, func() *record.Records { return c.Records }, PartOrZero[Source](request))
	c.resolver, c.release = resolver, func() {
		cancel()
		release()
	}
	return c, nil
}

// Load reads the records, which resolve a secret once it is needed.
func (c *command) Load() error {
	err := c.Run.Load()
	c.Records.ResolveWith(c.resolver.Resolve)
	return err
}

func (c *command) close() {
	c.release()
	if c.goal != nil {
		c.goal.Close()
	}
	if c.mender != nil {
		c.mender.Close()
	}
	if c.Writer != nil {
		c.Writer.Close()
	}
}

func (c *command) carryOut() error {
	if err := c.lock(); err != nil {
		return err
	}
	if err := c.attach(); err != nil {
		return err
	}
	changed, err := c.takePlace()
	if err == nil {
		err = c.dispatch()
	}
	if err == nil && changed {
		c.Begin() // so that it is stored, even if there was nothing else to do
	}
	return err
}

func (c *command) dispatch() error {
	switch request := c.request.(type) {
	case *UndeployRequest:
		return c.undeploy(request)
	case *ForgetRequest:
		return c.forget(request)
	case *ImportRequest:
		return c.adopt(request)
	case *InvokeRequest:
		return c.invoke(request)
	case *NotifyRequest:
		return c.notify(request)
	case *DriftRequest:
		return c.drift(request)
	}
	return newChange(c).carryOut()
}

// preview plans the request without the lock.
func (c *command) preview(withDiff bool) (shown *Plan, err error) {
	if err := c.look(); err != nil {
		return nil, err
	}
	var p *plan.Plan
	switch request := c.request.(type) {
	case *UndeployRequest:
		p, shown, err = c.planUndeploy()
	case *InvokeRequest:
		if withDiff {
			return nil, diag.Errorf(diag.Invalid, "the plan of a run has no diff")
		}
		_, shown, err = c.planInvoke(request)
	case *ForgetRequest, *ImportRequest, *NotifyRequest, *DriftRequest:
		err = diag.Errorf(diag.Invalid, "%s has no plan", request.Command())
	default:
		p, shown, err = newChange(c).preview()
	}
	if err == nil && withDiff {
		shown.Diff, err = c.diff(p)
	}
	return shown, err
}

// startsAfresh reports whether the request is to forget what is deployed.
func (c *command) startsAfresh() bool {
	deploy, isDeploy := c.request.(*DeployRequest)
	return isDeploy && deploy.CleanState
}

// untilDrained returns a context for what may end at the first interrupt, since nothing has been done.
func (c *command) untilDrained() (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(c.ctx)
	go func() {
		select {
		case <-c.Drain:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

// lock takes the lock and reads the records.
func (c *command) lock() (err error) {
	d := c.deployment
	if command := c.request.Command(); command != Deploy && command != Adopt && !d.exists() {
		return nil // nothing is deployed, and no folder need be made to say so
	}
	ctx, cancel := c.untilDrained()
	defer cancel()
	c.Writer, err = d.store.Lock(ctx, state.Holder{Command: string(c.request.Command()), By: c.By}, Part[Caller](c.request).Wait)
	if errors.Is(err, context.Canceled) {
		return diag.Errorf(diag.Interrupted, "interrupted before anything was done")
	} else if err != nil {
		return err
	}
	needsNothingStored := c.startsAfresh() && Part[Source](c.request).Path != ""
	switch err = c.Load(); {
	case needsNothingStored && errors.Is(err, state.ErrDamaged):
		return c.confirmClean()
	case err != nil || needsNothingStored || c.Records.Deployment.Status != "" || !xopera.IsIn(d.dir):
		return err
	}
	if err := xopera.TakeOver(d.dir, c.Setting, d.options.reading()); err != nil {
		return err
	}
	return c.Load()
}

func (c *command) confirmClean() error {
	if !c.request.(*DeployRequest).Force {
		return diag.Errorf(diag.NeedsForce, "This makes opera forget what is deployed, without taking it down. Go on?").With(diag.Force)
	}
	return nil
}

// look reads the records without the lock.
func (c *command) look() error {
	if err := c.deployment.takeOver(c.ctx); err != nil {
		return err
	}
	return c.Load()
}

// load reads a goal, in place of any earlier one.
func (c *command) load(order source.Order) (err error) {
	if c.goal != nil {
		c.goal.Close()
	}
	ctx, cancel := c.untilDrained()
	defer cancel()
	// Scaling and promoting go on with a revision, and bring no other values.
	if order.Fetching = ctx; c.request.Command() != Scale && c.request.Command() != Promote {
		order.Resolver = c.resolver
	}
	if c.goal, err = source.Load(c.Records, order, c.deployment.options.reading()); err != nil && ctx.Err() != nil {
		return diag.Errorf(diag.Interrupted, "interrupted while the service was being read")
	} else if err != nil {
		return err
	}
	c.Names.AddWanted(c.goal.Wanted)
	return nil
}

// aim loads a goal, and carries the records of renamed nodes over to their new addresses.
func (c *command) aim(order source.Order) error {
	c.aimedAt = order
	if err := c.load(order); err != nil || order.Afresh {
		return err
	}
	if c.moves = c.Records.FollowMoves(c.goal.Wanted); c.moves != nil {
		c.namesBefore, c.Names = c.Names, c.Records.Names()
		c.Names.AddWanted(c.goal.Wanted)
	}
	return c.Records.Err()
}

// execute takes a plan's steps in the way that the request asks for.
func (c *command) execute(p *plan.Plan, options run.Options) (run.Outcome, error) {
	how := PartOrZero[Execution](c.request)
	options.Workers, options.Retries, options.KeepGoing = how.Workers, how.Retries, how.KeepGoing
	if c.mender == nil {
		c.mender = &source.Mender{Records: c.Records, Path: PartOrZero[Source](c.request).Path, Options: c.deployment.options.reading()}
	}
	if options.Mender = c.mender; c.goal != nil {
		options.Service = c.goal.Service
	}
	if err := c.resolveTeardown(p); err != nil {
		return run.Outcome{}, err
	}
	return c.Execute(c.ctx, p, options)
}

// attach waits for the operations that a dead run left to workers, and stores
// their results. Planning without those could make a machine twice, or lose one.
func (c *command) attach() error {
	left := c.Records.LeftToWorkers()
	if left == nil || c.request.Command() == Forget || c.startsAfresh() {
		return nil
	}
	for _, operation := range left {
		if remote, isRemote := c.Executor.(executor.Remote); !isRemote || !remote.Reaches(operation.Place) {
			name := c.Names.Generation(operation.Address.Node, operation.Retired)
			return diag.Errorf(diag.Refused, "an operation on %s was left to a worker, and may have run or still be running", name).
				With(diag.ReachWorkers.Named(operation.Place), diag.Forget.Of(name))
		}
	}
	if err := c.resolveSecrets(); err != nil {
		return err
	}
	_, err := c.Execute(c.ctx, plan.Attachments(c.Records), run.Options{KeepGoing: true})
	if c.Report.Failures != nil && c.ctx.Err() == nil && !errors.Is(err, run.ErrUnsaved) {
		// Those have been shown, and are now failed operations like any other.
		c.Report.Failures, c.Report.NotStarted = nil, nil
		return c.Records.Err()
	}
	return err
}

// needDeployment refuses a command where nothing is deployed.
func (c *command) needDeployment() error {
	if !c.Records.IsLive() {
		return report.NothingDeployed()
	}
	return nil
}
