package tests

import (
	"net/http"
	"strings"
	"testing"

	"opera/daemon/api"
)

// idleService runs nothing, for tests that are about the daemon alone.
const idleService = `tosca_definitions_version: tosca_simple_yaml_1_3
topology_template:
  node_templates:
    idle: { type: tosca.nodes.Root }
`

func TestSchedulesAndTokensAreNamedInEveryLikelyWay(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.write("idle/service.yaml", idleService)
	s.run("deploy", "idle/service.yaml", "--name", "shop")
	wantContains(t, s.run("info", "--name", "shop").stdout, "service_template: service.yaml\n")
	s.run("validate", "idle", "--server", s.url, "--name", "shop")
	wantContains(t, s.run("explain", "capability").stdout, "socket")

	wantContains(t, s.exits(1, "schedule", "add", "shop", "--every", "1h", "--rerun", "idel").stderr, `no node "idel"`)
	first := decoded[api.Schedule](t, s.run("schedule", "add", "shop", "--every", "1h", "--rerun", "idle", "--json").stdout)
	s.run("schedule", "add", "--name", "shop", "--cron", "@daily", "--rerun", "all")
	s.run("schedule", "pause", "shop")
	wantEqual(t, "paused schedules", strings.Count(s.run("schedule", "list", "shop").stdout, "paused"), 2)
	s.run("schedule", "resume", first.ID)
	wantContains(t, s.call(http.StatusOK, s.admin, "GET "+shop+"/schedules/"+first.ID, ""), `"paused":false`)
	wantContains(t, s.exits(2, "schedule", "remove", "shop").stderr, "has 2 schedules")
	s.run("schedule", "remove", first.ID)
	s.run("schedule", "remove", "shop")
	s.exits(1, "schedule", "pause", "shop")

	s.run("token", "create", "--role", "viewer")
	s.run("token", "create", "--role", "viewer")
	s.run("token", "create", "--name", "ci", "--role", "operator")
	wantContains(t, s.run("token", "list").stdout, "viewer-1", "viewer-2", "ci")
	wantEqual(t, "warnings", s.run("token", "list", "--data", ".opera/daemon").stderr, "")
	wantContains(t, s.run("token", "create", "--data", "misspelt").stderr, "no daemon has run on")
}

func TestAGitSourceNeedsNoPrefixWhereItIsPlain(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.write("service/service.yaml", idleService)
	commit := s.commit()
	s.shell("git clone -q --bare service shop.git")
	for _, source := range []string{"shop.git", s.path("shop.git") + "#main:service.yaml", "file://" + s.path("service"), "git+service"} {
		s.run("deploy", source, "--name", "shop")
		wantEqual(t, source, decoded[api.Deployment](t, s.call(http.StatusOK, s.admin, "GET "+shop, "")).LastApplied.Revision, commit)
	}
	wantContains(t, s.exits(2, "deploy", "git+service", "-p", ".").stderr, "only a server fetches")

	s.write("service/service.yaml", strings.Replace(idleService, "Root", "Rot", 1))
	s.commit()
	s.exits(1, "redeploy", "--name", "shop")
	newest := decoded[api.Page[api.Run]](t, s.call(http.StatusOK, s.admin, "GET "+shop+"/runs", "")).Items[0]
	wantContains(t, newest.Summary, "tosca.nodes.Rot")
	s.exits(1, "deploy", "git+service", "--name", "new")
	wantContains(t, s.exits(1, "status", "--name", "new").stderr, "last attempted", "tosca.nodes.Rot")
}

func TestADeploymentIsCreatedOnceByPost(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	body := `{"name": "shop", ` + s.upload(idleService) + "}"
	s.call(http.StatusCreated, s.admin, "POST "+api.Prefix+"/deployments", body)
	s.call(http.StatusConflict, s.admin, "POST "+api.Prefix+"/deployments", body)
	s.awaitRun(s.startRun(s.admin, `{"command": "deploy"}`), api.Done)

	s.call(http.StatusUnprocessableEntity, s.admin, "POST "+api.Prefix+"/uploads", "")
	s.call(http.StatusNotFound, s.admin, "GET "+shop+"/absent", "")
	refused := s.open(s.admin, "PATCH "+shop, "")
	defer refused.Body.Close()
	wantEqual(t, "status", refused.StatusCode, http.StatusMethodNotAllowed)
	wantEqual(t, "methods", refused.Header.Values("Allow"), []string{"GET", "PUT", "DELETE"})
}

func TestExplainSeesTheTypesOfAServedService(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.write("idle/service.yaml", idleService+"node_types:\n  shop.Till: { derived_from: tosca.nodes.Root, description: It counts money. }\n")
	s.run("deploy", "idle/service.yaml", "--name", "shop")
	s.shell("rm -r idle")
	wantContains(t, s.run("explain", "Till", "--name", "shop").stdout, "shop.Till is a node type", "It counts money.")
	wantContains(t, s.exits(1, "explain", "shop.Tlil", "--name", "shop").stderr, `Did you mean "shop.Till"`)
}
