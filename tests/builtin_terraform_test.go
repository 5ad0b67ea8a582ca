package tests

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"opera/daemon/api"
	"opera/executor/sshtest"
)

// Each machine of the module writes to the file "world" as it is made and destroyed.
const machinesModule = `variable "dir" {}
variable "names" { type = list(string) }
variable "size" { default = "small" }
resource "terraform_data" "vm" {
  for_each = toset(var.names)
  input    = { dir = var.dir, name = each.key, size = var.size }
  provisioner "local-exec" { command = "echo +${each.key} >>${var.dir}/world" }
  provisioner "local-exec" {
    when    = destroy
    command = "echo -${each.key} >>${self.input.dir}/world"
  }
}
module "login" { source = "../modules/login" }
output "names" { value = [for vm in terraform_data.vm : vm.input.name] }
output "made" { value = [for vm in terraform_data.vm : vm.output.name] }
output "login" {
  value     = module.login.word
  sensitive = true
}
`

func terraformService(t *testing.T, more string) *workspace {
	t.Parallel()
	w := newWorkspace(t)
	w.writeTerraformService(more)
	return w
}

// writeTerraformService writes the node "infra", and more lines after it.
func (w *workspace) writeTerraformService(more string) {
	w.write("infra/main.tf", machinesModule)
	w.write("modules/login/main.tf", `output "word" { value = format("%s-%s", "planted", "hunter2") }`)
	w.write("world", "")
	w.write("service.yaml", fmt.Sprintf(`tosca_definitions_version: tosca_simple_yaml_1_3
imports: [opera]
topology_template:
  inputs:
    names: {type: list, default: [a]}
    size: {type: string, default: small}
  outputs:
    all: {value: {get_attribute: [infra, outputs]}}
  node_templates:
    infra:
      type: opera.nodes.Terraform
      properties:
        module: infra
        variables: {dir: %q, names: {get_input: names}, size: {get_input: size}}
%s`, w.dir, more))
}

// wantWorld checks what has been made and destroyed since the last call.
func (w *workspace) wantWorld(events string) {
	w.t.Helper()
	wantEqual(w.t, "made and destroyed", strings.Join(strings.Fields(w.read("world")), " "), events)
	w.write("world", "")
}

func TestTerraformLifecycle(t *testing.T) {
	w := terraformService(t, "")
	wantContains(t, w.run("plan", "service.yaml").stdout, "1 to create", `terraform_data.vm["a"] will be created`)
	shown := w.run("deploy", "service.yaml", "-v").text()
	w.wantWorld("+a")
	wantEqual[any](t, "the login", w.output("all").(map[string]any)["login"], "planted-hunter2")
	wantContains(t, w.run("plan").stdout, "nothing to run")
	w.wantDrift()

	shown += w.run("update", "--input", "names=[a, b]", "--input", "size=large").text()
	w.wantWorld("+b")
	w.edit("modules/login/main.tf", "hunter2", "hunter3")
	shown += w.run("update").text() + w.run("status", "infra").text() + w.run("logs", "infra").text()
	wantEqual[any](t, "the login", w.output("all").(map[string]any)["login"], "planted-hunter3")
	wantEqual(t, "secrets in\n"+shown, strings.Count(shown, "planted-"), 0)

	wantContains(t, w.exits(1, "update", "--input", "names=[b]").text(), `destroys terraform_data.vm["a"]`, "needs your consent", "--allow-delete=infra")
	w.run("plan", "--input", "names=[b]", "--out", "plan.json")
	w.wantWorld("")
	w.run("update", "--plan", "plan.json")
	w.wantWorld("-a")

	w.shell(`tofu -chdir=modules/login state rm -state=$(ls "$PWD"/.opera/state.d/nodes/*/terraform.tfstate) 'terraform_data.vm["b"]'`)
	w.wantDrift("infra")
	w.run("redeploy", "--mode", "heal")
	w.wantWorld("+b")

	w.edit("service.yaml", "size: {get", "sise: {get")
	wantContains(t, w.exits(1, "update").text(), `did you mean "size"`)
	check(t, os.RemoveAll(w.path("infra")))
	wantContains(t, w.run("plan", "--undeploy").stdout, `destroys terraform_data.vm["b"]`)
	w.run("undeploy")
	w.wantWorld("-b")
	wantEqual(t, "folders", len(w.nodeFolders()), 0)
}

