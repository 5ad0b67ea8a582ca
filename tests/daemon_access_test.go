package tests

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"opera/daemon/api"
)

// leastRoles is written by hand, so that it checks the daemon's own declarations.
var leastRoles = map[api.Role]string{
	"": "GET /healthz, POST @/hook",
	api.Viewer: `GET /metrics, GET ~/openapi.json, GET ~/whoami, GET ~/deployments, GET ~/schedules, GET @, GET @/summary, GET @/status,
		GET @/outputs, GET @/info, GET @/history, GET @/history/{number}, GET @/logs, GET @/events, GET @/runs, GET @/runs/{id},
		GET @/runs/{id}/events, GET @/schedules, GET @/schedules/{id}, GET @/diagram, GET @/types, GET @/actions,
		GET ~/approvals, GET @/approvals, GET @/approvals/{id}`,
	api.Planner: `POST @/plan`,
	api.Operator: `POST @/diff, POST @/runs, POST @/runs/{id}/cancel, POST @/schedules, POST @/schedules/{id}/pause,
		POST @/schedules/{id}/resume, DELETE @/schedules/{id}, POST @/preview, POST @/approvals/{id}/approve, POST @/approvals/{id}/reject`,
	api.Admin: `POST ~/deployments, PUT @, DELETE @, GET @/state, PUT @/state, POST ~/uploads, POST ~/describe, POST ~/validate,
		GET ~/tokens, POST ~/tokens, DELETE ~/tokens/{token}, GET ~/audit, PUT @/settings, PUT @/hook, DELETE @/hook`,
}

// routes returns the routes of the OpenAPI document, each with its least role.
func (s *server) routes() map[string]api.Role {
	expected := map[string]api.Role{}
	expand := strings.NewReplacer("@", api.Prefix+"/deployments/{name}", "~", api.Prefix)
	for role, list := range leastRoles {
		for route := range strings.SplitSeq(expand.Replace(list), ",") {
			expected[strings.TrimSpace(route)] = role
		}
	}
	declared := map[string]api.Role{}
	document := decoded[struct {
		Paths map[string]map[string]struct {
			Role string `json:"x-role"`
		}
	}](s.t, s.call(http.StatusOK, s.admin, "GET "+api.Prefix+"/openapi.json", ""))
	for path, methods := range document.Paths {
		for method, operation := range methods {
			declared[strings.ToUpper(method)+" "+path] = api.Role(strings.TrimPrefix(operation.Role, "anyone"))
		}
	}
	wantEqual(s.t, "routes and their roles", declared, expected)
	return declared
}

func (s *server) token(args ...string) string {
	return strings.TrimSpace(s.run(append([]string{"token", "create"}, args...)...).stdout)
}

func TestEveryRouteWithEveryRoleAndScope(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	type holder struct {
		role api.Role
		// scope is "", or says whether the deployment that is asked about is "in" it or "out".
		scope string
	}
	holders := map[string]holder{"": {}, "wrong": {}, s.token("old", "--role", "admin"): {}}
	s.run("token", "revoke", "old")
	expired := s.token("--role", "admin", "--expires", "1s")
	holders[expired] = holder{}
	for _, role := range []api.Role{api.Viewer, api.Planner, api.Operator, api.Admin} {
		holders[s.token("--role", string(role))] = holder{role, ""}
		holders[s.token("--role", string(role), "--deployment", "other", "--deployment", "pro*n", "--expires", "1d")] = holder{role, "in"}
		holders[s.token("--role", string(role), "--deployment", "prod,production-*")] = holder{role, "out"}
	}
	eventually(t, "the token expires", func() bool {
		response := s.open(expired, "GET "+api.Prefix+"/whoami", "")
		return response.Body.Close() == nil && response.StatusCode == http.StatusUnauthorized
	})
	parameter := regexp.MustCompile(`\{\w+\}`)
	for route, least := range s.routes() {
		for token, h := range holders {
			response := s.open(token, parameter.ReplaceAllString(strings.Replace(route, "{name}", "production", 1), "1"), "")
			response.Body.Close()
			status := response.StatusCode
			right := status != http.StatusUnauthorized && status != http.StatusForbidden && status < http.StatusInternalServerError
			switch {
			case least == "" && !strings.HasSuffix(route, "/hook"):
			case least == "" || h.role == "": // No token stands in for a signature.
				right = status == http.StatusUnauthorized
			case !h.role.Includes(least), h.scope == "out" && strings.Contains(route, "{name}"), h.scope != "" && strings.Contains(route, "/tokens"):
				right = status == http.StatusForbidden
			}
			if !right || status >= http.StatusBadRequest && response.Header.Get("Content-Type") != api.ProblemType {
				t.Errorf("%s as %+v: %s, %s", route, h, response.Status, response.Header.Get("Content-Type"))
			}
		}
	}
	s.call(http.StatusUnauthorized, "", "GET "+api.Prefix+"/absent", "")
}

