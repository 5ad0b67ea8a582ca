package ansible

import (
	"strings"
	"testing"

	"opera/executor/internal/process"
)

func TestRelativePathsMeanTheStartFolder(t *testing.T) {
	for given, want := range map[string]string{
		"ANSIBLE_VAULT_PASSWORD_FILE=.vault":                "/start/.vault",
		"ANSIBLE_PRIVATE_KEY_FILE=~/key":                    "~/key",
		"ANSIBLE_LOG_PATH=":                                 "",
		"ANSIBLE_ROLES_PATH=../roles:/etc/roles":            "../roles:/roles:/etc/roles",
		"ANSIBLE_FILTER_PLUGINS=filters":                    "filters:/start/filters",
		"ANSIBLE_VAULT_IDENTITY_LIST=dev@a, b,prod@prompt":  "dev@/start/a,/start/b,prod@prompt",
		"ANSIBLE_REMOTE_TEMP=relative/to/the/hosts/own/one": "relative/to/the/hosts/own/one",
	} {
		name, _, _ := strings.Cut(given, "=")
		if got := withAbsolutePaths(process.Env{Vars: []string{given}, Dir: "/start"}).Get(name); got != want {
			t.Errorf("%s became %q, want %q", given, got, want)
		}
	}
}
