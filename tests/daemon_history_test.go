package tests

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/danielgtaylor/huma/v2"

	"opera/daemon/api"
	"opera/workflow"
)

func TestTheCommandLineAndTheAPIShowTheSameRuns(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.start()
	const runs = api.Prefix + "/deployments/local/runs"
	start := func(body string) api.Run {
		return decoded[api.Run](t, s.call(http.StatusAccepted, s.admin, "POST "+runs, body))
	}
	ends := func(run api.Run) string { return s.call(http.StatusOK, s.admin, "GET "+runs+"/"+run.ID+"/events", "") }
	s.run("deploy", "service")
	ends(start(`{"command": "update", "inputs": {"values": {"absent": "1"}}}`))
	s.write("hold-second", "")
	held, waiting := start(`{"command": "redeploy", "mode": "reapply"}`), start(`{"command": "undeploy"}`)
	s.call(http.StatusAccepted, s.admin, "POST "+runs+"/"+waiting.ID+"/cancel", "")
	check(t, os.Remove(s.path("hold-second")))
	ends(held)

	listed := decoded[api.Page[api.Run]](t, s.call(http.StatusOK, s.admin, "GET "+runs, "")).Items
	var inAPI, inHistory []string
	for _, run := range listed {
		inAPI = append(inAPI, fmt.Sprint(run.Command, " ", run.Number, " ", run.Status))
	}
	wantEqual(t, "the API's runs", inAPI, []string{"undeploy 0 cancelled", "redeploy 2 done", "update 0 failed", "deploy 1 done"})
	wantContains(t, ends(listed[3]), `"kind":"operation_finished"`, "event: end", "Deployed 2 nodes")

	s.signal(syscall.SIGTERM)
	check(t, s.process.Wait())
	check(t, os.RemoveAll(s.path(dataFolder)))
	for _, run := range decoded[workflow.History](t, s.run("history", "--json").stdout).Runs {
		inHistory = append(inHistory, fmt.Sprint(run.Command, " ", run.Run, " ", run.Outcome))
	}
	wantEqual(t, "the history", slices.Sorted(slices.Values(inHistory)), slices.Sorted(slices.Values(inAPI)))
	wantContains(t, s.run("history").stdout, `no input "absent"`, "cancelled by admin")
}

// A shallowRegistry lets all pass below a request's own fields.
type shallowRegistry struct{ huma.Registry }

func (shallowRegistry) SchemaFromRef(string) *huma.Schema { return &huma.Schema{} }

func TestTheAPITakesTheRequestsThatItDescribes(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.run("deploy", "service", "--name", "shop")
	document := decoded[struct {
		Paths map[string]struct {
			Post struct {
				RequestBody struct {
					Content map[string]struct{ Schema *huma.Schema }
				}
			}
		}
	}](t, s.call(http.StatusOK, s.admin, "GET "+api.Prefix+"/openapi.json", ""))
	schema := document.Paths[api.Prefix+"/deployments/{name}/runs"].Post.RequestBody.Content["application/json"].Schema
	schema.PrecomputeMessages()
	for body, status := range map[string]int{
		`{"command": "update", "allow_delete": ["first"], "only_if_idle": false}`:  http.StatusAccepted,
		`{"command": "update", "saved_plan": "none"}`:                              http.StatusAccepted,
		`{"command": "redeploy", "allow_delete": true}`:                            http.StatusAccepted,
		`{"command": "promote", "rollback": true}`:                                 http.StatusAccepted,
		`{"command": "import", "node": "first", "attributes": {"a": "1"}}`:         http.StatusAccepted,
		`{"command": "scale", "node": "first", "count": 1, "remove": ["first_0"]}`: http.StatusAccepted,
		`{"command": "drift", "health": true}`:                                     http.StatusAccepted,
		`{"command": "promote", "inputs": {}}`:                                     http.StatusUnprocessableEntity,
		`{"command": "import"}`:                                                    http.StatusUnprocessableEntity,
		`{"command": "import", "node": "first", "attributes": {"a": 1}}`:           http.StatusUnprocessableEntity,
		`{"command": "update", "saved_plan": "none", "allow_delete": true}`:        http.StatusUnprocessableEntity,
		`{"command": "undeploy", "target": ["first"]}`:                             http.StatusUnprocessableEntity,
		`{"command": "undeploy", "source": {"url": "` + s.url + `"}}`:              http.StatusUnprocessableEntity,
		`{"command": "update", "save_plan": true}`:                                 http.StatusUnprocessableEntity,
		`{"command": "scale", "node": "first"}`:                                    http.StatusUnprocessableEntity,
	} {
		s.call(status, s.admin, "POST "+shop+"/runs", body)
		var result huma.ValidateResult
		huma.Validate(shallowRegistry{}, schema, huma.NewPathBuffer(nil, 0), huma.ModeWriteToServer, decoded[any](t, body), &result)
		wantEqual(t, "the description takes "+body, len(result.Errors) == 0, status == http.StatusAccepted)
	}
	s.call(http.StatusUnprocessableEntity, s.admin, "POST "+shop+"/diff", `{"command": "update", "target": ["first"]}`)
	s.call(http.StatusUnprocessableEntity, s.admin, "PUT "+api.Prefix+"/deployments/other/state", "no archive")
	wantContains(t, s.run("status", "--name", "shop").stdout, "deployed", "first", "second")
}
