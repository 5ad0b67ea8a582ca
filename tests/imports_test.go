package tests

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestImportsFollowTheArchitecture holds every package to the table in docs/architecture.md.
func TestImportsFollowTheArchitecture(t *testing.T) {
	manual, err := os.ReadFile("../docs/architecture.md")
	check(t, err)
	allowed := map[string][]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([\\w/]+)` \\|.*\\|(.*)\\|$").FindAllStringSubmatch(string(manual), -1) {
		allowed[row[1]] = append(regexp.MustCompile(`\w+`).FindAllString(row[2], -1), row[1], "internal")
	}
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "opera/...").Output()
	check(t, err)
	var yamlUsers []string
	for line := range strings.Lines(string(listing)) {
		fields := strings.Fields(line)
		if slices.Contains(fields, "gopkg.in/yaml.v3") {
			yamlUsers = append(yamlUsers, fields[0])
		}
		folder := strings.Split(fields[0], "/")[1]
		if slices.Contains([]string{"cmd", "tests", "tools"}, folder) {
			continue
		}
		if allowed[folder] == nil {
			t.Errorf("%s is not in the table", folder)
		}
		for _, imported := range fields[1:] {
			if rest, ours := strings.CutPrefix(imported, "opera/"); ours && !slices.Contains(allowed[folder], strings.Split(rest, "/")[0]) {
				t.Errorf("%s imports %s", fields[0], imported)
			}
		}
	}
	wantEqual(t, "users of the YAML library", yamlUsers, []string{"opera/parser/yamldoc"})
}
