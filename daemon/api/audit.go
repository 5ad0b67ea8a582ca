package api

import "time"

// An AuditEntry says who did, or tried, what.
type AuditEntry struct {
	ID         string    `json:"id"`
	Time       time.Time `json:"time"`
	By         string    `json:"by"`
	Action     Action    `json:"action" enum:"changed,asked,approved,rejected,refused,read_secret"`
	Deployment string    `json:"deployment,omitempty"`
	What       string    `json:"what"`
	Run        string    `json:"run,omitempty"`
}

// An Action is the kind of an AuditEntry.
type Action string

// The actions.
const (
	Changed    Action = "changed"
	Asked      Action = "asked"
	Accepted   Action = "approved"
	Declined   Action = "rejected"
	Refused    Action = "refused"
	ReadSecret Action = "read_secret"
)

// An AuditQuery chooses entries. What it leaves empty chooses all.
type AuditQuery struct {
	Deployment string `query:"deployment"`
	By         string `query:"by" doc:"A token's name."`
	Since      string `query:"since" example:"24h" doc:"How long ago, or a date (in UTC) or RFC 3339 time."`
}
