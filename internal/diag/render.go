package diag

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Render writes reports for a person to read, each with its source line.
func Render(w io.Writer, reports []Report, color bool) error {
	var out strings.Builder
	for _, report := range reports {
		paint := painter(report.Severity, color)
		fmt.Fprintf(&out, "%s %s\n", paint(string(report.Severity)+":"), printable(report.Summary))
		renderExcerpt(&out, report.Excerpt, report.Remedy, paint)
		for _, related := range report.Related {
			renderExcerpt(&out, related, related.Note, paint)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func renderExcerpt(out *strings.Builder, e Excerpt, note string, paint func(string) string) {
	note = printable(note)
	if e.File != "" {
		fmt.Fprintf(out, "  %s\n", printable(formatPlace(e.File, e.Line, e.Column)))
	}
	number := strconv.Itoa(e.Line)
	if e.Source != "" {
		fmt.Fprintf(out, "  %s | %s\n", number, printable(e.Source))
	}
	if width := utf8.RuneCountInString(e.Source); width > 0 && e.Column > e.Skipped {
		start := min(e.Column-e.Skipped, width) - 1
		carets := strings.Repeat("^", max(1, min(e.Length, width-start)))
		fmt.Fprintf(out, "  %*s | %*s%s", len(number), "", start, "", paint(carets))
		if note != "" && !strings.Contains(note, "\n") {
			out.WriteString(" " + note)
			note = ""
		}
		out.WriteString("\n")
	}
	for line := range strings.Lines(note) {
		fmt.Fprintf(out, "  %s\n", strings.TrimSuffix(line, "\n"))
	}
}

func painter(severity Severity, color bool) func(string) string {
	code := "1;31"
	if severity == SeverityWarning {
		code = "1;33"
	}
	return func(text string) string {
		if !color {
			return text
		}
		return "\x1b[" + code + "m" + text + "\x1b[0m"
	}
}

// printable keeps a file's control characters from reaching the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