func TestAScopeHoldsForListsStreamsAndMetrics(t *testing.T) {
	t.Parallel()
	s := startCanaryServer(t)
	for _, name := range []string{"production", "staging"} {
		s.run("deploy", "service", "--name", name)
		s.run("schedule", "add", "--name", name, "--every", "1h")
		s.run("deployments", "set", name, "--require-approval")
		s.exits(1, "undeploy", "--name", name)
	}
	wantContains(t, s.exits(2, "token", "create", "ci", "--role", "operator", "--name", "staging").stderr, "--deployment staging")
	s.exits(2, "token", "create", "--deployment", "")
	s.exits(1, "token", "create", "--expires", "2001-01-01")
	ci := s.token("ci", "--role", "admin", "--deployment", "stag*")
	for _, list := range []string{"/deployments?limit=1", "/schedules?limit=1", "/approvals?limit=1", "/audit"} {
		answer := s.call(http.StatusOK, ci, "GET "+api.Prefix+list, "")
		if wantContains(t, answer, "staging"); strings.Contains(answer, "production") || strings.Contains(answer, "token ci") {
			t.Errorf("%s: %s", list, answer)
		}
	}
	wantContains(t, s.call(http.StatusOK, ci, "GET /metrics", ""), `{status="done"} 1`, `{status="held"} 1`)
	wantContains(t, s.call(http.StatusOK, s.admin, "GET /metrics", ""), `{status="done"} 2`)
	s.call(http.StatusForbidden, ci, "POST "+api.Prefix+"/deployments", `{"name": "other", `+s.upload("x")+`}`)
	wantContains(t, s.as(ci, 1, "undeploy", "--name", "production").stderr, "limited to stag*")
	wantContains(t, s.run("audit", "--by", "ci", "--name", "production").stdout, "refused", "/runs")

	s.write("inputs.yaml", "version: !output production/version")
	wantContains(t, s.as(ci, 1, "plan", "--name", "staging", "--inputs", "inputs.yaml").stderr, "outside the deployments")

	brief := s.token("--role", "admin", "--expires", "1h")
	wantContains(t, s.as(brief, 1, "token", "create").stderr, "outlasts")
	stream := s.open(s.token("--expires", "3s"), "GET "+api.Prefix+"/deployments/staging/events", "")
	defer stream.Body.Close()
	_, err := io.ReadAll(stream.Body) // It ends with its token.
	check(t, err)
}

func TestReadingASecretIsAudited(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.run("deploy", "service", "--name", "shop", "--input", "password=planted-s3cret")
	s.as(s.newToken(api.Planner), 0, "outputs", "--name", "shop")
	s.as(s.newToken(api.Operator), 0, "outputs", "--name", "shop")
	s.call(http.StatusOK, s.admin, "GET "+shop+"/state", "")
	s.run("token", "revoke", "planner", "--data", ".opera/daemon")
	var read []string
	trail := s.run("audit", "--data", ".opera/daemon", "--since", "1h", "--json").stdout
	for _, entry := range decoded[[]api.AuditEntry](t, trail) {
		if entry.Action == api.ReadSecret {
			read = append(read, entry.By+" "+entry.What)
		}
	}
	wantEqual(t, "who read a secret", read, []string{"operator read the outputs login", "admin exported the state"})
	wantEqual(t, "the trail holds it", strings.Contains(trail, "s3cret"), false)
	wantContains(t, s.run("audit", "--limit", "1").stdout, "revoked the token planner")
}

func TestARevokedTokenHearsNoMoreOnItsStream(t *testing.T) {
	t.Parallel()
	s := startCanaryServer(t)
	s.run("deploy", "service", "--name", "shop")
	stream := s.open(s.token("gone"), "GET "+shop+"/events", "")
	defer stream.Body.Close()
	s.run("token", "revoke", "gone")
	s.run("update", "--name", "shop", "--input", "version=2")
	heard, err := io.ReadAll(stream.Body)
	if check(t, err); strings.Contains(string(heard), `"update"`) {
		t.Errorf("it heard of the update: %s", heard)
	}
}
