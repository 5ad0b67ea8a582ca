package workflow_test

import (
	"strings"
	"testing"

	"opera/internal/diag"
	"opera/workflow"
)

func TestARequestSurvivesItsJSON(t *testing.T) {
	for _, text := range []string{
		`{"command":"deploy","inputs":{"values":{"port":"80"}},"resume":true,"allow_delete":true,"workers":2}`,
		`{"command":"update"}`,
		`{"command":"update","saved_plan":"abc","rollback":true}`,
		`{"command":"redeploy","mode":"heal","target":["a"],"rerun":["all"],"approved":"abc"}`,
		`{"command":"rollback","revision":3,"replace":["a"],"keep":["b"]}`,
		`{"command":"scale","node":"web","count":0}`,
		`{"command":"undeploy","resume":true,"force":true,"keep_going":true}`,
		`{"command":"forget","node":"db@1","wait":true}`,
		`{"command":"run","node":"db","operation":"Standard.stop"}`,
		`{"command":"notify","trigger":"hot","notification":""}`,
		`{"command":"drift","target":["a","b"],"retries":1}`,
	} {
		request, err := workflow.DecodeRequest([]byte(text), nil)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if again := workflow.EncodeRequest(request); string(again) != text {
			t.Errorf("%s became %s", text, again)
		}
	}
}

func TestARequestRefusesWhatItsCommandDoesNotTake(t *testing.T) {
	for text, want := range map[string]string{
		`[]`:                                     "must be a JSON object",
		`{}`:                                     `no command ""`,
		`{"command":"destroy"}`:                  "choose from deploy, drift",
		`{"command":"undeploy","target":["db"]}`: `undeploy takes no "target"`,
		`{"command":"undeploy","Target":[]}`:     `undeploy takes no "Target"`,
		`{"command":"drift","allow_delete":true}`:               `drift takes no "allow_delete"`,
		`{"command":"rollback","inputs":{}}`:                    `rollback takes no "inputs"`,
		`{"command":"update","mode":"recreate"}`:                `update takes no "mode"`,
		`{"command":"update","saved_plan":"a","keep":["b"]}`:    `saved plan takes no "keep"`,
		`{"command":"update","saved_plan":""}`:                  "is empty",
		`{"command":"update","By":"ann"}`:                       `takes no "By"`,
		`{"command":"update","inputs":{"Untrusted":false}}`:     "unknown field",
		`{"command":"update","inputs":{"values":{"pin":1234}}}`: `"inputs.values" has a value of the wrong type`,
		`{"command":"update","allow_delete":"db"}`:              "true, false or a list",
		`{"command":"update","allow_delete":[""]}`:              "name of a node is empty",
		`{"command":"update","workers":-1}`:                     "cannot be negative",
		`{"command":"scale","node":"web"}`:                      `scale needs "count"`,
		`{"command":"scale","node":"web","count":null}`:         `scale needs "count"`,
		`{"command":"deploy","resume":true,"clean_state":true}`: "cannot both",
		`{"command":"redeploy","mode":"recreate","keep":["a"]}`: "neither target nor keep",
		`{"command":"redeploy","mode":"all"}`:                   `no mode "all"`,
		`{"command":"run","workflow":"backup","node":"db"}`:     "either a workflow",
		`{"command":"notify","trigger":""}`:                     "name a trigger",
	} {
		_, err := workflow.DecodeRequest([]byte(text), nil)
		if diag.KindOf(err) != diag.Invalid || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "1234") {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestARemedyHoldsNoSecretAndNoSpentConsent(t *testing.T) {
	inputs := workflow.Inputs{Values: map[string]string{"pin": "1234"}}
	deploy := &workflow.DeployRequest{Desired: workflow.Desired{Inputs: inputs}, CleanState: true, Force: true, Consent: workflow.Consent{Approved: "abc"}}
	for _, c := range []struct {
		remedy diag.Remedy
		want   string
		resend bool
	}{
		{workflow.RetryWith(deploy), `{"command":"deploy"}`, false},
		{workflow.UpdateWith(&workflow.UpdateRequest{Desired: deploy.Desired}), `{"command":"update"}`, true},
		{workflow.RetryWith(&workflow.InvokeRequest{Workflow: "w", Inputs: inputs}), `{"command":"run","workflow":"w"}`, true},
		{workflow.RetryWith(&workflow.NotifyRequest{Trigger: "t", Notification: new("1234")}), `{"command":"notify","trigger":"t"}`, true},
	} {
		if string(c.remedy.Request) != c.want || c.remedy.Resend != c.resend {
			t.Errorf("got %s and %t, want %s", c.remedy.Request, c.remedy.Resend, c.want)
		}
	}
	if !deploy.CleanState || deploy.Inputs.Values == nil {
		t.Error("the request itself was changed")
	}
}

func FuzzDecodeRequest(f *testing.F) {
	f.Add([]byte(`{"command":"update","allow_delete":["db"],"inputs":{"file":"YTogMQ=="}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		request, err := workflow.DecodeRequest(data, nil)
		if err == nil {
			_, err = workflow.DecodeRequest(workflow.EncodeRequest(request), nil)
		} else if diag.KindOf(err) == diag.Invalid {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}
