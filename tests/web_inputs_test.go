package tests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"
)

func TestWebPageKeepsEmptiesAndEditsInputs(t *testing.T) {
	t.Parallel()
	const secret = "planted-s3cret"
	w, b := newWorkspace(t), newTab(t)
	w.copyIn("testdata/operated")
	w.write("inputs.yaml", fmt.Sprintf("{ dir: %s, size: large, limit: 5, ports: [1], debug: true, login: { user: ann, password: %s, url: x/%[2]s } }", w.dir, secret))
	w.run("deploy", "service.yaml", "--inputs", "inputs.yaml")
	b.open(w.startUI())
	b.press("Update")
	b.write("[data-input=limit]", "6")
	b.write("[data-input=login]", "{ password: newly-typed }")
	b.eval(`() => history.back()`)
	b.press("Update")
	wantEqual(t, "the map after going back", b.value("[data-input=login]"), "{ password: newly-typed }")
	b.reload()
	b.sees(".field:has([data-input=login])", "Type this again")
	wantEqual(t, "the number after a reload", b.value("[data-input=limit]"), "6")
	wantEqual(t, "the browser stores a secret", strings.Contains(b.eval(`() => JSON.stringify(sessionStorage)`), "newly"), false)

	b.write("[data-input=limit]", "")
	b.write("[data-input=ports]", "")
	check(t, b.element("[data-input=debug]").Focus())
	b.keys(input.Home)
	b.write("[data-input=login]", strings.Replace(b.value("[data-input=login]"), "ann", "bob", 1))
	b.reload()
	b.sees("main", "It will be unset", "It will have its default")
	b.write("[data-input=account]", strings.Replace(b.value("[data-input=account]"), "(sensitive)", "rotated", 1))
	b.press("Show the plan")
	b.press("Update local")
	b.awaitRun("Run 2: update")
	wantEqual(t, "the inputs", fmt.Sprint(w.output("limit"), w.output("ports"), w.output("debug")), "<nil> [80] <nil>")
	wantEqual(t, "the edited map", fmt.Sprint(w.output("login")), "map[password:"+secret+" url:x/"+secret+" user:bob]")
	wantEqual(t, "the edited credential", fmt.Sprint(w.output("account")), "map[token:rotated token_type:password user:carol]")

	w.run("undeploy")
	b.press("Nodes")
	b.sees(".notice", "This is what a deploy would create")
	b.press("db")
	b.find("aside tr", "^sizelarge$")
}
