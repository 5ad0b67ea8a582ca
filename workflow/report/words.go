package report

import (
	"fmt"
	"strings"

	"opera/internal/diag"
)

// List names the first few of some things.
func List(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Count writes a number with its noun.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Sentence makes one of a message.
func Sentence(text string) string {
	return diag.Capitalised(strings.TrimSuffix(text, ".")) + "."
}
