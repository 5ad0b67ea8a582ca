package api

import (
	"slices"
	"time"
)

// A Role says what a token may do. Each includes the ones before it.
type Role string

// The roles.
const (
	// Viewer reads, and never sees a secret.
	Viewer Role = "viewer"
	// Operator runs what is there.
	Operator Role = "operator"
	// Admin brings sources, and so can run any code as the daemon's user.
	Admin Role = "admin"
)

// Includes reports whether r may do all that other may. An unknown role
// neither includes nor is included.
func (r Role) Includes(other Role) bool {
	ranks := []Role{Viewer, Operator, Admin}
	needed := slices.Index(ranks, other)
	return needed >= 0 && slices.Index(ranks, r) >= needed
}

// A TokenRequest asks for a new token.
type TokenRequest struct {
	Name string `json:"name,omitempty" doc:"The default is the role and a number."`
	Role Role   `json:"role" enum:"viewer,operator,admin"`
}

// A Token identifies a caller.
type Token struct {
	Name    string    `json:"name"`
	Role    Role      `json:"role"`
	Created time.Time `json:"created"`
	Secret  string    `json:"token,omitempty" doc:"Shown once, when it is created."`
}
