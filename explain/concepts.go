// Package explain puts TOSCA into plain words: its concepts, a type with all that
// it inherits, and what will happen to a node. Each explanation is plain text that
// ends with a line break.
package explain

import (
	_ "embed"
	"strings"
	"unicode"
)

// concepts holds entries that each begin with "== name, other name, ...".
//
//go:embed concepts.txt
var concepts string

type concept struct {
	names []string
	text  string
}

func allConcepts() []concept {
	var all []concept
	for _, entry := range strings.Split("\n"+concepts, "\n== ")[1:] {
		names, text, _ := strings.Cut(entry, "\n")
		all = append(all, concept{strings.Split(names, ", "), strings.TrimSpace(text)})
	}
	return all
}

// Concept explains a word of TOSCA's or opera's jargon, or returns "".
func Concept(word string) string {
	for _, c := range allConcepts() {
		for _, name := range c.names {
			if stem(name) == stem(word) {
				return c.names[0] + "\n\n" + c.text + "\n"
			}
		}
	}
	return ""
}

// Concepts returns the main name of each concept.
func Concepts() []string {
	var names []string
	for _, c := range allConcepts() {
		names = append(names, c.names[0])
	}
	return names
}

// Words returns every name that Concept knows.
func Words() []string {
	var names []string
	for _, c := range allConcepts() {
		names = append(names, c.names...)
	}
	return names
}

// stem makes node_templates, "Node template" and NodeTemplate the same word.
func stem(word string) string {
	word = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, word)
	if singular, ok := strings.CutSuffix(word, "ies"); ok {
		return singular + "y"
	}
	return strings.TrimSuffix(word, "s")
}
