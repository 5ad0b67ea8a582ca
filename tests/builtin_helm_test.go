package tests

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// A cluster is a Kubernetes API server on loopback, with no nodes.
type cluster struct {
	t   *testing.T
	url string
}

const clusterToken = "planted-cluster-token"

func startCluster(t *testing.T) (c *cluster, kubeconfig string) {
	w := newWorkspace(t)
	store, peers, port := "http://127.0.0.1:"+freePort(t, "127.0.0.1"), "http://127.0.0.1:"+freePort(t, "127.0.0.1"), freePort(t, "127.0.0.1")
	w.write("tokens.csv", clusterToken+",admin,1,system:masters\n")
	w.shell("ssh-keygen -q -t rsa -m PEM -N '' -f accounts.key")
	for _, command := range []string{
		fmt.Sprintf("etcd --data-dir etcd --unsafe-no-fsync --listen-client-urls %s --advertise-client-urls %[1]s --listen-peer-urls %s --initial-advertise-peer-urls %[2]s --initial-cluster default=%[2]s", store, peers),
		fmt.Sprintf("kube-apiserver --etcd-servers %s --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --endpoint-reconciler-type none --secure-port %s --cert-dir certs "+
			"--token-auth-file tokens.csv --service-cluster-ip-range 10.0.0.0/24 --service-account-issuer test --service-account-key-file accounts.key --service-account-signing-key-file accounts.key", store, port),
	} {
		words := strings.Fields(command)
		server := exec.Command(words[0], words[1:]...)
		server.Dir = w.dir
		check(t, server.Start())
		t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	}
	c = &cluster{t, "https://127.0.0.1:" + port}
	eventually(t, "the cluster is ready", func() bool { return c.ask("GET", "/readyz", "") == "ok" })
	return c, fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c", "user": "c"}}],
"clusters": [{"name": "c", "cluster": {"server": %q, "insecure-skip-tls-verify": true}}], "users": [{"name": "c", "user": {"token": %q}}]}`, c.url, clusterToken)
}

// ask returns the server's answer, or "" if there is none.
func (c *cluster) ask(method, path, patch string) string {
	request, err := http.NewRequest(method, c.url+path, strings.NewReader(patch))
	check(c.t, err)
	request.Header.Set("Authorization", "Bearer "+clusterToken)
	request.Header.Set("Content-Type", "application/merge-patch+json")
	response, err := (&http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}).RoundTrip(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func helmService(t *testing.T) *workspace {
	w := newWorkspace(t)
	w.write("service.yaml", `tosca_definitions_version: tosca_simple_yaml_1_3
imports: [opera]
topology_template:
  inputs:
    greeting: {type: string, default: "{{ hello }}"}
    wait: {type: boolean, default: false}
  node_templates:
    shop:
      type: opera.nodes.Helm
      properties: {name: shop, chart: charts/shop, namespace: store, kubeconfig: ~/cluster, wait: {get_input: wait}, values: {greeting: {get_input: greeting}, password: planted-hunter2}}
  outputs: {revision: {value: {get_attribute: [shop, revision]}}}
`)
	w.edit("service.yaml", `"{{ hello }}"`, `!unsafe "{{ hello }}"`)
	w.write("charts/shop/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n")
	w.write("charts/shop/templates/all.yaml", `apiVersion: v1
kind: ConfigMap
metadata: {name: page}
data: {greeting: {{ .Values.greeting | quote }}, chart: first}
---
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {password: {{ .Values.password }}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, annotations: {}}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      hostNetwork: false
      containers: [{name: web, image: web, resources: {limits: {cpu: 0.5, memory: 1024Mi}}}]
`)
	return w
}

func TestHelmSaysHowToInstallIt(t *testing.T) {
	if _, err := exec.LookPath("helm"); err == nil {
		t.Skip("helm is installed")
	}
	t.Parallel()
	w := helmService(t)
	wantContains(t, w.exits(1, "deploy", "service.yaml").text(), "helm is not on the PATH", "brew install helm")
	w.run("undeploy")
}

func TestHelmOnACluster(t *testing.T) {
	if os.Getenv("OPERA_TEST_FULL") == "" {
		t.Skip("make test-full runs this")
	}
	const page = "/api/v1/namespaces/store/configmaps/page"
	c, kubeconfig := startCluster(t)
	w := helmService(t)
	w.write("~/cluster", kubeconfig)
	w.setenv("KUBECONFIG", w.path("~/cluster"))
	w.run("deploy", "service.yaml")
	wantContains(t, c.ask("GET", page, ""), `"greeting":"{{ hello }}"`)
	wantContains(t, w.run("plan").text(), "nothing to run")
	w.wantDrift()

	w.edit("charts/shop/templates/all.yaml", "first", "second")
	wantContains(t, w.run("plan", "--diff").text(), "all.yaml has changed", "another chart")
	w.run("update", "--input", "greeting=Welcome")
	wantContains(t, c.ask("GET", page, ""), `"greeting":"Welcome"`, `"chart":"second"`)
	wantEqual[any](t, "revision", w.output("revision"), 2.0)
	w.run("rollback")
	wantContains(t, c.ask("GET", page, ""), `hello`, `"chart":"first"`)

	for _, meddle := range []func(){
		func() { c.ask("PATCH", page, `{"data": {"chart": "edited"}}`) },
		func() { c.ask("DELETE", page, "") },
		func() {
			w.shell("helm upgrade shop charts/shop -n store --reuse-values --set greeting=other --force-conflicts")
		},
		func() { w.shell("helm uninstall shop -n store") },
	} {
		meddle()
		w.wantDrift("shop")
		w.run("redeploy", "--mode", "heal")
		wantContains(t, c.ask("GET", page, ""), `hello`)
		w.wantDrift()
	}

	// The Deployment never gets ready here, so helm waits until it is killed.
	update := startInBackground(w, "update", "--input", "wait=true", "--input", "greeting=Killed")
	eventually(t, "helm waits", func() bool { return strings.Contains(c.ask("GET", page, ""), "Killed") })
	update.signal(syscall.SIGKILL)
	update.exits(-1)
	w.run("update", "--input", "wait=false", "--input", "greeting=Back")
	wantContains(t, c.ask("GET", page, ""), "Back")

	// A chart in a repository, which would take the place of another node's release.
	other := helmService(t)
	repository := httptest.NewServer(http.FileServer(http.Dir(other.path("repository"))))
	defer repository.Close()
	other.shell("helm package charts/shop -d repository; helm repo index repository")
	other.edit("service.yaml", "chart: charts/shop", "chart: shop, version: 1.0.0, repository: "+repository.URL)
	other.edit("service.yaml", "kubeconfig: ~/cluster", fmt.Sprintf("credentials: %q", kubeconfig))
	wantContains(t, other.exits(1, "deploy", "service.yaml").text(), "did not install")
	other.edit("service.yaml", "namespace: store", "namespace: other")
	other.run("update", "--allow-delete")
	wantContains(t, c.ask("GET", strings.Replace(page, "store", "other", 1), ""), "hello")
	other.wantDrift()
	other.run("undeploy")
	wantContains(t, c.ask("GET", page, ""), "Back")

	wantEqual(t, "logs with a secret", w.shell("grep -rl planted- .opera/state.d/logs .opera/state.d/events || true"), "")
	w.run("undeploy")
	wantContains(t, c.ask("GET", page, ""), "NotFound")
}
