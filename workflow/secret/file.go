package secret

import (
	"regexp"
	"strings"
	"sync"

	"opera/internal/value"
)

var (
	// setting finds a name before a value: anywhere with a sign, or first in a line without.
	setting = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`([\w.-]+)["'\]]*[ \t]*(?:=>|[:=>])[ \t]*|^[-+ ]\s*([\w.-]+)[ \t]+(?:[:=][ \t]*)?`)
	})
	urlPassword = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(://[^/:@\s]*:)[^/\s]+@`) })
)

// Diff is Text for a unified diff. A file on a host may hold secrets that opera
// never had, so it also hides a URL's password, and a line from a sensitive name on.
func (m *Masker) Diff(text string) string {
	var masked strings.Builder
	for line := range strings.Lines(m.Text(text)) {
		line = urlPassword().ReplaceAllString(line, "${1}"+Hidden+"@")
		for _, at := range setting().FindAllStringSubmatchIndex(line, -1) {
			name := line[max(at[2], at[4]):max(at[3], at[5])]
			if value.SensitiveName(name) && strings.TrimSpace(line[at[1]:]) != "" && !strings.HasSuffix(line[:at[0]], "://") {
				line = line[:at[1]] + Hidden + "\n"
				break
			}
		}
		masked.WriteString(line)
	}
	return masked.String()
}

// WithoutRemoved hides the lines that a unified diff takes out, for a file that holds a secret which is no longer known.
func WithoutRemoved(diff string) string {
	var masked strings.Builder
	for line := range strings.Lines(diff) {
		if strings.HasPrefix(line, "-") {
			line = "-" + Hidden + "\n"
		}
		masked.WriteString(line)
	}
	return masked.String()
}
