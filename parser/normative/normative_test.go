package normative

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"opera/internal/diag"
	"opera/parser/yamldoc"
)

// definitions returns a version's types by section and name.
func definitions(t *testing.T, version string) map[[2]string]*yamldoc.Node {
	t.Helper()
	found := map[[2]string]*yamldoc.Node{}
	for _, file := range Files(version) {
		root, problems := yamldoc.Parse(&diag.File{Location: file.Name, Text: file.Text})
		if problems.Err() != nil || root.Get("tosca_definitions_version") == nil {
			t.Fatalf("%s is no TOSCA file: %v", file.Name, problems.Err())
		}
		for section, types := range root.Entries() {
			for name, definition := range types.Entries() {
				key := [2]string{section.Text, name.Text}
				if found[key] != nil {
					t.Errorf("%s defines %s again", file.Name, name.Text)
				}
				found[key] = definition
			}
		}
	}
	return found
}

func TestEachVersionIsComplete(t *testing.T) {
	for version, count := range map[string]int{"1.0": 57, "1.1": 61, "1.2": 65, "1.3": 66, "2.0": 60} {
		t.Run(version, func(t *testing.T) {
			types := definitions(t, version)
			if len(types) != count {
				t.Errorf("got %d types, want %d", len(types), count)
			}
			names := map[string]bool{}
			for key, definition := range types {
				names[key[1]] = true
				if description := definition.Get("description"); description == nil || !strings.HasSuffix(description.Text, ".") {
					t.Errorf("%s has no sentence that describes it", key[1])
				}
				if parent := definition.Get("derived_from"); parent != nil && types[[2]string{key[0], parent.Text}] == nil && key[0] != "data_types" {
					t.Errorf("%s derives from the unknown %s", key[1], parent.Text)
				}
			}
			for _, file := range Files(version) {
				for _, mention := range regexp.MustCompile(`: \[? ?(tosca\.[\w.]+)`).FindAllStringSubmatch(file.Text, -1) {
					if !names[mention[1]] {
						t.Errorf("%s mentions the unknown %s", file.Name, mention[1])
					}
				}
			}
		})
	}
}

func TestHostCapabilityChangedIn12(t *testing.T) {
	for version, want := range map[string]string{"1.0": "Container", "1.1": "Container", "1.2": "Compute", "1.3": "Compute"} {
		dbms := definitions(t, version)[[2]string{"node_types", "tosca.nodes.DBMS"}]
		if got := dbms.Get("capabilities").Get("host").Get("type").Text; got != "tosca.capabilities."+want {
			t.Errorf("in %s a DBMS hosts through %s, want %s", version, got, want)
		}
	}
}

func TestShortNamesAreUniqueAndSharedWith20(t *testing.T) {
	short := map[[2]string]bool{}
	for key := range definitions(t, "1.3") {
		key[1] = ShortName(key[1])
		if short[key] {
			t.Errorf("two %s are called %s", key[0], key[1])
		}
		short[key] = true
	}
	for key := range definitions(t, "2.0") {
		if !short[[2]string{key[0], ShortName(key[1])}] {
			t.Errorf("2.0's %s has no counterpart in 1.3", key[1])
		}
	}
}

func TestAliases(t *testing.T) {
	for name, want := range map[string][]string{
		"tosca.nodes.Compute":                      {"Compute", "tosca:Compute"},
		"tosca.artifacts.Implementation.Bash":      {"Bash", "tosca:Bash", "Implementation.Bash", "tosca:Implementation.Bash"},
		"tosca.capabilities.Endpoint.Admin":        {"Endpoint.Admin", "tosca:Endpoint.Admin"},
		"tosca.nodes.BlockStorage":                 {"BlockStorage", "tosca:BlockStorage", "tosca.nodes.Storage.BlockStorage"},
		"tosca.interfaces.node.lifecycle.Standard": {"Standard", "tosca:Standard", "node.lifecycle.Standard", "tosca:node.lifecycle.Standard"},
	} {
		if got := Aliases(name); !slices.Equal(got, want) {
			t.Errorf("Aliases(%s) = %v, want %v", name, got, want)
		}
	}
}

func TestUnknownVersionHasNoFiles(t *testing.T) {
	if files := Files("1.4"); files != nil {
		t.Errorf("got %d files", len(files))
	}
}

func BenchmarkParse13(b *testing.B) {
	for b.Loop() {
		for _, file := range Files("1.3") {
			if _, problems := yamldoc.Parse(&diag.File{Location: file.Name, Text: file.Text}); problems.Err() != nil {
				b.Fatal(problems.Err())
			}
		}
	}
}
