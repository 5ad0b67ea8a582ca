package workflow

// A Command names what a Request asks for.
type Command string

// The commands that act on a deployment.
const (
	Deploy   Command = "deploy"
	Update   Command = "update"
	Redeploy Command = "redeploy"
	Undeploy Command = "undeploy"
	Rollback Command = "rollback"
	Scale    Command = "scale"
	Forget   Command = "forget"
	// Invoke runs an imperative workflow or a single operation.
	Invoke Command = "run"
	Notify Command = "notify"
	Drift  Command = "drift"
)

// A Mode says how much a Redeploy does.
type Mode string

// The modes of Redeploy.
const (
	ModeUpdate   Mode = "update"
	ModeHeal     Mode = "heal"
	ModeReapply  Mode = "reapply"
	ModeRecreate Mode = "recreate"
)

// A Request is one command with its options. Nodes are named by template
// ("web", all its instances) or by instance ("web_0").
type Request struct {
	Command Command `json:"command"`
	// Source is empty to read the recorded one again.
	Source Source `json:"-"`
	// Inputs are the service's or, for Invoke, the workflow's or operation's.
	Inputs Inputs `json:"inputs,omitzero"`

	// Workers of zero means the default: 10, and one at a time on each host.
	Workers    int  `json:"workers,omitempty"`
	Retries    int  `json:"retries,omitempty"`
	KeepGoing  bool `json:"keep_going,omitempty"`
	Rollback   bool `json:"rollback,omitempty"`
	Resume     bool `json:"resume,omitempty"`
	CleanState bool `json:"clean_state,omitempty"`
	// Force answers yes to the questions of CleanState and Notify.
	Force bool `json:"force,omitempty"`
	// Wait queues behind a run that holds the lock.
	Wait bool `json:"wait,omitempty"`

	AllowDelete bool     `json:"allow_delete,omitempty"`
	Target      []string `json:"target,omitempty"`
	Replace     []string `json:"replace,omitempty"`
	// Rerun may also hold "all".
	Rerun []string `json:"rerun,omitempty"`
	Keep  []string `json:"keep,omitempty"`
	// Approved is the ID of a Plan for this same request. It consents to that
	// plan, and the run is refused as Stale if the plan is now another.
	Approved string `json:"approved,omitempty"`
	// SavePlan makes Deployment.Plan keep the request, so that an Update with
	// nothing but SavedPlan, the plan's ID, can apply it.
	SavePlan  bool   `json:"save_plan,omitempty"`
	SavedPlan string `json:"saved_plan,omitempty"`

	Mode Mode `json:"mode,omitempty"`
	// Revision of zero makes Rollback go to the last good one before this.
	Revision int `json:"revision,omitempty"`
	// Node is the subject of Scale, Forget, and an Invoke of Operation.
	Node      string `json:"node,omitempty"`
	Count     int    `json:"count,omitempty"`
	Workflow  string `json:"workflow,omitempty"`
	Operation string `json:"operation,omitempty"`
	// Trigger is a trigger's name or its event.
	Trigger      string  `json:"trigger,omitempty"`
	Notification *string `json:"notification,omitempty"`

	// By says who asked, for the history and the lock.
	By string `json:"-"`
}

// Controls connect a run to whoever started it. Cancelling the run's context
// stops the running operations and records them as interrupted.
type Controls struct {
	// Events is called from one goroutine at a time.
	Events func(Event)
	// Drain, once closed, lets running operations finish and starts no more.
	Drain <-chan struct{}
}
