package tests

import (
	"strings"
	"testing"
)

const vaultService = `
tosca_definitions_version: tosca_simple_yaml_1_3
imports: [ opera ]
node_types:
  Thing:
    derived_from: tosca.nodes.Root
    attributes: { link: { type: string } }
    interfaces:
      Standard:
        inputs: { word: { type: string, value: { get_input: word } } }
        operations: { configure: play.yml, delete: play.yml }
topology_template:
  inputs:
    word: { type: string }
    vault_password_dev: { type: string, required: false }
  node_templates: { thing: { type: Thing } }
  outputs: { link: { value: { get_attribute: [ thing, link ] } } }
`

// TestVaults follows two vault ids, one from a client script, through a new password and the loss of the source.
func TestVaults(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.setenv("XDG_CONFIG_HOME", w.path("~/.config"))
	w.write("app/service.yaml", vaultService)
	w.write("app/play.yml", `
- hosts: all
  gather_facts: false
  vars_files: [ vars/live.yml ]
  tasks:
    - debug: { msg: "{{ word }} {{ name }}" }
    - copy: { content: "{{ word }} {{ name }}", dest: `+w.path("played")+` }
    - set_stats: { data: { link: "https://{{ name }}/" } }`)
	w.write("app/ansible.cfg", "[defaults]\r\nvault_identity_list = dev@files/dev, live@keys-client.sh ; two ids\r\n")
	w.write("app/files/dev", "dev-hush\n")
	w.write("app/keys-client.sh", "#!/bin/sh\n[ \"$2\" = live ] && echo live-hush")
	w.write("app/vars/live.yml", "name: hush-one")
	w.shell(`cd app; chmod +x *.sh; ansible-vault encrypt --encrypt-vault-id live vars/live.yml
		ansible-vault encrypt_string --encrypt-vault-id dev -n word hush-word > ../inputs.yaml`)
	wantHidden := func(text string) {
		t.Helper()
		if strings.Contains(text, "hush") {
			t.Errorf("a secret shows in:\n%s", text)
		}
	}

	wantHidden(w.run("deploy", "app", "--inputs", "inputs.yaml", "--verbose").text())
	wantEqual(t, "what the playbook got", w.read("played"), "hush-word hush-one")
	wantEqual(t, "the output", w.output("link"), any("https://hush-one/"))
	wantHidden(w.run("status", "thing", "--format", "json").text() + w.run("info").text() + w.run("logs", "thing").text())
	w.run("package", "app", "-o", "app.zip")
	w.run("unpackage", "app.zip", "-d", "unpacked")
	wantHidden(w.shell("grep -rlE -- '-hush|hush-word' .opera unpacked ~ | sed 's/^/hush: /'"))

	w.write("app/vars/live.yml", "name: hush-two")
	w.shell(`cd app; rm keys-client.sh; echo new-hush > files/dev; printf '[defaults]\nvault_password_file = files/dev' > ansible.cfg
		ansible-vault encrypt vars/live.yml`)
	diff := w.run("plan", "--diff").text()
	wantContains(t, diff, "-(sensitive) (sensitive)")
	wantHidden(diff + w.run("update", "--verbose").text())
	wantEqual(t, "what the playbook got under a new password", w.read("played"), "hush-word hush-two")

	w.shell("rm -r app")
	w.run("rollback")
	wantEqual(t, "what the playbook got in a rollback", w.read("played"), "hush-word hush-one")

	// Another user, or another machine, has no key to what the state keeps.
	w.shell("rm -r ~/.config played; echo live-hush > live")
	wantContains(t, w.exits(1, "undeploy").text(), "files/dev is not there", "ANSIBLE_VAULT_PASSWORD_FILE")
	w.setenv("DEV", "dev-hush")
	w.setenv("ANSIBLE_VAULT_PASSWORD_FILE", "live")
	w.write("inputs.yaml", "vault_password_dev: !env DEV")
	w.run("update", "--inputs", "inputs.yaml")
	w.shell("rm -r ~/.config")
	w.run("undeploy")
	wantEqual(t, "what the teardown got", w.read("played"), "hush-word hush-one")
}
