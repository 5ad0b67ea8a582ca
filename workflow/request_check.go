package workflow

import (
	"cmp"
	"slices"

	"opera/internal/diag"
)

func invalidRequest(format string, args ...any) error {
	return diag.Errorf(diag.Invalid, format, args...)
}

// unless returns the refusal of a request for which a rule does not hold.
func unless(holds bool, format string, args ...any) error {
	if holds {
		return nil
	}
	return invalidRequest(format, args...)
}

// checkParts checks what several commands share.
func checkParts(request Request) error {
	execution, choices := PartOrZero[Execution](request), PartOrZero[Choices](request)
	return cmp.Or(
		unless(execution.Workers >= 0, "the number of workers is %d, and cannot be negative", execution.Workers),
		unless(execution.Retries >= 0, "the number of retries is %d, and cannot be negative", execution.Retries),
		checkNames(slices.Concat(choices.Target, choices.Replace, choices.Rerun, choices.Keep, PartOrZero[AllowDelete](request).Nodes)...))
}

func checkNames(nodes ...string) error {
	return unless(!slices.Contains(nodes, ""), "the name of a node is empty")
}

// Check implements Request.
func (r *DeployRequest) Check() error {
	return cmp.Or(unless(!r.Resume || !r.CleanState, "a deploy cannot both resume and start from a clean state"), checkParts(r))
}

// Check implements Request.
func (r *UpdateRequest) Check() error { return checkParts(r) }

// Check implements Request.
func (r *RedeployRequest) Check() error {
	return cmp.Or(
		unless(slices.Contains([]Mode{"", ModeUpdate, ModeHeal, ModeReapply, ModeRecreate}, r.Mode),
			"there is no mode %.40q; choose update, heal, reapply or recreate", r.Mode),
		unless(r.Mode != ModeRecreate || len(r.Target)+len(r.Keep) == 0, "recreate takes down every node, so it can neither target nor keep some"),
		checkParts(r))
}

// Check implements Request.
func (r *RollbackRequest) Check() error {
	return cmp.Or(unless(r.Revision >= 0, "the revision is %d, and cannot be negative", r.Revision), checkParts(r))
}

// Check implements Request.
func (r *ScaleRequest) Check() error {
	return cmp.Or(checkNames(r.Node), checkNames(r.Remove...), unless(r.Count >= 0, "the count is %d, and cannot be negative", r.Count), checkParts(r))
}

// Check implements Request.
func (r *ApplyRequest) Check() error {
	return cmp.Or(unless(r.SavedPlan != "", "the ID of the saved plan is empty"), checkParts(r))
}

// Check implements Request.
func (r *UndeployRequest) Check() error { return checkParts(r) }

// Check implements Request.
func (r *ForgetRequest) Check() error { return checkNames(r.Node) }

// Check implements Request.
func (r *InvokeRequest) Check() error {
	isWorkflow := r.Workflow != "" && r.Node == "" && r.Operation == ""
	isOperation := r.Workflow == "" && r.Node != "" && r.Operation != ""
	return cmp.Or(unless(isWorkflow || isOperation, "name either a workflow, or a node and its operation"), checkParts(r))
}

// Check implements Request.
func (r *NotifyRequest) Check() error {
	return cmp.Or(unless(r.Trigger != "", "name a trigger or an event"), checkParts(r))
}

// Check implements Request.
func (r *DriftRequest) Check() error { return cmp.Or(checkNames(r.Target...), checkParts(r)) }

// Check implements Request.
func (r *PromoteRequest) Check() error { return checkParts(r) }

// Check implements Request.
func (r *ImportRequest) Check() error { return checkNames(r.Node) }
