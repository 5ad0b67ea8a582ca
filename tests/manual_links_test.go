package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	link    = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)`)
	// GitHub leaves these characters out of a heading's anchor.
	notInAnchor = regexp.MustCompile(`[^\w -]`)
)

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	prose := func(path string) string { return codeBlock.ReplaceAllString(readPage(t, path), "") }
	for _, page := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(prose(page), -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
				continue
			}
			leadsHere := func(title []string) bool {
				return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == anchor
			}
			if anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(prose(target), -1), leadsHere) {
				t.Errorf("%s: %s has no heading for #%s", page, target, anchor)
			}
		}
	}
}
