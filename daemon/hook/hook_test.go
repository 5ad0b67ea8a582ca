package hook

import (
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func delivery(body string, header ...string) Delivery {
	d := Delivery{Header: http.Header{}, Body: []byte(body)}
	for i := 0; i < len(header); i += 2 {
		d.Header.Set(header[i], header[i+1])
	}
	return d
}

func TestEachServersSignatureHoldsOnlyForItsSecretAndBody(t *testing.T) {
	const push = `{"ref": "refs/heads/main"}`
	secret, form := "whsec_"+base64.StdEncoding.EncodeToString([]byte("a key")), url.Values{"payload": {push}}.Encode()
	signature := func(text string) string { return hex.EncodeToString(sign([]byte(secret), []byte(text))) }
	for name, d := range map[string]Delivery{
		"GitHub":         delivery(push, "X-Hub-Signature-256", "sha256="+signature(push)),
		"GitHub's form":  delivery(form, "X-Hub-Signature-256", "sha256="+signature(form)),
		"Gitea":          delivery(push, "X-Gitea-Signature", signature(push)),
		"Gitea's form":   delivery(form, "X-Gitea-Signature", signature(push)),
		"GitLab's token": delivery(push, "X-Gitlab-Token", secret),
		"GitLab": delivery(push, "Webhook-Id", "7", "Webhook-Timestamp", "9",
			"Webhook-Signature", "v1,old v1,"+base64.StdEncoding.EncodeToString(sign([]byte("a key"), []byte("7.9."+push)))),
	} {
		if why, err := d.WhyIgnored("main"); !d.IsSigned(secret) || d.IsSigned("whsec_b3RoZXI=") || why != "" || err != nil {
			t.Errorf("%s: signed %v, ignored as %q, %v", name, d.IsSigned(secret), why, err)
		}
		if d.Body = append(d.Body, '+'); d.IsSigned(secret) && name != "GitLab's token" {
			t.Errorf("%s: another body passes", name)
		}
	}
	if delivery(push).IsSigned(secret) || delivery(push).IsSigned("") {
		t.Error("no signature passes")
	}
}

func TestOnlyAPushToTheFollowedRefCounts(t *testing.T) {
	for _, c := range []struct{ follows, event, body, want string }{
		{"main", "ping", `{}`, "no push"},
		{"main", "push", `{"ref": "refs/heads/not/main"}`, "follows"},
		{"refs/heads/main", "push", `{"ref": "refs/tags/main"}`, "follows"},
		{"v1", "Tag Push Hook", `{"ref": "refs/tags/v1"}`, ""},
		{"", "push", `{"ref": "refs/heads/x", "repository": {"default_branch": "trunk"}}`, "trunk"},
		{"", "Push Hook", `{"ref": "refs/heads/trunk", "project": {"default_branch": "trunk"}}`, ""},
		{"main", "push", `{"ref": "refs/heads/main", "after": "0000000000"}`, "deletes"},
	} {
		why, err := delivery(c.body, "X-Gitlab-Event", c.event).WhyIgnored(c.follows)
		if err != nil || (why == "") != (c.want == "") || !strings.Contains(why, c.want) {
			t.Errorf("%+v: %q, %v", c, why, err)
		}
	}
}

func FuzzDelivery(f *testing.F) {
	f.Add(`{"ref": "refs/heads/main"}`, "sha256=00")
	f.Add("payload=%7B", "")
	f.Fuzz(func(t *testing.T, body, signature string) {
		d := delivery(body, "X-Hub-Signature-256", signature, "Webhook-Signature", signature)
		if _, _ = d.WhyIgnored("main"); d.IsSigned("whsec_a2V5") {
			t.Error("it passes without the secret")
		}
	})
}
