package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"opera/executor/sshtest"
)

var roles = []string{"base", "app", "web"}

const (
	repositoryHeader = header + "imports: [ opera ]\ntopology_template:\n  node_templates:\n"
	roleNodes        = repositoryHeader + `    fleet: { type: opera.nodes.Hosts, properties: { pattern: fleet } }
    base: { type: opera.nodes.Role, properties: { role: base }, requirements: [ host: fleet ] }
    app: { type: opera.nodes.Role, properties: { role: app }, requirements: [ host: fleet, dependency: base ] }
    web: { type: opera.nodes.Role, properties: { role: web }, requirements: [ host: fleet, dependency: app ] }
`
	playbookNode = repositoryHeader + "    site: { type: opera.nodes.Playbook, properties: { playbook: site.yaml } }\n"
)

// fleetRows apply the same three roles to hosts behind a real sshd. Their peer is one ansible-playbook.
func fleetRows() (all []row) {
	for _, hosts := range []int{1, 20, 100} {
		shared := fmt.Sprint(hosts)
		all = append(all,
			row{
				name: "roles-" + shared, title: "three roles on " + count(hosts) + ", a node for each role and host",
				target: "2x", cached: true, fleet: shared, work: applyRoles(hosts, roleNodes),
			},
			row{
				name: "playbook-" + shared, title: "the same as one `Playbook` node",
				target: "2x", cached: true, fleet: shared, work: applyRoles(hosts, playbookNode),
			})
	}
	return append(all, row{
		name: "unchanged", title: "an update in which nothing changed, 100 hosts with roles",
		target: "under 1 s", alone: true, work: unchangedUpdate,
	})
}

func count(hosts int) string {
	if hosts == 1 {
		return "1 host"
	}
	return fmt.Sprintf("%d hosts", hosts)
}

// ansiblePeer is Ansible at its fastest: pipelined, and under Mitogen if there is one.
func ansiblePeer() trial {
	peer := trial{name: "Ansible", program: "ansible-playbook", env: []string{"ANSIBLE_PIPELINING=true"}}
	if *mitogenPath != "" {
		peer.name = "Mitogen"
		peer.env = append(peer.env, "ANSIBLE_STRATEGY=mitogen_linear",
			"ANSIBLE_STRATEGY_PLUGINS="+filepath.Join(*mitogenPath, "ansible_mitogen", "plugins", "strategy"))
	}
	return peer
}

// repository writes an Ansible repository into the trial's folder, and starts its hosts.
// The roles write below live.
func repository(t *trial, hosts int, service string) (live string, stop func()) {
	const addressesOfOneSSHD = 16
	live = t.TempDir()
	var addresses []string
	for i := range hosts {
		addresses = append(addresses, fmt.Sprintf("127.0.0.%d", i+2))
	}
	var servers []*sshtest.Server
	inventory := fmt.Sprintf("[fleet:vars]\nfolder=%s\n[fleet]\n", live)
	for some := range slices.Chunk(addresses, addressesOfOneSSHD) {
		server := sshtest.Start(t, some...)
		servers = append(servers, server)
		for _, address := range some {
			inventory += fmt.Sprintf("host%s ansible_host=%s ansible_port=%d ansible_user=%s ansible_ssh_private_key_file=%s\n",
				strings.TrimPrefix(address, "127.0.0."), address, server.Port, server.User, server.KeyFile)
		}
	}
	site := ""
	for _, role := range roles {
		t.copy(filepath.Join("testdata", "role"), filepath.Join(t.dir, "roles", role))
		site += fmt.Sprintf("- hosts: fleet\n  roles: [ %s ]\n", role)
	}
	t.write("hosts", inventory)
	t.write("site.yaml", site)
	t.write("service.yaml", service)
	t.write("ansible.cfg", "[defaults]\ninventory = hosts\nforks = 10\n")
	return live, func() {
		for _, server := range servers {
			server.Stop()
		}
	}
}

func applyRoles(hosts int, service string) func(*trial) {
	return func(t *trial) {
		live, stop := repository(t, hosts, service)
		defer stop()
		if t.program == *operaPath {
			t.timed("deploy", "service.yaml")
		} else {
			// Like opera, it learns each host's key on first use.
			t.env = append(t.env, "ANSIBLE_HOST_KEY_CHECKING=false",
				"ANSIBLE_SSH_ARGS=-C -o ControlMaster=auto -o ControlPersist=60s -o UserKnownHostsFile="+filepath.Join(t.dir, "known_hosts"))
			t.timed("site.yaml")
		}
		expectRoles(t, live, hosts)
	}
}

// expectRoles looks at what each role's handler has left, which comes of its facts and its template.
func expectRoles(t *trial, live string, hosts int) {
	loaded, _ := filepath.Glob(filepath.Join(live, "*", "*", "log", "loaded"))
	if len(loaded) != hosts*len(roles) {
		t.Fatalf("%s ran %d handlers on %d hosts", t.name, len(loaded), hosts)
	}
	for _, file := range loaded {
		host, role := filepath.Split(filepath.Dir(filepath.Dir(file)))
		want := fmt.Sprintf("role = %s\nhost = %s\n", role, filepath.Base(host))
		if text, _ := os.ReadFile(file); !strings.HasPrefix(string(text), want) {
			t.Fatalf("%s wrote %q to %s", t.name, text, file)
		}
	}
}

// unchangedUpdate runs with the hosts gone, and so fails if it reaches for one.
func unchangedUpdate(t *trial) {
	live, stop := repository(t, 100, roleNodes)
	t.run("deploy", "service.yaml")
	stop()
	expectRoles(t, live, 100)
	t.timed("update")
}
