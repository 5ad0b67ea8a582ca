package workflow

import "reflect"

// A Request is one command with its options: a pointer to one of the types
// below. Each has only what its command takes. Nodes are named by template
// ("web", all its instances) or by instance ("web_0").
type Request interface {
	Command() Command
	// Check refuses, as Invalid, a request that makes no sense on any deployment.
	Check() error
}

// The commands that act on a deployment.
const (
	Deploy   Command = "deploy"
	Update   Command = "update"
	Redeploy Command = "redeploy"
	Undeploy Command = "undeploy"
	Rollback Command = "rollback"
	Scale    Command = "scale"
	Forget   Command = "forget"
	Invoke   Command = "run"
	Notify   Command = "notify"
	Drift    Command = "drift"
	Promote  Command = "promote"
	Adopt    Command = "import"
)

// A DeployRequest creates a service, or finishes creating it.
type DeployRequest struct {
	Desired
	Resume     bool `json:"resume,omitempty"`
	CleanState bool `json:"clean_state,omitempty"`
	// Force answers yes to the question of CleanState.
	Force bool `json:"force,omitempty"`
	Consent
	OnFailure
	Execution
	Caller
}

// An UpdateRequest brings a deployment in line with a service and its inputs.
type UpdateRequest struct {
	Desired
	Choices
	Consent
	OnFailure
	Execution
	Caller
}

// A RedeployRequest reads the deployed service again and applies it.
type RedeployRequest struct {
	Desired
	// Mode is ModeUpdate if it is empty.
	Mode Mode `json:"mode,omitempty" enum:"update,heal,reapply,recreate"`
	Choices
	Consent
	OnFailure
	Execution
	Caller
}

// A Mode says how much a redeploy does.
type Mode string

// The modes of a redeploy.
const (
	ModeUpdate   Mode = "update"
	ModeHeal     Mode = "heal"
	ModeReapply  Mode = "reapply"
	ModeRecreate Mode = "recreate"
)

// A RollbackRequest updates a deployment to an earlier revision.
type RollbackRequest struct {
	// Revision of zero means the last good one before this.
	Revision int `json:"revision,omitempty" minimum:"0"`
	Choices
	Consent
	OnFailure
	Execution
	Caller
}

// A ScaleRequest sets how many instances a template has.
type ScaleRequest struct {
	Node  string `json:"node"`
	Count int    `json:"count" minimum:"0"`
	// Remove names instances that are to go. Any more that must are the last ones.
	Remove []string `json:"remove,omitempty"`
	Consent
	OnFailure
	Execution
	Caller
}

// A PromoteRequest lets a rollout that waits at its canaries go on.
type PromoteRequest struct {
	Consent
	OnFailure
	Execution
	Caller
}

// An ImportRequest records a node of the service as already there, and runs nothing.
type ImportRequest struct {
	Desired
	Node string `json:"node"`
	// Attributes holds what its operations would have returned, each as the text after an "=".
	Attributes map[string]string `json:"attributes,omitempty"`
	Caller
}

// An ApplyRequest carries out a plan that Deployment.Plan has saved. Its command is Update.
type ApplyRequest struct {
	// SavedPlan is the plan's ID, and so consent to all that it deletes.
	SavedPlan string `json:"saved_plan"`
	OnFailure
	Execution
	Caller
}

// An UndeployRequest deletes every node.
type UndeployRequest struct {
	// Source is where Resume finds mended playbooks, if not in the recorded one.
	Source Source `json:"-"`
	Resume bool   `json:"resume,omitempty"`
	// Force keeps a terminal from asking.
	Force bool `json:"force,omitempty"`
	Consent
	Execution
	Caller
}

// A ForgetRequest drops a node, or a generation such as "db@1", and runs nothing.
type ForgetRequest struct {
	Node string `json:"node"`
	Caller
}

// An InvokeRequest runs an imperative Workflow, or else one Operation of a Node.
type InvokeRequest struct {
	Workflow  string `json:"workflow,omitempty"`
	Node      string `json:"node,omitempty"`
	Operation string `json:"operation,omitempty"`
	// Inputs are the workflow's or the operation's.
	Inputs Inputs `json:"inputs,omitzero"`
	Consent
	Execution
	Caller
}

// A NotifyRequest fires the triggers of an event.
type NotifyRequest struct {
	// Trigger is a trigger's name or its event.
	Trigger      string  `json:"trigger"`
	Notification *string `json:"notification,omitempty"`
	// Force goes ahead on a service that is not fully deployed.
	Force bool `json:"force,omitempty"`
	Consent
	Execution
	Caller
}

// A DriftRequest checks some nodes, or all, and changes none.
type DriftRequest struct {
	Target []string `json:"target,omitempty"`
	// Health runs only the health checks.
	Health bool `json:"health,omitempty"`
	Execution
	Caller
}

// Command implements Request.
func (*DeployRequest) Command() Command { return Deploy }

// Command implements Request.
func (*UpdateRequest) Command() Command { return Update }

// Command implements Request.
func (*RedeployRequest) Command() Command { return Redeploy }

// Command implements Request.
func (*RollbackRequest) Command() Command { return Rollback }

// Command implements Request.
func (*ScaleRequest) Command() Command { return Scale }

// Command implements Request.
func (*ApplyRequest) Command() Command { return Update }

// Command implements Request.
func (*UndeployRequest) Command() Command { return Undeploy }

// Command implements Request.
func (*ForgetRequest) Command() Command { return Forget }

// Command implements Request.
func (*InvokeRequest) Command() Command { return Invoke }

// Command implements Request.
func (*NotifyRequest) Command() Command { return Notify }

// Command implements Request.
func (*DriftRequest) Command() Command { return Drift }

// Command implements Request.
func (*PromoteRequest) Command() Command { return Promote }

// Command implements Request.
func (*ImportRequest) Command() Command { return Adopt }

// EmptyRequests returns a new request of each type.
func EmptyRequests() []Request {
	return []Request{
		&DeployRequest{}, &UpdateRequest{}, &RedeployRequest{}, &RollbackRequest{}, &ScaleRequest{}, &ApplyRequest{},
		&UndeployRequest{}, &ForgetRequest{}, &InvokeRequest{}, &NotifyRequest{}, &DriftRequest{}, &PromoteRequest{}, &ImportRequest{},
	}
}

// CopyOf returns a shallow copy of a request.
func CopyOf(request Request) Request {
	original := reflect.ValueOf(request).Elem()
	copied := reflect.New(original.Type())
	copied.Elem().Set(original)
	return copied.Interface().(Request)
}

// Controls connect a run to whoever started it. Cancelling the run's context
// stops the running operations and records them as interrupted.
type Controls struct {
	// Events is called from one goroutine at a time.
	Events func(Event)
	// Drain, once closed, lets running operations finish and starts no more.
	Drain <-chan struct{}
}

// PlanOptions say what else Deployment.Plan does.
type PlanOptions struct {
	// Save keeps the plan, so that an ApplyRequest with its ID can carry it out.
	Save bool
	// NoCode is for someone who may not run code here: see source.NoCode.
	NoCode bool
	// AsRun also refuses a request that does not suit the deployment's status, as a run would.
	AsRun bool
	// Diff runs the plan's playbooks in check mode. Events, if set, is told how that goes.
	Diff   bool
	Events func(Event)
}
