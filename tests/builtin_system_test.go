package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// privateApt gives apt and dpkg a root of their own, with the packages
// "fresh" to install and "present" installed.
const privateApt = `
mkdir -p repo root/etc/apt/apt.conf.d root/etc/apt/preferences.d root/var/lib/apt/lists/partial \
	root/var/cache/apt/archives/partial root/var/lib/dpkg/updates root/var/log/apt
touch root/var/lib/dpkg/status
for name in fresh present; do
	mkdir -p $name/DEBIAN
	touch $name/$name
	printf 'Package: %s\nVersion: 1\nArchitecture: all\nMaintainer: test\nDescription: test\n' $name > $name/DEBIAN/control
	dpkg-deb --build $name repo/$name.deb
	{ cat $name/DEBIAN/control; echo "Filename: ./$name.deb"; echo "Size: $(wc -c < repo/$name.deb)"
	  echo "SHA256: $(sha256sum < repo/$name.deb | cut -c1-64)"; echo; } >> repo/Packages
done
echo "deb [trusted=yes] file:$PWD/repo ./" > root/etc/apt/sources.list
cat > "$APT_CONFIG" <<END
Dir "$PWD/root";
Dir::State::status "$PWD/root/var/lib/dpkg/status";
DPkg::Options { "--root=$PWD/root"; "--force-not-root"; "--log=/dev/null"; };
END
apt-get update
apt-get install --yes present`

func TestPackage(t *testing.T) {
	w := builtinService(t, `
fresh:
  type: opera.nodes.Package
  properties: { name: fresh }
present:
  type: opera.nodes.Package
  properties: { name: present }
  requirements: [ dependency: fresh ]`)
	w.setenv("APT_CONFIG", w.path("apt.conf"))
	// Without this library, Ansible would try to install it.
	w.shell("/usr/bin/python3 -c 'import apt' || { echo install python3-apt; exit 1; }")
	w.shell(privateApt)
	installed := func() []string { return strings.Fields(w.shell("ls root")) }

	w.run("deploy", "service.yaml")
	wantEqual(t, "installed", installed(), []string{"etc", "fresh", "present", "var"})
	w.run("update", "--rerun", "fresh", "service.yaml")
	w.shell("apt-get remove --yes fresh")
	w.wantDrift("fresh")
	w.shell("apt-get install --yes fresh")
	w.run("undeploy")
	wantEqual(t, "left", installed(), []string{"etc", "present", "var"})
}

// useFakes puts stand-ins for systemctl and docker on PATH. They keep what is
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
  properties: { name: shop, command: /bin/sleep 100, environment: { MODE: two words } }
found:
  type: opera.nodes.Service
  properties: { name: other }`)
	w.useFakes()
	const units = "~/.config/systemd/user/"
	w.write(units+"other.service", "")
	w.write("system/other.service.active", "")

	w.run("deploy", "service.yaml")
	wantContains(t, w.read(units+"shop.service"), "\nExecStart=/bin/sleep 100\n", "\nEnvironmentFile=%h/.config/systemd/user/shop.service.env\n")
	wantContains(t, w.read(units+"shop.service.env"), "\nMODE='two words'\n")
	all := []string{"other.service.active", "other.service.enabled", "shop.service.active", "shop.service.enabled"}
	wantEqual(t, "system", listTree(t, w.path("system")), all)

	check(t, os.Remove(w.path("system/shop.service.active")))
	w.wantDrift("own")
	w.run("redeploy", "--mode", "heal")
	wantEqual(t, "system", listTree(t, w.path("system")), all)

	w.run("undeploy")
	wantEqual(t, "system", listTree(t, w.path("system")), []string{"other.service.active"})
	wantEqual(t, "units", listTree(t, w.path(units)), []string{"other.service"})
}

func TestContainer(t *testing.T) {
	w := builtinService(t, `
web:
  type: opera.nodes.Container
  properties: { name: web, image: "nginx:1", ports: [ "8080:80" ], arguments: [ a b ], environment: { MODE: live } }`)
	w.useFakes()

	w.write("system/web", "someone else's")
	wantContains(t, w.exits(1, "deploy", "service.yaml").text(), "already in use")
	w.run("undeploy")
	check(t, os.Remove(w.path("system/web")))

	w.run("deploy", "service.yaml")
	wantContains(t, w.read("system/web"), "--publish\n8080:80\n--\nnginx:1\na b\n", "\nMODE=live\n", "\nrunning\n")
	w.wantDrift()
	w.edit("service.yaml", "nginx:1", "nginx:2")
	w.run("update", "service.yaml")
	wantContains(t, w.read("system/web"), "\nnginx:2\n", "\nrunning\n")
	w.shell("docker stop web")
	w.wantDrift("web")
	w.run("undeploy")
	wantEqual(t, "containers", listTree(t, w.path("system")), nil)
}
