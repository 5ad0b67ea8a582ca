package view

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// A span is untrusted text with the terminal style to show it in.
type span struct{ style, text string }

func plain(text string) span  { return span{"", text} }
func bold(text string) span   { return span{"1", text} }
func faint(text string) span  { return span{"2", text} }
func red(text string) span    { return span{"1;31", text} }
func green(text string) span  { return span{"32", text} }
func yellow(text string) span { return span{"33", text} }
func cyan(text string) span   { return span{"36", text} }

// steersTerminal reports whether r could move the cursor, begin an escape
// sequence or reverse the text around it.
func steersTerminal(r rune) bool {
	return unicode.IsControl(r) || r >= utf8.RuneSelf && unicode.Is(unicode.Bidi_Control, r)
}

// printable makes one harmless line of text, with control characters spelt as in Go.
func printable(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, steersTerminal) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '\t':
			out.WriteString("    ")
		case steersTerminal(r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

func width(text string) int { return uniseg.StringWidth(printable(text)) }

// clip shortens text to the given number of terminal columns.
func clip(text string, columns int) string {
	text = printable(text)
	if width(text) <= columns {
		return text
	}
	if columns < 1 {
		return ""
	}
	used := 0
	letters := uniseg.NewGraphemes(text)
	for letters.Next() && used+letters.Width() < columns {
		used += letters.Width()
	}
	end, _ := letters.Positions()
	return text[:end] + "…"
}

// few joins the first of total names, and counts the rest.
func few(names []string, total int) string {
	shown := names[:min(len(names), maxNamed)]
	if total == len(shown) {
		return strings.Join(shown, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), total-len(shown))
}

// Few joins the first of some names, and counts the rest.
func Few(names []string) string { return few(names, len(names)) }

const maxNamed = 8

func seconds(s float64) string {
	if s < 59.95 {
		return fmt.Sprintf("%.1fs", s)
	}
	return time.Duration(s * float64(time.Second)).Round(time.Second).String()
}

func clock(t time.Time) string { return t.Local().Format(zonedTime) }

const zonedTime = time.DateTime + " MST"

// on is the phrase that names an operation's host, unless that is this machine.
func on(host string) string {
	if host == "" || host == "localhost" {
		return ""
	}
	return " on " + host
}

// stateSpan colours a node's state, a deployment's status or a run's outcome.
func stateSpan(state string) span {
	switch state {
	case "started", "deployed", "done":
		return green(state)
	case "error", "failed":
		return red(state)
	case "initial", "undeployed":
		return plain(state)
	}
	return yellow(state)
}

// ShellWord quotes a word of a suggested command, if a shell would need that.
func ShellWord(text string) string {
	if !strings.ContainsAny(text, " \t\n\"'`$&|;<>()*?[]{}#~!\\") {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
