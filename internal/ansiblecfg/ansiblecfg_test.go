package ansiblecfg

import (
	"reflect"
	"testing"
)

const sample = "\ufeff# a comment\r\n[defaults]\r\nRoles_Path: ./roles:~/roles ; inline\r\ninventory = a,\r\n  b\r\n; library = gone\r\n" +
	"filter_plugins=f\r\n[inventory]\r\nenable_plugins = yaml\r\n" +
	"[ssh_connection]\r\nssh_args = -F ssh.cfg -o IdentityFile=\"keys/id\" -o ControlPersist=60s\r\n"

func TestThePathsOfAConfiguration(t *testing.T) {
	c := Parse(sample)
	got := [][]string{c.Roles(), c.Inventory(), c.Plugins(), c.Credentials()}
	want := [][]string{{"./roles", "~/roles"}, {"a", "b"}, {"f"}, {"ssh.cfg", "keys/id"}}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		c := Parse(text)
		for _, paths := range [][]string{c.Roles(), c.Inventory(), c.Collections(), c.Plugins()} {
			for _, path := range paths {
				if path == "" {
					t.Fatalf("an empty path in %q", text)
				}
			}
		}
		c.Credentials()
	})
}
