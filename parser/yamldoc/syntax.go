package yamldoc

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"opera/internal/diag"
)

// syntaxError reports one of the library's errors by its cause.
func (b *builder) syntaxError(err error) {
	line, message := splitLibraryError(err)
	message = b.revealed(message, false)
	at := func(line int) diag.Position { return diag.Position{File: b.file, Line: int32(line)} }
	tabbed := b.lineNear(line, func(text string) bool { return strings.HasPrefix(strings.TrimLeft(text, " "), "\t") })
	pasted := b.lineNear(line, func(text string) bool { return strings.ContainsRune(text, '\u00a0') })
	foreign := cmp.Or(b.lineNear(line, func(text string) bool { return isForeign(strings.TrimSpace(text)) }), b.firstLine(isForeign))
	switch {
	case strings.Contains(message, "max depth"):
		b.tooDeep(at(line))
	case strings.HasPrefix(message, "unknown anchor '"):
		// The name is left to the source line, where it is masked if it is a password.
		name, _, _ := strings.Cut(strings.TrimPrefix(message, "unknown anchor '"), "'")
		b.problems.Errorf(at(b.firstLine(func(text string) bool { return strings.Contains(text, "*"+name) })), "this line has an alias without an anchor").
			Hint("define the anchor with & above its first use, or quote a value that starts with *")
	case !utf8.ValidString(b.file.Text):
		b.problems.Errorf(at(b.firstLine(func(text string) bool { return !utf8.ValidString(text) })), "the file is not UTF-8 text").Hint("save it as UTF-8")
	case strings.Contains(message, "control characters"):
		b.problems.Errorf(at(b.firstLine(hasControl)), "this line has a control character").Hint("remove it, or save the file as UTF-8 text")
	case tabbed > 0:
		tab := at(tabbed)
		tab.Column = uint16(strings.IndexByte(b.file.Line(tabbed), '\t') + 1)
		b.problems.Errorf(tab, "this line is indented with a tab, which YAML does not allow").Hint("indent with spaces")
	case pasted > 0:
		b.problems.Errorf(at(pasted), "this is not valid YAML: this line has a no-break space").Hint("retype the spaces; such ones come from copying a web page")
	case foreign > 0:
		b.refuseForeign(foreign)
	default:
		b.problems.Errorf(at(line), "this is not valid YAML: %s", message).Remedy = syntaxRemedy(message)
	}
}

// isForeign reports whether a line is a comment of another language, or a Markdown fence.
func isForeign(line string) bool {
	return strings.HasPrefix(line, "//") || strings.HasPrefix(line, "/*") || strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~")
}

func (b *builder) refuseForeign(line int) {
	at, text := diag.Position{File: b.file, Line: int32(line)}, strings.TrimSpace(b.file.Line(line))
	if strings.HasPrefix(text, "/") {
		b.problems.Errorf(at, "neither YAML nor JSON has %.2s comments", text).Hint("remove the comment")
		return
	}
	b.problems.Errorf(at, "this line is a Markdown code fence, which is no part of YAML or JSON").Hint("keep only what is between the fences")
}

// refuseWrapping refuses a text that starts with a foreign line, which YAML could take for part of a key.
func (b *builder) refuseWrapping(text string) bool {
	start := strings.TrimLeft(text, blanks)
	if isForeign(start) {
		b.refuseForeign(1 + strings.Count(text[:len(text)-len(start)], "\n"))
	}
	return isForeign(start)
}

// splitLibraryError returns the line counted from 1. The library leaves out the
// first line's number, and counts from 0 for an error between tokens.
func splitLibraryError(err error) (line int, message string) {
	message = strings.TrimPrefix(err.Error(), "yaml: ")
	rest, numbered := strings.CutPrefix(message, "line ")
	if !numbered {
		return 1, message
	}
	number, message, _ := strings.Cut(rest, ": ")
	line, _ = strconv.Atoi(number)
	for _, token := range []string{"key", "node content", "'-' indicator", "',' or", "<document start>"} {
		if strings.HasPrefix(message, "did not find expected "+token) {
			line++
		}
	}
	return line, message
}

// lineNear returns a matching line close to the one that the library blames, or 0.
func (b *builder) lineNear(blamed int, matches func(string) bool) int {
	for number := blamed - 1; number <= blamed+2; number++ {
		if matches(b.file.Line(number)) {
			return number
		}
	}
	return 0
}

// firstLine returns the first matching line, or 0.
func (b *builder) firstLine(matches func(string) bool) int {
	number := 0
	for line := range strings.Lines(b.file.Text) {
		if number++; matches(line) {
			return number
		}
	}
	return 0
}

func hasControl(line string) bool {
	return strings.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\t\r\n\u0085", r) })
}

func syntaxRemedy(message string) string {
	for _, known := range []struct{ cause, remedy string }{
		{"mapping values are not allowed", `check the indentation, and quote a value that holds ": "`},
		{"expected ',' or", "close the bracket that opens here, and quote values that hold , [ ] { or }"},
		{"expected node content", "a value is missing: close the bracket, or remove a stray comma or dash"},
		{"did not find expected", "check the indentation of this block: its entries must start in the same column"},
		{"could not find expected ':'", `write each entry as "key: value"`},
		{"end of stream", "close the quote"},
		{"cannot start any token", "quote a value that starts with @, % or `"},
		{"invalid Unicode character escape", `write the character itself, or as \U with eight digits in place of a pair of \u`},
		{"unknown escape", `use single quotes, or write each \ as \\`},
	} {
		if strings.Contains(message, known.cause) {
			return known.remedy
		}
	}
	return ""
}
