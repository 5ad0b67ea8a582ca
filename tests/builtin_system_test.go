package tests

import (
	"os"
	"path/filepath"
	"testing"
)

// privateApt gives apt and dpkg a root of their own. "deb SOURCE NAME VERSION [FIELD]" adds
// a package with a file of its name. Only the source "base" is known at first.
const privateApt = `
mkdir -p root/etc/apt/apt.conf.d root/etc/apt/preferences.d root/var/lib/apt/lists/partial \
	root/var/cache/apt/archives/partial root/var/lib/dpkg/updates root/var/log/apt
touch root/var/lib/dpkg/status
deb() {
	mkdir -p $1 $2/DEBIAN
	echo $3 > $2/$2
	printf 'Package: %s\nVersion: %s\nArchitecture: all\nMaintainer: test\nDescription: test\n%s\n' $2 $3 "${4:-Section: test}" > $2/DEBIAN/control
	dpkg-deb --build $2 $1/$2$3.deb
	{ cat $2/DEBIAN/control; echo "Filename: ./$2$3.deb"; echo "Size: $(wc -c < $1/$2$3.deb)"
	  echo "SHA256: $(sha256sum < $1/$2$3.deb | cut -c1-64)"; echo; } >> $1/Packages
}
echo "deb [trusted=yes] file:$PWD/base ./" > root/etc/apt/sources.list
cat > "$APT_CONFIG" <<END
Dir "$PWD/root";
Dir::State::status "$PWD/root/var/lib/dpkg/status";
DPkg::Options { "--root=$PWD/root"; "--force-not-root"; "--log=/dev/null"; };
END
`

// usePrivateApt runs a script after privateApt, and returns a way to list what is installed.
func (w *workspace) usePrivateApt(script string) (installed func() string) {
	w.setenv("APT_CONFIG", w.path("apt.conf"))
	// Without this library, Ansible would try to install it.
	w.shell("/usr/bin/python3 -c 'import apt' || { echo install python3-apt; exit 1; }")
	w.shell(privateApt + script)
	return func() string { return w.shell("cd root; grep -s . * | xargs") }
}

func TestPackageRemovesOnlyWhatItInstalled(t *testing.T) {
	w := builtinService(t, `
fresh: { type: opera.nodes.Package, properties: { name: fresh=1 } }
present: { type: opera.nodes.Package, properties: { name: present } }
upgraded: { type: opera.nodes.Package, properties: { name: upgraded=2 } }
needed: { type: opera.nodes.Package, properties: { name: needed } }`)
	installed := w.usePrivateApt(`for name in fresh present upgraded needed; do deb base $name 1; done
		deb base upgraded 2; deb base later 1 'Depends: needed'
		apt-get update; apt-get install --yes present upgraded=1`)

	w.run("deploy", "service.yaml")
	wantEqual(t, "installed", installed(), "fresh:1 needed:1 present:1 upgraded:2")
	w.run("update", "--rerun", "fresh", "service.yaml")
	w.shell("apt-get remove --yes fresh")
	w.wantDrift("fresh")
	w.shell("apt-get install --yes fresh later")
	w.run("undeploy")
	wantEqual(t, "left", installed(), "later:1 needed:1 present:1 upgraded:2")
}

func TestPackageFromANewSourcePushesNoneOut(t *testing.T) {
	w := builtinService(t, `
engine: { type: opera.nodes.Package, properties: { name: engine } }
rival: { type: opera.nodes.Package, properties: { name: rival }, requirements: [ dependency: engine ] }`)
	installed := w.usePrivateApt(`deb base engine 1; deb vendor engine 2; deb base present 1; deb base rival 1 'Conflicts: present'
		apt-get update; apt-get install --yes present
		echo "deb [trusted=yes] file:$PWD/vendor ./" >> root/etc/apt/sources.list`)
	wantContains(t, w.exits(1, "deploy", "service.yaml").text(), "need to be removed")
	wantEqual(t, "installed", installed(), "engine:2 present:1")
}

// useFakes puts stand-ins for systemctl, loginctl and docker on PATH. They keep what is
// running as files in the folder "system".
func (w *workspace) useFakes() {
	fakes, err := filepath.Abs("testdata/fakes")
	check(w.t, err)
	w.setenv("PATH", fakes+string(os.PathListSeparator)+os.Getenv("PATH"))
	w.setenv("FAKE_SYSTEM", w.path("system"))
	check(w.t, os.Mkdir(w.path("system"), 0o755))
}

