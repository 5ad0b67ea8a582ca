package api

import (
	"path"
	"slices"
	"strings"
	"time"

	"opera/internal/diag"
)

// A Role says what a token may do. Each includes the ones before it.
type Role string

// The roles.
const (
	// Viewer reads, and never sees a secret.
	Viewer Role = "viewer"
	// Planner plans, also from a branch, and runs no code for that.
	Planner Role = "planner"
	// Operator runs what is there.
	Operator Role = "operator"
	// Admin brings sources, and so can run any code as the daemon's user.
	Admin Role = "admin"
)

// Includes reports whether r may do all that other may. An unknown role
// neither includes nor is included.
func (r Role) Includes(other Role) bool {
	ranks := []Role{Viewer, Planner, Operator, Admin}
	needed := slices.Index(ranks, other)
	return needed >= 0 && slices.Index(ranks, r) >= needed
}

// A Scope holds the names of deployments, in which * stands for any text. An empty one is all.
type Scope []string

// Has reports whether a deployment is in the scope.
func (s Scope) Has(deployment string) bool {
	return len(s) == 0 || slices.ContainsFunc(s, func(pattern string) bool {
		matches, _ := path.Match(pattern, deployment) // Check has seen to its form.
		return matches
	})
}

// IsAll reports whether the scope leaves no deployment out.
func (s Scope) IsAll() bool { return len(s) == 0 || slices.Contains(s, "*") }

// Check refuses what could match no deployment.
func (s Scope) Check() error {
	for _, pattern := range s {
		if CheckName(strings.ReplaceAll(pattern, "*", "x")) != nil {
			return diag.Errorf(diag.Invalid, "%.80q can name no deployment; write it like shop or shop-*", pattern)
		}
	}
	return nil
}

// A TokenRequest asks for a new token.
type TokenRequest struct {
	Name        string `json:"name,omitempty" doc:"The default is the role and a number."`
	Role        Role   `json:"role" enum:"viewer,planner,operator,admin"`
	Deployments Scope  `json:"deployments,omitempty" minItems:"1" maxItems:"100" doc:"The deployments that it is limited to, where * stands for any text. The default is all."`
	Expires     string `json:"expires,omitempty" maxLength:"100" example:"30d" doc:"How long it lasts, or the date (in UTC) or RFC 3339 time at which it ends. The default is never."`
}

// A Token identifies a caller.
type Token struct {
	Name        string    `json:"name"`
	Role        Role      `json:"role"`
	Deployments Scope     `json:"deployments,omitempty" doc:"The deployments that it is limited to, if it is."`
	Created     time.Time `json:"created"`
	Expires     time.Time `json:"expires,omitzero"`
	Secret      string    `json:"token,omitempty" doc:"Shown once, when it is created."`
}

// HasExpired reports whether the token's time is up.
func (t Token) HasExpired(now time.Time) bool { return !t.Expires.IsZero() && !now.Before(t.Expires) }

// MayReach refuses a deployment outside the token's scope, in the same words whether or not it exists.
func (t Token) MayReach(deployment string) error {
	if t.Deployments.Has(deployment) {
		return nil
	}
	return diag.Errorf(Forbidden, "the token %q is limited to %s, and may not reach %.80q; ask an admin for another", t.Name, strings.Join(t.Deployments, ", "), deployment)
}

// Describe says what the token may do, for the audit trail.
func (t Token) Describe() string {
	text := "the " + string(t.Role) + " token " + t.Name
	if len(t.Deployments) > 0 {
		text += " for " + strings.Join(t.Deployments, ", ")
	}
	if !t.Expires.IsZero() {
		text += " until " + t.Expires.Format(time.RFC3339)
	}
	return text
}
