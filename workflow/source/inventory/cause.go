package inventory

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"opera/workflow/source/vault"
)

const maxCause = 1500

var (
	complaintStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[WARNING\]:|\[ERROR\]:|ERROR!`) })
	pluginName     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^Failed to parse .*? with '?(\w+)'? plugin: `) })
	failedYAML     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`Completely failed to parse .*\.(?:ya?ml|json)$`) })
)

// cause picks from Ansible's complaints the one that says what is wrong. Every
// plugin complains of a source that none can read, but only one was meant to read it.
func cause(complaints string) string {
	if strings.Contains(complaints, "Vault password:") || strings.Contains(complaints, "no vault secrets") {
		return "it has a file that is encrypted, and no vault password that is set opens it; " + vault.Advice
	}
	var last string
	byPlugin := map[string]string{}
	for _, complaint := range complaintStart().Split(complaints, -1) {
		complaint = brief(complaint)
		if match := pluginName().FindStringSubmatch(complaint); match != nil && !strings.Contains(complaint, "no root 'plugin' key") {
			byPlugin[match[1]] = complaint[len(match[0]):]
		}
		last = cmp.Or(complaint, last)
	}
	text := cmp.Or(byPlugin["script"], byPlugin["toml"], byPlugin["ini"], byPlugin["yaml"])
	if failedYAML().MatchString(last) {
		text = cmp.Or(byPlugin["auto"], byPlugin["yaml"], text)
	}
	if text = cmp.Or(text, last); len(text) > maxCause { // a traceback ends with its cause
		text = "…" + strings.ToValidUTF8(text[len(text)-maxCause:], "")
	}
	return text
}

// brief puts a complaint on one line, without the lines of a file that it quotes, which may hold a secret.
func brief(complaint string) string {
	complaint, _, _ = strings.Cut(complaint, "The offending line appears to be")
	if summary, rest, hasOrigin := strings.Cut(complaint, "Origin: "); hasOrigin { // from Ansible 2.19 on
		summary, _, _ = strings.Cut(summary, "\n\n")
		origin, _, _ := strings.Cut(rest, "\n")
		_, printed, _ := strings.Cut(rest, "Standard error from inventory script:")
		complaint = summary + " (" + origin + ") " + printed
	}
	return strings.TrimLeft(strings.Join(strings.Fields(complaint), " "), "* ")
}
