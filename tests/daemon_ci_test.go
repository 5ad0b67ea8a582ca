package tests

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"opera/daemon/api"
)

func (s *server) describe() api.Deployment {
	s.t.Helper()
	return decoded[api.Deployment](s.t, s.call(http.StatusOK, s.admin, "GET "+shop, ""))
}

// as runs opera with another token.
func (s *server) as(token string, code int, args ...string) result {
	s.t.Helper()
	defer s.setenv("OPERA_TOKEN", s.admin)
	s.setenv("OPERA_TOKEN", strings.TrimSpace(token))
	return s.exits(code, args...)
}

// push tells of a push as GitHub does.
func (s *server) push(status int, secret, ref string) api.Delivery {
	s.t.Helper()
	body := fmt.Sprintf(`{"ref": "refs/heads/%s", "after": "1f"}`, ref)
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	return decoded[api.Delivery](s.t, s.call(status, "", "POST "+shop+"/hook", body, "X-GitHub-Event", "push", "X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil))))
}

func TestAChangeGoesFromABranchsPlanThroughApprovalToARollout(t *testing.T) {
	t.Parallel()
	guide, err := os.ReadFile("../docs/ci.md")
	check(t, err)
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(guide), -1)
	wantEqual(t, "the guide's examples", len(blocks), 3)
	s := startCanaryServer(t)
	s.setenv("PATH", filepath.Dir(binary)+":"+os.Getenv("PATH"))
	s.setenv("REPO", s.path("service"))
	s.setenv("BRANCH", "two")
	first := s.commit()
	s.shell(blocks[0][1])
	secret, ann := strings.Fields(s.read("hook.txt"))[3], s.read("ann.token")

	s.shell("git -C service checkout -qb two")
	s.edit("service/service.yaml", `default: "1"`, `default: "2"`)
	second := s.commit()
	wantContains(t, s.push(http.StatusOK, secret, "two").Ignored, "follows")
	s.shell(blocks[1][1])
	wantContains(t, s.read("comment.md"), "### Plan for `shop`", "| `app_0` |", "`version: \"1\" → \"2\"`")
	wantEqual(t, "after the plan", []string{s.versions(), s.describe().Source.Ref}, []string{"111", "main"})

	s.shell("git -C service branch -f main two")
	s.push(http.StatusUnauthorized, "a guess at it", "main")
	s.awaitRun(api.Run{ID: s.push(http.StatusAccepted, secret, "main").Run}, api.Held)
	wantContains(t, s.run("status", "--name", "shop").text(), "waits for approval", first[:10])
	s.as(s.read("ci.token"), 1, "approve", "--name", "shop")
	wantEqual(t, "while it waits", s.versions(), "111")

	// What was planned is what is applied, though the branch has moved on.
	s.edit("service/service.yaml", `default: "2"`, `default: "3"`)
	s.commit()
	s.shell("git -C service branch -f main two")
	wantContains(t, s.shell(blocks[2][1]), "push hook", "opera promote")
	wantEqual(t, "at the canary", []string{s.versions(), s.describe().LastApplied.Revision}, []string{"211", first})

	wantContains(t, s.as(ann, 1, "promote", "--name", "shop").stderr, "`opera approve ")
	wantContains(t, s.as(ann, 1, "approve").stderr, "another must approve")
	s.run("approve", s.describe().Approvals[0])
	wantEqual(t, "once promoted", []string{s.versions(), s.describe().LastApplied.Revision}, []string{"222", second})

	var trail []string
	for _, entry := range decoded[[]api.AuditEntry](t, s.run("audit", "--name", "shop", "--json").stdout) {
		trail = append(trail, entry.By+" "+string(entry.Action))
	}
	wantEqual(t, "the audit trail", trail[3:], []string{
		"(unknown) refused", "push hook asked", "ci refused", "ann approved", "push hook, approved by ann changed",
		"ann asked", "ann refused", "admin approved", "ann, approved by admin changed",
	})
}

func TestEveryKindOfChangeWaitsForAnotherToken(t *testing.T) {
	t.Parallel()
	s := startCanaryServer(t)
	ann := s.newToken(api.Operator)
	s.run("deployments", "set", "shop", "--require-approval")
	s.exits(1, "deploy", "service", "--name", "shop")
	wantContains(t, s.exits(1, "status", "--name", "shop").stderr, "`opera approve ")
	s.as(ann, 0, "approve")
	s.run("update", "--name", "shop")
	s.run("drift", "--name", "shop")
	s.run("plan", "--name", "shop", "--input", "version=2", "--out", "plan.json")
	for _, command := range []string{
		"update --input version=2", "update --plan plan.json", "redeploy --mode heal", "redeploy --mode recreate", "rollback 1", "scale app 1 --allow-delete",
		"run app_0 Standard.stop", "forget app_0", "import app_0", "deploy --clean-state --force", "undeploy --force",
	} {
		wantContains(t, s.exits(1, append(strings.Fields(command), "--name", "shop")...).stderr, "requires approval")
	}
	waiting := s.describe().Approvals
	wantEqual(t, "what runs, and how much waits", []any{s.versions(), len(waiting)}, []any{"111", 11})
	s.as(ann, 2, "approve")

	s.run("approve", waiting[10], "--reject")
	wantContains(t, s.as(ann, 1, "approve", waiting[10], "--name", "shop").stderr, "already rejected by admin")
	s.signal(9)
	_ = s.process.Wait()
	s.start()
	s.as(ann, 0, "approve", waiting[1])
	wantContains(t, s.as(ann, 1, "approve", waiting[5], "--name", "shop").stderr, "outdated")
	left, _ := os.ReadDir(s.path(".opera/daemon/approvals"))
	wantEqual(t, "what runs, and the requests that are kept", []any{s.versions(), len(left)}, []any{"211", 0})
}

func TestASchedulesChangeWaitsOnceAndNotForItsMaker(t *testing.T) {
	t.Parallel()
	s := startCanaryServer(t)
	s.edit("service/service.yaml", "canary: 1", "batch: 3")
	s.commit()
	s.run("deploy", "git+"+s.path("service"), "--name", "shop")
	s.run("deployments", "set", "shop", "--require-approval")
	ann := s.newToken(api.Operator)
	s.as(ann, 0, "schedule", "add", "--name", "shop", "--every", "1s")
	s.awaitSchedule(api.Done, "up to date")
	s.edit("service/service.yaml", `default: "1"`, `default: "2"`)
	s.commit()
	s.awaitSchedule(api.Skipped, "still waits")
	s.as(ann, 1, "approve")
	s.run("approve", "--reject")
	s.awaitSchedule(api.Skipped, "admin rejected")
	s.edit("service/service.yaml", `default: "2"`, `default: "3"`)
	s.commit()
	s.awaitSchedule(api.Skipped, "still waits")
	wantEqual(t, "while it waits", s.versions(), "111")
	s.run("approve")
	wantEqual(t, "once approved", s.versions(), "333")
}

func TestAnApproverSeesARunsInputsAndApprovesOnlyThose(t *testing.T) {
	t.Parallel()
	s := startPlainServer(t)
	s.edit("service/service.yaml", "    look:\n", "    look:\n      inputs: { depth: { type: string }, api_token: { type: string }, word: { type: string }, nested: { type: string } }\n")
	s.edit("service/service.yaml", "call_operation: Health.check", "call_operation: { operation: Health.check, inputs: { password: { get_input: word }, login: { secret: { get_input: nested } } } }")
	s.run("deploy", "service", "--name", "shop")
	s.run("deployments", "set", "shop", "--require-approval")
	ann := s.newToken(api.Operator)
	s.write("depth", "shallow")
	s.write("look.yaml", "api_token: planted-hunter2\nword: one\nnested: two\ndepth: !file "+s.path("depth"))
	s.exits(1, "run", "look", "--name", "shop", "--inputs", "look.yaml")
	s.exits(1, "run", "app_0", "Standard.start", "--name", "shop", "--input", "dir=elsewhere")
	s.exits(1, "import", "app_0", "--name", "shop", "--attribute", "tosca_name=x")
	waiting := s.describe().Approvals
	wantContains(t, s.as(ann, 0, "approve", "--list", waiting[2]).stdout, "the attribute tosca_name")
	wantContains(t, s.as(ann, 0, "approve", "--list", waiting[0]).stdout, `input depth: "shallow"`, "api_token: (sensitive)", "word: (sensitive)", "nested: (sensitive)")
	wantContains(t, s.as(ann, 0, "approve", "--list", waiting[1]).stdout, `input dir: "elsewhere"`)

	s.write("depth", "deep")
	wantContains(t, s.as(ann, 1, "approve", waiting[0]).stderr, "nothing was done; ask for it again")
	wantContains(t, s.as(ann, 0, "approve", "--list", waiting[0], "--name", "shop").stdout, "outdated")
	s.shell("! grep -r planted-hunter2 .opera")
}
