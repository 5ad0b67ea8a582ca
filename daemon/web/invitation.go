package web

import (
	"crypto/rand"
	"crypto/subtle"
	"sync/atomic"

	"opera/daemon/api"
	"opera/internal/diag"
)

// An Invitation is a link that signs in the first browser that opens it.
type Invitation struct {
	code, secret string
	used         atomic.Bool
}

// NewInvitation returns a link that stands for the token with this secret.
func NewInvitation(secret string) *Invitation { return &Invitation{code: rand.Text(), secret: secret} }

// URL returns the link to the page at origin. The code is in the fragment, which
// a browser sends to no server, so that merely fetching the link does not use it up.
func (l *Invitation) URL(origin string) string { return origin + "/#/link/" + l.code }

// redeem returns the token's secret for the right code, once.
func (l *Invitation) redeem(code string) (secret string, err error) {
	if l == nil || subtle.ConstantTimeCompare([]byte(code), []byte(l.code)) == 0 || l.used.Swap(true) {
		return "", diag.Errorf(api.Unauthorized, "this link has been used, or is not whole; start opera again for a new one")
	}
	return l.secret, nil
}
