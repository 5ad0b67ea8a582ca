package workflow

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"opera/internal/value"
	"opera/state"
	"opera/topology"
	"opera/workflow/plan"
	"opera/workflow/secret"
	"opera/workflow/world"
)

// A Plan says what a request would do, and why. Secrets in it are masked.
type Plan struct {
	// ID is the same only for the same changes to the same state.
	ID        string   `json:"id"`
	Changes   []Change `json:"changes"`
	Unchanged int      `json:"unchanged"`
	// LeftOver lists what earlier creates left behind, and this plan leaves there.
	LeftOver []LeftOver `json:"left_over,omitempty"`
	// Notes holds the automatic choices and the changes that touch no node.
	Notes    []string  `json:"notes,omitempty"`
	Warnings []Problem `json:"warnings,omitempty"`
}

// A Change is what a plan does to one node.
type Change struct {
	Node   string `json:"node"`
	Name   string `json:"name"`
	Action Action `json:"action"`
	// After names the nodes whose results decide whether the change is needed.
	After      []string           `json:"after,omitempty"`
	Operations []PlannedOperation `json:"operations,omitempty"`
	// Reasons are such as `greeting: "Hello" → "Welcome"`.
	Reasons []string `json:"reasons,omitempty"`
}

// A LeftOver is what an earlier create left behind. It goes with consent, at
// undeploy, or when it is forgotten.
type LeftOver struct {
	// Name is such as "db@1", and Node the ID of its instance.
	Name    string   `json:"name"`
	Node    string   `json:"node"`
	Reasons []string `json:"reasons,omitempty"`
	// Operations are those that would delete it.
	Operations []PlannedOperation `json:"operations,omitempty"`
}

// A PlannedOperation is an operation that would run.
type PlannedOperation struct {
	Operation string `json:"operation"`
	// Host is an address, or a Compute's name while that is not known.
	Host string `json:"host"`
	// File is the playbook or script. A plan leaves it out.
	File string `json:"file,omitempty"`
}

// Empty reports whether the plan changes nothing at all.
func (p *Plan) Empty() bool { return len(p.Changes) == 0 && len(p.Notes) == 0 }

// Action is the kind of a Change.
type Action = plan.Action

// The actions.
const (
	Create  = plan.Create
	Finish  = plan.Finish
	Rerun   = plan.Rerun
	Replace = plan.Replace
	Delete  = plan.Delete
	Record  = plan.Record
	// Undecided waits for the user to choose among rerun, keep and replace.
	Undecided Action = "undecided"
	// Restart stops and starts a node around the replacement of what it uses.
	Restart Action = "restart"
)

// show puts a plan into words.
func (s *session) show(p *plan.Plan) *Plan {
	shown := &Plan{Changes: make([]Change, 0, len(p.Changes)), Unchanged: p.Unchanged}
	remade := plan.Set{}
	for _, planned := range p.Changes {
		remade[planned.Node] = planned.Action == Replace
		if planned.Action != Create {
			s.world.Deployed(planned.Node) // so that its old secrets are known
		}
	}
	view := s.world.Toward(s.wanted)
	for _, planned := range p.Changes {
		change := Change{Node: planned.Node, Name: s.name(planned.Node), Action: planned.Action, After: s.names(planned.Awaits)}
		for _, call := range planned.Calls {
			change.Operations = append(change.Operations, s.showCall(call, view, remade))
		}
		for _, reason := range planned.Reasons {
			change.Reasons = append(change.Reasons, s.showReason(reason))
		}
		if planned.Action == Record && change.Reasons == nil {
			change.Reasons = s.recordReasons(planned.Node)
		}
		shown.Changes = append(shown.Changes, change)
		shown.Notes = append(shown.Notes, s.choices(planned)...)
		for _, reason := range planned.Abandoned {
			shown.Notes = append(shown.Notes, fmt.Sprintf("the create of %s runs again with %s; what the last try made is not deleted, as it would be with `opera update --replace %[1]s`",
				change.Name, s.showReason(reason)))
		}
	}
	if s.goal != nil && s.isLive() {
		shown.Notes = append(shown.Notes, s.serviceChanges()...)
	}
	if s.goal != nil && s.deployWorkflow() != nil {
		shown.Notes = append(shown.Notes, "the workflow \"deploy\" decides which of these operations run, and in what order")
	}
	shown.ID = s.identify(shown)
	return shown
}

// showCall names an operation and its host. The address that a host in remade
// returned is about to go with it.
func (s *session) showCall(call *world.Call, view *world.View, remade plan.Set) PlannedOperation {
	shown := PlannedOperation{Operation: call.Title(s.name)}
	switch {
	case call.Purpose == world.TearingDown && s.world.Record(call.Spec.ID) != nil:
		shown.Host = s.showHost(call.Host, s.world.AsDeployed(call.Spec.ID))
	case remade[call.Host] && view.Result(topology.Ref{Entity: call.Host, Name: "public_address"}) != nil:
		shown.Host = s.name(call.Host)
	default:
		shown.Host = s.showHost(call.Host, view)
	}
	return shown
}