func TestService(t *testing.T) {
	w := builtinService(t, `
own:
  type: opera.nodes.Service
  properties: { name: shop, command: "/bin/sleep\n100 '\\n'", environment: { MODE: two words, "ON": true } }
found:
  type: opera.nodes.Service
  properties: { name: other, directory: ~/work }`)
	w.useFakes()
	const units = "~/.config/systemd/user/"
	w.write(units+"other.service", "")
	w.write("system/other.service.active", "")

	w.run("deploy", "service.yaml")
	wantContains(t, w.read(units+"shop.service"), "\nExecStart=/bin/sleep 100 '\\n'\n", "\nEnvironmentFile=%h/.config/systemd/user/shop.service.env\n")
	wantContains(t, w.read(units+"shop.service.env"), "\nMODE='two words'\nON=true\n")
	wantContains(t, w.read(units+"other.service.d/opera.conf"), "/other.service.d/opera.env\nWorkingDirectory=%h/work\n")
	w.run("run", "own", "Health.check")
	w.read("system.linger")
	all := []string{"other.service.active", "other.service.enabled", "shop.service.active", "shop.service.enabled"}
	wantEqual(t, "system", listTree(t, w.path("system")), all)

	check(t, os.Remove(w.path("system/shop.service.active")))
	wantContains(t, w.exits(1, "run", "own", "Health.check").text(), "It is not running")
	w.wantDrift("own")
	w.run("redeploy", "--mode", "heal")
	wantEqual(t, "system", listTree(t, w.path("system")), all)

	w.run("undeploy")
	wantEqual(t, "system", listTree(t, w.path("system")), []string{"other.service.active"})
	wantEqual(t, "units", listTree(t, w.path(units)), []string{"other.service"})
}

func TestServiceOfAnotherUser(t *testing.T) {
	w := builtinService(t, `
homeless: { type: opera.nodes.Service, properties: { name: a, command: /bin/true, user: nobody } }
inside: { type: opera.nodes.Service, properties: { name: b, command: /bin/true, user: daemon, directory: ~/work } }
checked:
  type: opera.nodes.Service
  properties: { name: checked, command: /bin/true, user: daemon, directory: ~/, health: "test . -ef ~daemon" }`)
	w.useFakes()
	w.run("deploy", "service.yaml")
	wantEqual(t, "folders", w.shell("sed -n s/^WorkingDirectory=//p ~/.config/systemd/user/?.service"), "-~\n"+w.shell("echo ~daemon/work"))
}

func TestServiceLeavesAUnitThatCameLater(t *testing.T) {
	w := builtinService(t, `
late: { type: opera.nodes.Service, properties: { name: late } }`)
	w.useFakes()
	wantContains(t, w.exits(1, "deploy", "service.yaml").text(), "does not exist")
	w.write("~/.config/systemd/user/late.service", "")
	w.write("system/late.service.active", "")
	w.run("deploy", "--resume", "service.yaml")
	w.run("undeploy")
	wantEqual(t, "system", listTree(t, w.path("system")), []string{"late.service.active"})
}

func TestContainer(t *testing.T) {
	w := builtinService(t, `
web:
  type: opera.nodes.Container
  properties: { name: web, image: "nginx:1", ports: [ "8080:80" ], arguments: [ a b ], environment: { MODE: live, "ON": true } }`)
	w.useFakes()

	w.write("system/web", "someone else's")
	wantContains(t, w.exits(1, "deploy", "service.yaml").text(), "already in use")
	w.run("undeploy")
	check(t, os.Remove(w.path("system/web")))

	w.run("deploy", "service.yaml")
	wantContains(t, w.read("system/web"), "--publish\n8080:80\n--\nnginx:1\na b\n", "\nMODE=live\nON=true\n", "\nrunning\n")
	w.wantDrift()
	w.edit("service.yaml", "nginx:1", "nginx:2")
	w.run("update", "service.yaml")
	wantContains(t, w.read("system/web"), "\nnginx:2\n", "\nrunning\n")
	w.run("run", "web", "Health.check")
	w.shell("docker stop web")
	wantContains(t, w.exits(1, "run", "web", "Health.check").text(), "It is not running")
	w.wantDrift("web")
	w.run("undeploy")
	wantEqual(t, "containers", listTree(t, w.path("system")), nil)
}
