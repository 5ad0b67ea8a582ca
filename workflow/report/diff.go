package report

// An OperationDiff is what check mode found that one of a plan's operations would change.
type OperationDiff struct {
	Node      string `json:"node"`
	Name      string `json:"name"`
	Operation string `json:"operation"`
	// Host is empty where it is not known yet.
	Host    string     `json:"host,omitempty"`
	Changes []TaskDiff `json:"changes,omitempty"`
	// NotRun says why it was not tried.
	NotRun string `json:"not_run,omitempty"`
	// Incomplete says why it may change more than is shown.
	Incomplete []string `json:"incomplete,omitempty"`
}

// A TaskDiff is one thing that a task would change.
type TaskDiff struct {
	Task string `json:"task"`
	// Where is the task's file and line in the source.
	Where string `json:"where,omitempty"`
	// Host is set where the task acts on another host than its operation's.
	Host string `json:"host,omitempty"`
	// Path is empty if the task names no file.
	Path string `json:"path,omitempty"`
	// Diff holds the hunks of a unified diff, and Withheld says why some or all are left out.
	Diff     string `json:"diff,omitempty"`
	Withheld string `json:"withheld,omitempty"`
}
