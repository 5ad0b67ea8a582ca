package tests

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// quoted returns the names that a piece of Markdown has in backticks.
func quoted(text string) (names []string) {
	for _, match := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

// architecture reads what each package may import, and which packages are for tests alone.
func architecture(t *testing.T) (allowed map[string][]string, forTests []string) {
	manual, err := os.ReadFile("../docs/architecture.md")
	check(t, err)
	_, section, _ := strings.Cut(string(manual), "\n## Packages\n")
	table, rest, _ := strings.Cut(section, "\nOnly tests and `tools` import")
	sentence, _, _ := strings.Cut(rest, ". ")
	allowed = map[string][]string{}
	for _, row := range regexp.MustCompile(`(?m)^\|(.*)\|.*\|(.*)\|$`).FindAllStringSubmatch(table, -1) {
		for _, name := range quoted(row[1]) {
			if allowed[name] = quoted(row[2]); !strings.HasPrefix(name, "internal/") {
				allowed[name] = append(allowed[name], "internal/*")
			}
		}
	}
	return allowed, quoted(sentence)
}

func isAmong(name string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		folder, isTree := strings.CutSuffix(pattern, "/*")
		return name == folder || isTree && strings.HasPrefix(name, folder+"/")
	})
}

// TestImportsFollowTheArchitecture holds every package to its row in docs/architecture.md.
func TestImportsFollowTheArchitecture(t *testing.T) {
	allowed, forTests := architecture(t)
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "opera/...").Output()
	check(t, err)
	var yamlUsers []string
	for line := range strings.Lines(string(listing)) {
		fields := strings.Fields(line)
		name := strings.TrimPrefix(fields[0], "opera/")
		if slices.Contains(fields, "gopkg.in/yaml.v3") {
			yamlUsers = append(yamlUsers, name)
		}
		if isAmong(name, "tests/*", "tools/*") || isAmong(name, forTests...) {
			continue
		}
		patterns, listed := allowed[name]
		if delete(allowed, name); !listed {
			t.Errorf("%s is not in the table", name)
			continue
		}
		for _, path := range fields[1:] {
			if imported, ours := strings.CutPrefix(path, "opera/"); ours && (!isAmong(imported, patterns...) || isAmong(imported, forTests...)) {
				t.Errorf("%s imports %s", name, imported)
			}
		}
	}
	for name := range allowed {
		t.Errorf("the table has %s, which is no package", name)
	}
	wantEqual(t, "users of the YAML library", yamlUsers, []string{"parser/yamldoc"})
}
