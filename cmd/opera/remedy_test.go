package main

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"

	"opera/cmd/opera/view"
	"opera/daemon/api"
	"opera/internal/diag"
	"opera/workflow"
)

// hintAfter words remedies as they would be after a command line.
func hintAfter(t *testing.T, line string, kind diag.Kind, offers ...diag.Offer) string {
	t.Helper()
	a := newApp(view.NewConsole(os.Stdout, os.Stderr))
	cmd, args, err := a.rootCommand().Find(strings.Fields(line))
	if err := errors.Join(err, cmd.ParseFlags(args)); err != nil {
		t.Fatal(err)
	}
	return a.wording(cmd, workflow.AsError(diag.Errorf(kind, "no").With(offers...))).hint()
}

func TestRemediesBecomeCommandLinesThatReachTheSameDeployment(t *testing.T) {
	replace := workflow.RetryWith(&workflow.UpdateRequest{
		Choices: workflow.Choices{Replace: []string{"db", "web[a]"}}, Consent: workflow.Consent{AllowDelete: workflow.AllowDelete{Nodes: []string{"old"}}},
	})
	secret := workflow.Inputs{Values: map[string]string{"pin": "1234"}}
	for _, c := range []struct {
		line   string
		kind   diag.Kind
		offers []diag.Offer
		want   string
	}{
		{"update -p live --temporal h:1", diag.Failed, []diag.Offer{replace, diag.Rollback},
			"Mend it and run `opera update --allow-delete=old --replace db,'web[a]' -p live --temporal=h:1`, or go back with `opera rollback -p live --temporal=h:1`."},
		{"scale web 0", diag.Interrupted, []diag.Offer{workflow.RetryWith(&workflow.ScaleRequest{Node: "web"})}, "Go on with `opera scale web 0`."},
		{"run backup -i in.yaml --input pin=1234", diag.Failed, []diag.Offer{workflow.RetryWith(&workflow.InvokeRequest{Workflow: "backup", Inputs: secret})},
			"Mend it and run `opera run backup --inputs=in.yaml` and the same inputs."},
		{"update --plan p.json", diag.Failed, []diag.Offer{workflow.RetryWith(&workflow.ApplyRequest{SavedPlan: "abc"})}, "Mend it and run `opera update --plan=p.json`."},
		{"deploy shop --server http://h --name s", diag.NeedsConsent, []diag.Offer{workflow.UpdateWith(&workflow.UpdateRequest{Desired: workflow.Desired{Source: workflow.Source{Path: "/srv/x"}}})},
			"Apply the changes with `opera update shop --server http://h --name s`."},
		{"deploy", diag.NeedsChoice, []diag.Offer{diag.Keep.Of("db")}, "Use `opera update --keep db` to accept the change and run nothing."},
		{"deploy shop --resume -i in.yaml --input size=2", diag.NeedsConsent, []diag.Offer{diag.Rerun.Of("db")},
			"Use `opera update shop --rerun db --inputs=in.yaml` and the same inputs to run its create again in place."},
		{"undeploy", diag.Failed, []diag.Offer{diag.Undeploy, diag.Forget.Of("db@1"), diag.Advise("or not.")},
			"Take it down with `opera undeploy`. If db@1 is gone for good, drop it with `opera forget db@1`. Or not."},
	} {
		if got := hintAfter(t, c.line, c.kind, c.offers...); got != c.want {
			t.Errorf("after %s:\n got %s\nwant %s", c.line, got, c.want)
		}
	}
}

func TestEveryRemedyHasWordsEverywhere(t *testing.T) {
	page, err := os.ReadFile("../../daemon/web/static/js/parts/remedies.js")
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range diag.RemedyKinds {
		remedy := diag.Remedy{Kind: kind, Text: "x", Nodes: []string{"db"}, Request: workflow.EncodeRequest(&workflow.UpdateRequest{})}
		if hint := hintAfter(t, "update", diag.Failed, remedy); hint == "" || strings.Contains(hint, "run `opera") != (kind == diag.Retry) {
			t.Errorf("%s on the command line: %q", kind, hint)
		}
		if hint := api.Hint([]diag.Remedy{remedy}); hint == "" || strings.Contains(hint, "--") || strings.Contains(hint, "`") {
			t.Errorf("%s in the API: %q", kind, hint)
		}
		if !bytes.Contains(page, []byte(" "+kind+": [")) {
			t.Errorf("the page has no words for %s", kind)
		}
	}
}
