// Package hook reads what GitHub, GitLab and Gitea send when someone pushes. Nothing in a
// delivery says what is deployed: it only makes the daemon fetch the source that it has.
package hook

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"opera/internal/diag"
)

// A Delivery is one request of a git server.
type Delivery struct {
	Header http.Header
	Body   []byte
}

// IsSigned reports whether the sender knows a secret.
func (d Delivery) IsSigned(secret string) bool {
	is := func(given, wanted string) bool { return hmac.Equal([]byte(given), []byte(wanted)) }
	// GitHub signs a form as it is sent, and Gitea the JSON in it.
	for _, signed := range [][]byte{d.Body, d.payload()} {
		signature := hex.EncodeToString(sign([]byte(secret), signed))
		if is(d.Header.Get("X-Hub-Signature-256"), "sha256="+signature) || is(d.Header.Get("X-Gitea-Signature"), signature) {
			return true
		}
	}
	// GitLab sends a secret token as it is, and signs with a signing token as Standard Webhooks do.
	if encoded, isSigningToken := strings.CutPrefix(secret, "whsec_"); isSigningToken {
		key, err := base64.StdEncoding.DecodeString(encoded)
		signed := fmt.Appendf(nil, "%s.%s.%s", d.Header.Get("Webhook-Id"), d.Header.Get("Webhook-Timestamp"), d.Body)
		wanted := "v1," + base64.StdEncoding.EncodeToString(sign(key, signed))
		if err == nil && slices.ContainsFunc(strings.Fields(d.Header.Get("Webhook-Signature")), func(given string) bool { return is(given, wanted) }) {
			return true
		}
	}
	return secret != "" && is(d.Header.Get("X-Gitlab-Token"), secret)
}

func sign(key, data []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write(data)
	return mac.Sum(nil)
}

// ID is the same for a delivery that is sent again. It may be empty.
func (d Delivery) ID() string {
	return cmp.Or(d.Header.Get("X-GitHub-Delivery"), d.Header.Get("X-Gitea-Delivery"), d.Header.Get("Idempotency-Key"))
}

func (d Delivery) payload() []byte {
	if form, err := url.ParseQuery(string(d.Body)); err == nil && form.Has("payload") && !json.Valid(d.Body) {
		return []byte(form.Get("payload"))
	}
	return d.Body
}

type repository struct {
	DefaultBranch string `json:"default_branch"`
}

// WhyIgnored says why a delivery does not concern a deployment that follows ref, or returns "".
func (d Delivery) WhyIgnored(ref string) (string, error) {
	event := cmp.Or(d.Header.Get("X-GitHub-Event"), d.Header.Get("X-Gitea-Event"), d.Header.Get("X-Gitlab-Event"), "push")
	if !slices.Contains([]string{"push", "Push Hook", "Tag Push Hook"}, event) {
		return fmt.Sprintf("the event %.40q is no push", event), nil
	}
	var push struct {
		Ref, After          string
		Repository, Project repository
	}
	if json.Unmarshal(d.payload(), &push) != nil || push.Ref == "" {
		return "", diag.Errorf(diag.Invalid, "the push names no ref; have the git server send its usual JSON")
	}
	if ref == "" || ref == "HEAD" {
		ref = cmp.Or(push.Repository.DefaultBranch, push.Project.DefaultBranch, push.Ref)
	}
	switch {
	case !slices.Contains([]string{ref, "refs/" + ref, "refs/heads/" + ref, "refs/tags/" + ref}, push.Ref):
		return fmt.Sprintf("the push is to %.100q, and the deployment follows %.100q", push.Ref, ref), nil
	case push.After != "" && strings.Trim(push.After, "0") == "":
		return fmt.Sprintf("the push deletes %.100q", push.Ref), nil
	}
	return "", nil
}
