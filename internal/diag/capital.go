package diag

import (
	"slices"
	"strings"
)

// openers are the words of prose that messages start with. Any other may be the
// name of a node, a file or a URL, whose case matters.
var openers = strings.Fields("a an cannot found interrupted it its no nothing only the there this")

// Capitalised starts a message with a capital, unless it may start with a name.
func Capitalised(message string) string {
	if first, _, _ := strings.Cut(message, " "); !slices.Contains(openers, first) {
		return message
	}
	return capitalised(message)
}
