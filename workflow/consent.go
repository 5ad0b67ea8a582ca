package workflow

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"opera/internal/diag"
	"opera/workflow/plan"
	"opera/workflow/report"
)

// consent reads what the request allows to be deleted.
func (c *command) consent() (consent plan.Consent, err error) {
	allowed := PartOrZero[AllowDelete](c.request)
	consent.All, consent.Implied = allowed.All, plan.Set{}
	consent.Named, consent.Generations, err = c.Names.ResolveConsent(allowed.Nodes...)
	return consent, err
}

// show puts a plan into words, with the notes that are about no single node.
func (c *command) show(p *plan.Plan, notes ...string) *Plan {
	shown := c.Teller().Plan(p)
	shown.Notes, shown.ID = append(shown.Notes, notes...), c.identify(p)
	c.showConsulted(shown)
	return shown
}

// identify names a plan by its steps, what they aim for and what they start from.
func (c *command) identify(p *plan.Plan) string {
	hash := sha256.New()
	encoder := json.NewEncoder(hash)
	write := func(v any) { _ = encoder.Encode(v) } // a hash takes any write, and a plan is plain data
	for i := range p.Tasks {
		write(&p.Tasks[i])
	}
	write([]any{p.Scopes, c.Records.Deployment.Attempted})
	if redeploy, isRedeploy := c.request.(*RedeployRequest); isRedeploy && redeploy.Mode == ModeHeal {
		write(redeploy.Mode)
	}
	if c.goal != nil {
		write(c.goal.Revision.Digest)
	}
	if p.Acts() {
		for _, recorded := range c.Records.All() {
			write(recorded.Entity)
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// isApproved reports whether the user has seen and approved this very plan. It
// refuses a request whose approval is for another.
func (c *command) isApproved(shown *Plan) (bool, error) {
	approved := PartOrZero[Consent](c.request).Approved
	if approved != "" && approved != shown.ID {
		return false, diag.Errorf(diag.Stale, "the source, the inputs or the deployment have changed since this plan was made").With(diag.Replan)
	}
	return approved != "", nil
}

// askChoice refuses a plan in which the user has yet to say what becomes of a node.
func (c *command) askChoice(p *plan.Plan, shown *Plan) error {
	var names []string
	for _, change := range p.Changes {
		if change.Action == plan.Undecided {
			names = append(names, c.Names.Name(change.Node))
		}
	}
	if names == nil {
		return nil
	}
	refusal := report.Refuse(diag.NeedsChoice, "a file or secret that created %s has changed, and only you can tell what that calls for", report.List(names))
	refusal.Plan = shown
	return refusal.With(diag.Rerun.Of(names...), diag.Keep.Of(names...), diag.Replace.Of(names...))
}

// losesHost reports whether a node goes with its host, so that it can neither be kept nor run again.
func (c *command) losesHost(p *plan.Plan, change *plan.Change) bool {
	recorded := c.Records.Node(change.Node)
	return recorded != nil && slices.ContainsFunc(p.Changes, func(other *plan.Change) bool {
		return other.Node == recorded.Applied().Node.HostedOn && other.Retired.Node.IsZero() && (other.Action == plan.Replace || other.Action == plan.Delete)
	})
}

// askConsent refuses a plan that destroys what the user has not given up.
func (c *command) askConsent(p *plan.Plan, shown *Plan) error {
	var doomed, said, replaced []string
	for _, change := range p.Lacking() {
		doomed = append(doomed, c.Names.Generation(change.Node, change.Retired))
		if said = append(said, doomed[len(doomed)-1]); change.Loses != nil && change.Action != plan.Replace {
			said[len(said)-1] = report.Count(len(change.Loses), "resource") + " of " + said[len(said)-1]
		}
		// The others may be replaced only because the first is.
		if change.Action == plan.Replace && replaced == nil && !c.losesHost(p, change) {
			replaced = append(replaced, c.Names.Name(change.Node))
		}
	}
	if doomed == nil {
		return nil
	}
	refusal := report.Refuse(diag.NeedsConsent, "this would delete or replace %s, which needs your consent", report.List(said))
	refusal.Plan = shown
	if replaced != nil {
		return refusal.With(diag.AllowDelete.Of(doomed...), diag.Rerun.Of(replaced...), diag.Keep.Of(replaced...))
	}
	return refusal.With(diag.AllowDelete.Of(doomed...))
}
