package report

import "opera/workflow/plan"

// A Plan says what a request would do, and why. Secrets in it are masked.
type Plan struct {
	// ID is the same only for the same changes to the same state.
	ID        string   `json:"id"`
	Changes   []Change `json:"changes"`
	Unchanged int      `json:"unchanged"`
	// LeftOver lists what earlier creates left behind, and this plan leaves there.
	LeftOver []LeftOver `json:"left_over,omitempty"`
	// Rollout says in which batches instances change, which wait to be promoted, and
	// which nodes will for a while have no running instance.
	Rollout []string `json:"rollout,omitempty"`
	// Notes holds the automatic choices and the changes that touch no node.
	Notes    []string  `json:"notes,omitempty"`
	Warnings []Problem `json:"warnings,omitempty"`
	// Diff is there only if it was asked for.
	Diff []OperationDiff `json:"diff,omitempty"`
}

// A Change is what a plan does to one node.
type Change struct {
	Node   string      `json:"node"`
	Name   string      `json:"name"`
	Action plan.Action `json:"action"`
	// After names the nodes whose results decide whether the change is needed.
	After      []string           `json:"after,omitempty"`
	Operations []PlannedOperation `json:"operations,omitempty"`
	// Batch is its turn in a rollout, from 1.
	Batch int `json:"batch,omitempty"`
	// Reasons are such as `greeting: "Hello" → "Welcome"`.
	Reasons []string `json:"reasons,omitempty"`
	// Loses names the parts that it destroys of a node that stays, such as a module's resources.
	Loses []string `json:"loses,omitempty"`
	// Plan is the text of the node's own, such as Terraform's.
	Plan string `json:"plan,omitempty"`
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
