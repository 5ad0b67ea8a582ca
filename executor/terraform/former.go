package terraform

import (
	"regexp"
	"strings"
	"sync"

	"opera/internal/value"
)

const (
	quoted       = `"(?:[^"\\]|\\.)*"`
	heredocStart = "<<-EOT"
)

// formerValue finds the value that a line of a plan changes or removes, between what comes before and after it.
var formerValue = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\s*[-~] (?:(?:` + quoted + `|[\w-]+) += )?)(` + quoted + `|-?\d[\d.e+-]*|` + heredocStart + `)((?:,| ->| #).*)?$`)
})

// formerHider hides, line by line, the values that a plan takes from the state.
type formerHider struct {
	// end begins the line that ends the text of several lines which is being hidden.
	end string
}

func (h *formerHider) hide(line string) string {
	if h.end != "" && !strings.HasPrefix(line, h.end) {
		return strings.TrimSuffix(h.end, "EOT") + "  " + value.Hidden
	}
	h.end = ""
	switch parts := formerValue().FindStringSubmatch(line); {
	case parts == nil:
	case parts[2] == heredocStart:
		h.end = strings.Repeat(" ", strings.IndexAny(line, "-~")+2) + "EOT"
	default:
		return parts[1] + value.Hidden + parts[3]
	}
	return line
}

// shownPlan returns what makes the lines of one plan fit to be shown.
func (s *session) shownPlan() func(line string) string {
	if s.op.HideFormer {
		return new(formerHider).hide
	}
	return func(line string) string { return line }
}
