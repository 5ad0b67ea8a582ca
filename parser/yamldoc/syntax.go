package yamldoc

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"opera/parser/diag"
)

// syntaxError reports one of the library's errors by its cause.
func (b *builder) syntaxError(err error) {
	line, message := splitLibraryError(err)
	at := diag.Position{File: b.file, Line: int32(line)}
	switch tabbed := tabIndentedLine(b.file, line); {
	case strings.Contains(message, "max depth"):
		b.tooDeep(at)
	case strings.HasPrefix(message, "unknown anchor '"):
		// The name is left to the source line, where it is masked if it is a password.
		name, _, _ := strings.Cut(strings.TrimPrefix(message, "unknown anchor '"), "'")
		before, _, _ := strings.Cut(b.file.Text, "*"+name)
		at.Line = int32(1 + strings.Count(before, "\n"))
		b.problems.Errorf(at, "this line has an alias without an anchor").
			Hint("define the anchor with & above its first use, or quote a value that starts with *")
	case !utf8.ValidString(b.file.Text):
		at.Line = int32(firstInvalidLine(b.file.Text))
		b.problems.Errorf(at, "the file is not UTF-8 text").Hint("save it as UTF-8")
	case tabbed > 0:
		at.Line, at.Column = int32(tabbed), uint16(strings.IndexByte(b.file.Line(tabbed), '\t')+1)
		b.problems.Errorf(at, "this line is indented with a tab, which YAML does not allow").Hint("indent with spaces")
	case strings.ContainsRune(b.file.Line(line)+b.file.Line(line+1)+b.file.Line(line-1), '\u00a0'):
		b.problems.Errorf(at, "this is not valid YAML: there is a no-break space on or beside this line").
			Hint("retype the spaces; such ones come from copying a web page")
	default:
		b.problems.Errorf(at, "this is not valid YAML: %s", message).Remedy = syntaxRemedy(message)
	}
}

func splitLibraryError(err error) (line int, message string) {
	message = strings.TrimPrefix(err.Error(), "yaml: ")
	if rest, ok := strings.CutPrefix(message, "line "); ok {
		number, text, _ := strings.Cut(rest, ": ")
		if line, err := strconv.Atoi(number); err == nil {
			return line, text
		}
	}
	return 0, message
}

// tabIndentedLine finds a tab in the indentation at or just after the line
// that the library blames, which is often the one before.
func tabIndentedLine(file *diag.File, near int) int {
	for number := max(near, 1); number <= near+2; number++ {
		if strings.HasPrefix(strings.TrimLeft(file.Line(number), " "), "\t") {
			return number
		}
	}
	return 0
}

func firstInvalidLine(text string) int {
	number := 0
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) {
			break
		}
	}
	return number
}

func syntaxRemedy(message string) string {
	for _, known := range []struct{ cause, remedy string }{
		{"mapping values are not allowed", `check the indentation, and quote a value that holds ": "`},
		{"expected ',' or", "close the bracket that opens here or below, and quote values that hold , [ ] { or }"},
		{"expected node content", "a value is missing: close the bracket, or remove a stray comma or dash"},
		{"did not find expected", "check the indentation of this block: its entries must start in the same column"},
		{"could not find expected ':'", `write each entry as "key: value"`},
		{"end of stream", "close the quote"},
		{"cannot start any token", "quote a value that starts with @, % or `"},
		{"unknown escape", `use single quotes, or write each \ as \\`},
		{"control characters", "save the file as UTF-8 text"},
	} {
		if strings.Contains(message, known.cause) {
			return known.remedy
		}
	}
	return ""
}