// showHost returns a Compute's address, or its name while that is not known.
func (s *session) showHost(compute string, view *world.View) string {
	if address, _ := view.Address(compute); address != "" {
		return s.world.Secrets.Text(address)
	}
	return s.name(compute)
}

func (s *session) showReason(reason plan.Reason) string {
	d := reason.Difference
	switch {
	case d == nil && reason.Node == "":
		return reason.Text
	case d == nil:
		return fmt.Sprintf(reason.Text, s.name(reason.Node))
	case d.Kind == world.InFile && d.Old == nil:
		return "it now uses " + d.Name
	case d.Kind == world.InFile && d.New == nil:
		return "it no longer uses " + d.Name
	case d.Kind == world.InFile:
		return d.Name + " has changed"
	}
	name := d.Name
	if d.Kind == world.InHost {
		name = "host"
	}
	if d.Awaits != nil {
		return fmt.Sprintf("%s: %s → (known after %s runs)", name, s.showValue(name, d.Secret, d.Old), strings.Join(s.names(d.Awaits), ", "))
	}
	return s.showEdit(name, d.Secret, d.Old, d.New)
}

func (s *session) showEdit(name string, marked bool, old, now any) string {
	return fmt.Sprintf("%s: %s → %s", name, s.showValue(name, marked, old), s.showValue(name, marked, now))
}

func (s *session) showValue(name string, marked bool, v any) string {
	masked := s.world.Secrets.Value(name, marked, v)
	if masked == any(secret.Hidden) {
		return secret.Hidden
	}
	return value.Format(masked)
}

// recordReasons says what is new about a node on which nothing runs.
func (s *session) recordReasons(id string) (reasons []string) {
	old, now := s.world.Deployed(id), s.wanted.Spec(id)
	compare := func(before, after map[string]topology.Expr) {
		both := map[string]topology.Expr{}
		maps.Copy(both, before)
		maps.Copy(both, after)
		for _, name := range sortedKeys(both) {
			if a, b := constant(before[name]), constant(after[name]); !reflect.DeepEqual(value.Plain(a), value.Plain(b)) {
				reasons = append(reasons, s.showEdit(name, before[name].Secret || after[name].Secret, a, b))
			}
		}
	}
	compare(old.Properties, now.Properties)
	compare(old.Attributes, now.Attributes)
	if old.FilesDigest != now.FilesDigest {
		reasons = append(reasons, "files have changed that no finished operation uses")
	}
	return reasons
}

// choices names the targets that opera picks for a node's new relationships.
func (s *session) choices(planned *plan.Change) (notes []string) {
	spec, record := s.wanted.Spec(planned.Node), s.world.Record(planned.Node)
	if spec == nil {
		return nil
	}
	for _, relationship := range spec.Relationships {
		if relationship.Automatic && (record == nil || record.Links[relationship.ID] == state.Link{}) {
			notes = append(notes, fmt.Sprintf("%s was chosen for the requirement %q of %s", s.name(relationship.Target), relationship.Requirement, s.name(spec.ID)))
		}
	}
	return notes
}

// serviceChanges lists what differs outside the nodes.
func (s *session) serviceChanges() (notes []string) {
	// A run that plans again already aims at the new revision, which it may not have stored yet.
	if !s.goal.isNew || s.world.Deployment.Attempted == s.goal.revision.Number {
		return nil
	}
	last := s.world.LastRevision()
	inputs, _ := storedInputs(last) // the goal was built on them
	old := map[string]topology.Expr{}
	for _, input := range inputs {
		old[input.Name] = input.Value
	}
	for _, input := range s.goal.Graph.Inputs {
		before, existed := old[input.Name]
		if a, b := constant(before), constant(input.Value); existed && !reflect.DeepEqual(value.Plain(a), value.Plain(b)) {
			notes = append(notes, "input "+s.showEdit(input.Name, before.Secret || input.Value.Secret, a, b))
		}
	}
	if !sameJSON(s.world.Deployment.Outputs, s.goal.outputs) {
		notes = append(notes, "the outputs change")
	}
	if !sameJSON(last.Workflows, s.goal.revision.Workflows) {
		notes = append(notes, "the workflows or triggers change")
	}
	return notes
}

// identify names a plan by what it does, to what, and towards what.
func (s *session) identify(shown *Plan) string {
	parts := []any{shown, s.world.Deployment.Attempted, s.request.Mode}
	if s.goal != nil {
		parts = append(parts, s.goal.revision.Digest)
	}
	if !shown.Empty() {
		parts = append(parts, s.world.Records())
	}
	digest := sha256.Sum256(toJSON(parts))
	return hex.EncodeToString(digest[:16])
}
