package tests

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"
)

// checkoutService is builtinService with the repository "origin" for ORIGIN. Its tags
// are v1 and v2, which adds the file "late" and a submodule.
func checkoutService(t *testing.T, nodes string) *workspace {
	w := builtinService(t, nodes)
	w.edit("service.yaml", "ORIGIN", w.path("origin"))
	w.write("gitconfig", "[user]\nname = t\nemail = t@example.org\n[protocol]\nallow = always\n")
	w.setenv("GIT_CONFIG_GLOBAL", w.path("gitconfig"))
	w.shell(`git init -q library; (cd library; touch part; git add .; git commit -qm part)
		git init -q -b trunk origin; cd origin; mkdir src; touch src/main settings; echo late > .gitignore
		echo v1 > version; git add .; git commit -qm v1; git tag -am v1 v1
		echo v2 | tee late > version; git submodule -q add ../library; git add -f .; git commit -qm v2; git tag v2`)
	return w
}

func TestCheckoutSparesWhatOthersAdded(t *testing.T) {
	w := checkoutService(t, `
code: { type: opera.nodes.Checkout, properties: { path: ~/code, repository: ORIGIN, ref: v1 } }`)
	w.write("~/code/version", "mine")
	wantContains(t, w.exits(1, "deploy", "service.yaml").text(), "would be overwritten")
	w.run("undeploy")
	w.shell("mv ~/code/version ~/code/late")

	w.run("deploy", "service.yaml")
	wantEqual(t, "version", w.read("~/code/version"), "v1\n")
	w.run("plan", "--diff", "--undeploy")
	w.wantDrift()
	w.edit("service.yaml", "ref: v1", "ref: v2")
	wantContains(t, w.exits(1, "update", "service.yaml").text(), "would be overwritten")
	w.shell("mv ~/code/late ~/code/src/upload")
	w.run("update", "service.yaml")
	wantEqual(t, "version", w.read("~/code/version")+w.read("~/code/library/part"), "v2\n")

	w.shell("cd ~/code; echo edited > settings; touch library/note staged; git add staged")
	w.wantDrift("code")
	w.run("undeploy")
	wantEqual(t, "left", listTree(t, w.path("~/code")), []string{"library", "library/note", "settings", "src", "src/upload", "staged"})
	wantEqual(t, "the file that was there", w.read("~/code/src/upload"), "mine")
}

func TestCheckoutFollowsABranchAndKeepsCommits(t *testing.T) {
	w := checkoutService(t, `
code: { type: opera.nodes.Checkout, properties: { path: ~/code, repository: ORIGIN } }`)
	w.run("deploy", "service.yaml")
	w.shell("cd origin; echo v3 > version; git commit -qam v3 --amend; rm ~/code/settings")
	w.wantDrift("code")
	w.run("redeploy", "--mode", "heal")
	wantEqual(t, "healed", w.shell("cd ~/code; cat version settings; git branch --show-current"), "v3\ntrunk")

	w.shell("cd ~/code; echo mine > version; git commit -qam mine")
	wantContains(t, w.exits(1, "update", "--rerun", "code", "service.yaml").text(), "commits that were not pushed")
	w.run("undeploy")
	wantEqual(t, "the commit", w.shell("git -C ~/code log -1 --format=%s"), "mine")
	wantContains(t, w.exits(1, "deploy", "service.yaml").text(), "holds a clone already")
}

func TestCheckoutInAnotherUsersFolder(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can give a folder away")
	}
	w := checkoutService(t, `
folder: { type: opera.nodes.Directory, properties: { path: ~/code, owner: nobody } }
code: { type: opera.nodes.Checkout, properties: { path: ~/code, repository: ORIGIN, ref: v1 } }`)
	w.shell("chmod 755 . .. ~; cd origin; git checkout -q v1; echo v3 > version; git commit -qam v3; git tag v3")
	w.run("deploy", "service.yaml")
	w.wantDrift()

	w.shell("chown -R nobody ~/code")
	w.edit("service.yaml", "ref: v1", "ref: v3")
	w.run("update", "service.yaml")
	wantEqual(t, "version and owner", w.shell("cat ~/code/version; stat -c %U ~/code/version"), "v3\nnobody")
	w.run("undeploy")
	wantEqual(t, "left", listTree(t, w.home), nil)
}

func TestCheckoutHidesItsLogin(t *testing.T) {
	t.Run("password", func(t *testing.T) { checkOutWithLogin(t, "ada:open%40{{sesame", "ada:open@{{sesame") })
	t.Run("token", func(t *testing.T) { checkOutWithLogin(t, "open.sesame", "open.sesame:") })
}

func checkOutWithLogin(t *testing.T, inURL, sent string) {
	w := builtinService(t, `
code:
  type: opera.nodes.Checkout
  properties: { path: ~/code, repository: "http://`+inURL+`@ADDRESS/.git" }`)
	w.shell(`git init -q origin; cd origin; touch file; git add .
		git -c user.name=t -c user.email=t@example.org commit -qm first; git update-server-info
		git config --global credential.helper store`)
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		if shown, _ := exec.Command("pgrep", "-af", "open.*sesam[e]").Output(); len(shown) > 0 {
			t.Errorf("the password shows in %s", shown)
		}
		if user, password, _ := request.BasicAuth(); user+":"+password != sent {
			response.Header().Set("WWW-Authenticate", "Basic")
			response.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.FileServer(http.Dir(w.path("origin"))).ServeHTTP(response, request)
	}))
	defer server.Close()
	w.edit("service.yaml", "ADDRESS", server.Listener.Addr().String())

	w.run("deploy", "service.yaml")
	w.read("~/code/file")
	w.wantDrift()
	wantEqual(t, "files with the password", w.shell("grep -rl sesame ~ || true"), "")
}
