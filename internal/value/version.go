package value

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A Version is major.minor[.fix[.qualifier[-build]]].
type Version struct {
	text      string
	numbers   [3]uint64
	qualifier string
	build     uint64
}

var versionSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d{1,19})(?:\.(\d{1,19})(?:\.(\d{1,19})(?:\.(\w+)(?:-(\d{1,19}))?)?)?)?$`)
})

// ParseVersion reads a version. It also takes a major number alone, which
// Winery writes; Complete tells that apart.
func ParseVersion(text string) (Version, error) {
	parts := versionSyntax().FindStringSubmatch(text)
	if parts == nil {
		return Version{}, errors.New("a version is written major.minor[.fix[.qualifier[-build]]], such as 1.4 or 2.0.1.beta-3")
	}
	version := Version{text: text, qualifier: parts[4]}
	// A part that was left out does not parse, and so is zero.
	for i := range version.numbers {
		version.numbers[i], _ = strconv.ParseUint(parts[i+1], 10, 64)
	}
	version.build, _ = strconv.ParseUint(parts[5], 10, 64)
	return version, nil
}

// Complete says that the version has the minor number that the standard demands.
func (v Version) Complete() bool { return strings.Contains(v.text, ".") }

func (v Version) String() string { return v.text }

func (v Version) bucket() any {
	v.text = ""
	return v
}

func (Version) read(other any) (measure, bool) {
	if w, ok := other.(Version); ok {
		return w, true
	}
	text, _ := Print(other) // YAML reads an unquoted 1.4 as a number.
	w, err := ParseVersion(text)
	return w, err == nil
}

func (v Version) compare(other measure) int {
	w := other.(Version)
	qualifiers := strings.Compare(v.qualifier, w.qualifier)
	if v.qualifier == "" || w.qualifier == "" {
		qualifiers = -qualifiers // A release is newer than its pre-releases.
	}
	return cmp.Or(slices.Compare(v.numbers[:], w.numbers[:]), qualifiers, cmp.Compare(v.build, w.build))
}