func TestTerraformAsksOnceItsVariablesAreKnown(t *testing.T) {
	w := terraformService(t, `    first:
      type: opera.nodes.Terraform
      properties: {module: first, variables: {names: {get_input: names}}}
`)
	w.write("first/main.tf", "variable \"names\" {}\noutput \"names\" { value = var.names }\n")
	w.edit("service.yaml", "names: {get_input: names}, size", "names: {get_attribute: [first, outputs, names]}, size")
	wantContains(t, w.run("plan", "service.yaml").stdout, "not known until first has run")
	w.run("deploy", "service.yaml")
	wantContains(t, w.exits(1, "update", "--input", "names=[b]").text(), `destroys terraform_data.vm["a"]`, "--allow-delete=infra")
	w.wantWorld("+a")
	w.run("update", "--input", "names=[a, c]")
	w.wantWorld("+c")
	w.run("update", "--input", "names=[c]", "--allow-delete=infra")
	w.wantWorld("-a")

	w.write("service.yaml", w.read("service.yaml")+"  policies: [guard: {type: opera.policies.Protect, targets: [infra]}]\n")
	wantContains(t, w.exits(1, "update", "--input", "names=[]", "--allow-delete").text(), "Protect")
	w.wantWorld("")
}

func TestTerraformStateSurvivesAFailureAndAKill(t *testing.T) {
	w := terraformService(t, "")
	w.write("infra/last.tf", `resource "terraform_data" "last" {
  depends_on = [terraform_data.vm]
  provisioner "local-exec" { command = "cd ${var.dir}; touch begun; while [ -e hold ]; do sleep 0.05; done; [ ! -e fail ]" }
}`)
	w.write("hold", "")
	deploy := startInBackground(w, "deploy", "service.yaml")
	eventually(t, "the last resource is begun", func() bool { _, err := os.Stat(w.path("begun")); return err == nil })
	killOpera(deploy)
	w.shell("mv hold fail")
	wantContains(t, w.exits(1, "update", "--input", "names=[a, b]", "--allow-delete").text(), "local-exec provisioner error", "half made")
	w.shell("rm fail")
	wantContains(t, w.exits(1, "update").text(), "destroys terraform_data.last")
	w.run("update", "--allow-delete")
	w.wantWorld("+a +b")
}

func TestTerraformMakesNothingTwiceWhenItsStateMoves(t *testing.T) {
	w := terraformService(t, "")
	w.shell(`cd infra; tofu init; tofu apply -auto-approve -var dir="$OLDPWD" -var 'names=["a"]'`)
	wantContains(t, w.exits(1, "deploy", "service.yaml").text(), "adopt_state")
	w.edit("service.yaml", "module: infra", "module: infra\n        adopt_state: true")
	w.run("deploy", "service.yaml")
	w.wantWorld("+a")

	w.write("infra/backend.tf", "terraform {\n  backend \"local\" {}\n}\n")
	w.edit("service.yaml", "adopt_state: true", "backend_config: {path: "+w.path("shared.tfstate")+"}")
	wantContains(t, w.exits(1, "update").text(), "state push")
	w.shell("cp .opera/state.d/nodes/*/terraform.tfstate shared.tfstate; rm infra/terraform.tfstate")
	w.run("update", "--input", "names=[a, b]")
	wantContains(t, w.read("shared.tfstate"), `"b"`)

	// The new generation has the old one's state, which must then not be destroyed.
	w.write("service.yaml", w.read("service.yaml")+"  policies: [roll: {type: opera.policies.Rollout, targets: [infra], properties: {create_first: true}}]\n")
	w.run("update", "--replace", "infra")
	w.wantWorld("+b")
}

func TestTerraformGivesAHostItsAddressAndKey(t *testing.T) {
	server := sshtest.Start(t, "127.0.0.2")
	w := terraformService(t, fmt.Sprintf(`    vm:
      type: opera.nodes.Host
      properties: {public_address: {get_attribute: [infra, outputs, address]}, ssh_port: %d, ssh_user: %s, ssh_key_file: {get_attribute: [infra, outputs, key]}}
    note: {type: opera.nodes.File, properties: {path: %s/note, content: hello}, requirements: [host: vm]}
  policies: [guard: {type: opera.policies.Protect, targets: [note]}]
`, server.Port, server.User, server.Home))
	w.write("infra/ssh.tf", fmt.Sprintf("output \"address\" { value = \"127.0.0.2\" }\noutput \"key\" {\n  value = file(%q)\n  sensitive = true\n}\n", server.KeyFile))
	w.edit("service.yaml", "size: {get_input: size}", `size: "{{ 'sm' ~ 'all' }}"`)
	w.run("deploy", "service.yaml")
	wantEqual(t, "the note", w.shell("cat "+server.Home+"/note"), "hello")
	wantContains(t, w.shell("cat .opera/state.d/nodes/*/terraform.tfstate"), `"small"`)
	wantContains(t, w.exits(1, "update", "--input", "names=[]", "--allow-delete").text(), "Protect")
	wantContains(t, w.exits(1, "update", "--replace", "infra", "--target", "infra", "--allow-delete").text(), "Protect")
	w.wantWorld("+a")
}

