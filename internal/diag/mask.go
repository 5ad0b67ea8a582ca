package diag

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"opera/internal/value"
)

const (
	blank = "********"
	// maxLookBack bounds the search for the keys that a line is nested in.
	maxLookBack = 200
)

var (
	keyPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`([\pL\d_.$-]+)["']?\s*[:=]\s*`)
	})
	// harmlessPattern matches what may follow a sensitive key without holding
	// its value: a reference to one, or a definition with only a type.
	harmlessPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\{\s*(\$?get_\w+|type):\s*(\[[\w\s.,-]*\]|[\w.:-]+)\s*\}\s*$`)
	})
	readPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\$?get_(input|property|attribute): `)
	})
	passwordInURL = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(://[^/:@\s]*:)[^/@\s]+@`)
	})
)

// maskedLine returns a line without the secrets that it may hold.
func maskedLine(at Position, sensitive bool) string {
	file, number := at.File, int(at.Line)
	line := passwordInURL().ReplaceAllString(file.Line(number), "${1}"+blank+"@")
	keys := keyPattern().FindAllStringSubmatchIndex(line, -1)
	if sensitive && !readsValue(at) || belowSensitiveKey(file, number) || inPEM(file, number) {
		start := indentation(line)
		if leadingKey(line) != "" {
			start = keys[0][1]
		}
		return blankFrom(line, start)
	}
	for _, key := range keys {
		if value.SensitiveName(line[key[2]:key[3]]) {
			return blankFrom(line, key[1])
		}
	}
	return line
}

// readsValue reports whether a position is at a function that reads a value,
// which is then not written there.
func readsValue(at Position) bool {
	line := []rune(at.File.Line(int(at.Line)))
	return at.Column > 0 && int(at.Column) <= len(line) && readPattern().MatchString(string(line[at.Column-1:]))
}

// inPEM reports whether a line is within a key or certificate, however indented.
func inPEM(file *File, number int) bool {
	for above := number - 1; above > max(0, number-maxLookBack) && !strings.Contains(file.Line(above), "-----END "); above-- {
		if strings.Contains(file.Line(above), "-----BEGIN ") {
			return true
		}
	}
	return false
}

func blankFrom(line string, start int) string {
	if start == len(line) || harmlessPattern().MatchString(line[start:]) {
		return line
	}
	return line[:start] + blank
}

// belowSensitiveKey reports whether a line continues the value of a sensitive
// key, or is part of the default or value in its definition.
func belowSensitiveKey(file *File, number int) bool {
	line := file.Line(number)
	key, depth := leadingKey(line), indentation(line)
	inValue := key == "" || key == "default" || key == "value"
	for above := number - 1; above > max(0, number-maxLookBack) && depth > 0; above-- {
		line = file.Line(above)
		if indentation(line) >= depth || strings.TrimSpace(line) == "" {
			continue
		}
		key, depth = leadingKey(line), indentation(line)
		switch {
		case key == "default" || key == "value":
			inValue = true
		case value.SensitiveName(key):
			if inValue || strings.ContainsAny(line, "|>") {
				return true
			}
		}
	}
	return false
}

// leadingKey returns the YAML key that a line starts with, or "".
func leadingKey(line string) string {
	key, _, found := strings.Cut(line[indentation(line):]+" ", ": ")
	key = strings.Trim(key, `"'`)
	if !found || strings.ContainsFunc(key, func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune("0123456789_.$-", r) }) {
		return ""
	}
	return key
}

func indentation(line string) int {
	return len(line) - len(strings.TrimLeft(line, " \t-"))
}
