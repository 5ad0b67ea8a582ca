package bundle

import (
	"fmt"
	"path"
	"strings"

	"opera/parser/csar"
)

var (
	notFoundPattern = pattern(`(?i)not (?:be )?f[io]u?nd|not locate|not exist|no such file|no file was found|unable to (?:retrieve|find|open)|can(?:no|')t (?:open|stat|access)`)
	// missingPattern matches a word in quotes, or one with a dot or a slash inside.
	missingPattern = pattern(`'([^'\n]+)'|"([^"\n]+)"|([\w.+/-]*[\w.][./][\w.+/-]*\w)`)
)

// Missed explains a failure whose message tells of a missing file that lies beside
// the primary in the source, and was not staged. For any other it returns "".
func (s *Stage) Missed(message string, source csar.Files) string {
	primary := s.placed[s.Primary]
	if primary == nil || primary.isBuiltin() || !notFoundPattern().MatchString(message) {
		return ""
	}
	for _, match := range missingPattern().FindAllStringSubmatch(message, -1) {
		name := path.Clean(match[1] + match[2] + match[3])
		location := besideFile(primary.location, name)
		if location == "" || path.IsAbs(name) || strings.Trim(name, "./") == "" || s.placed[name] != nil {
			continue
		}
		if _, err := source.List(location); err != nil {
			continue
		}
		top, _, _ := strings.Cut(name, "/")
		if top == ".." {
			return fmt.Sprintf("%s is in the source, but does not come along with %s. Add it to the operation's `dependencies`, and name it %q.",
				location, s.Primary, path.Base(name))
		}
		return fmt.Sprintf("%s lies beside %s in the source, but does not come along. Add %s to the operation's `dependencies`.",
			name, s.Primary, besideFile(primary.location, top))
	}
	return ""
}