func TestTerraformRollsBackOnlyWhatItsRunMade(t *testing.T) {
	w := terraformService(t, "")
	const broken = `resource "terraform_data" "broken" {
  depends_on = [terraform_data.vm]
  provisioner "local-exec" { command = "false" }
}`
	w.shell(`cd infra; tofu init; tofu apply -auto-approve -var dir="$OLDPWD" -var 'names=["a"]'`)
	w.edit("service.yaml", "module: infra", "module: infra\n        adopt_state: true")
	w.write("infra/broken.tf", broken)
	wantContains(t, w.exits(1, "deploy", "service.yaml", "--rollback").text(), "but for what it added to infra", "--allow-delete=infra")
	w.wantWorld("+a")
	w.write("infra/broken.tf", "")
	w.run("update", "--allow-delete")
	w.write("infra/broken.tf", broken)
	wantContains(t, w.exits(1, "update", "--rollback", "--input", "names=[a, b]").text(), "is back")
	w.wantWorld("+b -b")
}

func TestTerraformOnADaemon(t *testing.T) {
	w, daemon := terraformService(t, ""), startServer(t)
	w.setenv("OPERA_SERVER", daemon.url)
	w.setenv("OPERA_TOKEN", daemon.admin)
	w.write("site/service.yaml", w.read("service.yaml"))
	w.shell("mv infra modules site")
	w.run("deploy", "--name=shop", "site/service.yaml")
	wantContains(t, w.exits(1, "update", "--name=shop", "--input", "names=[]").text(), `destroys terraform_data.vm["a"]`, "will be destroyed")
	wantContains(t, daemon.as(daemon.newToken(api.Planner), 0, "plan", "--name=shop", "--input", "names=[]").stdout, "left out, since this plan runs no code")
	w.run("plan", "--name=shop", "--input", "names=[]", "--out", "plan.json")
	w.run("update", "--name=shop", "--plan", "plan.json")
	w.wantWorld("+a -a")
}

func (s *workerSite) applyAModule(t *testing.T) {
	w := s.workspace(t)
	w.writeTerraformService("")
	w.setenv("OPERA_TEMPORAL", s.server.Address)
	w.run("deploy", "service.yaml")
	wantContains(t, w.run("plan", "--input", "names=[]").stdout, `destroys terraform_data.vm["a"]`)
	w.run("undeploy")
	w.wantWorld("+a -a")
}

func TestTerraformSaysHowToInstallIt(t *testing.T) {
	w := terraformService(t, "")
	w.setenv("PATH", t.TempDir())
	wantContains(t, w.exits(1, "deploy", "service.yaml").text(), "neither tofu nor terraform", "brew install opentofu")
}

// The output "names" is known from the module's plan, and "made" only after its apply.
func TestTerraformGivesInstancesTheirKeys(t *testing.T) {
	for _, output := range []string{"names", "made"} {
		t.Run(output, func(t *testing.T) {
			w := terraformService(t, `    vm: {type: opera.nodes.Host, properties: {public_address: localhost}}
    app: {type: App, requirements: [host: vm]}
    front: {type: tosca.nodes.Root, requirements: [dependency: app]}
  policies:
    - each: {type: opera.policies.Keys, targets: [vm, app], properties: {keys: {get_attribute: [infra, outputs, `+output+`]}}}
node_types:
  App:
    derived_from: opera.nodes.Root
    interfaces:
      Standard:
        inputs: {key: {value: {get_attribute: [SELF, instance_key]}}, dir: {value: {get_property: [infra, variables, dir]}}}
        operations: {create: up.sh, delete: down.sh}
`)
			w.write("up.sh", `echo "+app-$key" >>"$dir/world"`)
			w.write("down.sh", `echo "-app-$key" >>"$dir/world"`)
			w.run("validate", "service.yaml")
			wantContains(t, w.run("plan", "service.yaml").stdout, map[string]string{"names": `app[`, "made": "once infra has run"}[output])
			w.run("deploy", "service.yaml")
			w.wantWorld("+a +app-a")
			wantContains(t, w.run("plan").stdout, "nothing to run")
			w.run("update", "--input", "names=[a, b]")
			w.wantWorld("+b +app-b")
			w.exits(1, "update", "--input", "names=[b]", "--allow-delete=infra")
			w.run("update", "--input", "names=[b]", "--allow-delete")
			w.wantWorld("-app-a -a")
			w.run("rollback")
			w.wantWorld("+a +app-a")
			w.run("update", "--input", "names=[a]", "--allow-delete")
			w.wantWorld("-app-b -b")
			w.exits(1, "update", "--replace", "infra")
			w.run("update", "--replace", "infra", "--allow-delete", "--input", "names=[c]")
			w.run("undeploy")
			w.wantWorld("-app-a -a +c +app-c -app-c -c")
		})
	}
}

func TestTerraformTakesOnlyAFolderOfTheService(t *testing.T) {
	w := terraformService(t, "")
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the module was fetched") }))
	defer elsewhere.Close()
	service := w.read("service.yaml")
	for module, want := range map[string]string{elsewhere.URL + "/infra": "no folder of the service", "../infra": "outside", "world": "no folder with a .tf file"} {
		w.write("service.yaml", strings.Replace(service, "module: infra", "module: "+module, 1))
		wantContains(t, w.exits(1, "validate", "service.yaml").text(), want, "1 error")
	}
}

func TestTerraformShowsNoSecretFromBeforeARotation(t *testing.T) {
	w := terraformService(t, "")
	w.edit("service.yaml", "default: small", "metadata: {sensitive: true}")
	w.write("infra/main.tf", `variable "dir" {}
variable "names" {}
variable "size" {}
resource "terraform_data" "vm" { input = { line = "a ${var.size}", text = "a\n${var.size}\n" } }
resource "terraform_data" "gate" {
  triggers_replace = var.size
  provisioner "local-exec" { command = "test ! -e ${var.dir}/closed" }
}
resource "terraform_data" "late" { input = [var.size, terraform_data.gate.id] }
`)
	w.write("inputs.yaml", "size: !command cat ~/word\n")
	w.rotate("1")
	w.run("deploy", "service.yaml", "-i", "inputs.yaml")
	w.rotate("2")
	w.write("closed", "")
	shown := w.exits(1, "update", "--allow-delete", "-v").text()
	check(t, os.Remove(w.path("closed")))
	shown += w.run("update", "--allow-delete", "-v").text()
	w.rotate("3")
	shown += w.run("undeploy", "-v").text()
	wantContains(t, shown, `~ line = (sensitive) -> "a (sensitive)"`)
	wantEqual(t, "secrets in\n"+shown, strings.Count(shown, "planted-"), 0)
}

func TestNodesComeBackOnAMachineThatTerraformReplaces(t *testing.T) {
	server := sshtest.Start(t, "127.0.0.2", "127.0.0.3")
	w := terraformService(t, fmt.Sprintf(`    vm:
      type: opera.nodes.Host
      properties: {public_address: {get_attribute: [SELF, instance_key]}, ssh_port: %d, ssh_user: %s, ssh_key_file: %s}
    app: {type: App, requirements: [host: vm]}
  policies:
    - each: {type: opera.policies.Keys, targets: [vm, app], properties: {keys: {get_attribute: [infra, outputs, names]}}}
node_types:
  App:
    derived_from: tosca.nodes.SoftwareComponent
    interfaces:
      Standard:
        inputs: {key: {value: {get_attribute: [SELF, instance_key]}}, dir: {value: {get_property: [infra, variables, dir]}}}
        operations: {create: create.sh, start: start.sh}
`, server.Port, server.User, server.KeyFile))
	w.write("create.sh", `echo "create-$key" >>"$dir/world"`)
	w.write("start.sh", `echo "start-$key" >>"$dir/world"`)
	w.edit("service.yaml", "default: [a]", "default: [127.0.0.2, 127.0.0.3]")
	w.edit("infra/main.tf", "  input ", "  triggers_replace = endswith(each.key, \"3\") ? var.size : \"\"\n  input ")
	w.run("deploy", "service.yaml")
	w.write("world", "")
	wantContains(t, w.exits(1, "update", "--input", "size=large").text(), "may make 127.0.0.3 anew", "app[127.0.0.3]")
	w.wantWorld("")
	server.ChangeHostKey()
	w.run("update", "--input", "size=large", "--allow-delete=infra", "--target", "infra")
	w.wantWorld("-127.0.0.3 +127.0.0.3")
	w.run("update")
	w.wantWorld("create-127.0.0.3 start-127.0.0.3")
	w.run("update", "--input", "size=huge", "--allow-delete=infra")
	w.wantWorld("-127.0.0.3 +127.0.0.3 create-127.0.0.3 start-127.0.0.3")

	w.write("infra/last.tf", `resource "terraform_data" "last" {
  depends_on = [terraform_data.vm]
  provisioner "local-exec" { command = "cd ${var.dir}; touch begun; while [ -e hold ]; do sleep 0.05; done" }
}`)
	w.write("hold", "")
	update := startInBackground(w, "update", "--input", "size=vast", "--allow-delete=infra")
	eventually(t, "the machine is replaced", func() bool { _, err := os.Stat(w.path("begun")); return err == nil })
	killOpera(update)
	w.shell("rm hold")
	w.run("update", "--input", "size=vast", "--allow-delete=infra")
	w.wantWorld("-127.0.0.3 +127.0.0.3 start-127.0.0.3")
}
