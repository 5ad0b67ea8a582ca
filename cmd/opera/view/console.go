// Package view shows opera's events and results, to a person or as JSON.
//
// Commands write through a Console. It never blocks them, whatever its readers
// do, and it keeps the control characters of templates and playbooks from
// reaching a terminal. Results go to standard output; errors, warnings and
// questions go to standard error. The package decides nothing about a
// deployment.
package view

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"opera/internal/diag"
)

// A Console is a process's standard output and standard error.
type Console struct {
	Out, Err *Stream
	spool    *spool
}

// NewConsole returns a console that writes to the two files in the order of the calls.
func NewConsole(stdout, stderr *os.File) *Console {
	s := &spool{}
	return &Console{Out: newStream(s, stdout), Err: newStream(s, stderr), spool: s}
}

// Flush waits until all has been written or giveUp fires, and returns the first
// error of a write.
func (c *Console) Flush(giveUp <-chan time.Time) error {
	return c.spool.flush(giveUp)
}

// A Stream is one of a Console's two outputs. It is safe for concurrent use.
type Stream struct {
	spool    *spool
	file     *os.File
	terminal bool
	color    bool
}

func newStream(s *spool, file *os.File) *Stream {
	stream := &Stream{spool: s, file: file, terminal: term.IsTerminal(int(file.Fd()))}
	stream.color = stream.redrawable() && os.Getenv("NO_COLOR") == ""
	return stream
}

// IsTerminal reports whether a person is likely to be reading.
func (s *Stream) IsTerminal() bool { return s.terminal }

func (s *Stream) redrawable() bool { return s.terminal && os.Getenv("TERM") != "dumb" }

func (s *Stream) size() (columns, rows int) {
	columns, rows, err := term.GetSize(int(s.file.Fd()))
	if err != nil || columns == 0 || rows == 0 {
		return 80, 24
	}
	return columns, rows
}

// Write queues p as it is. An error in writing it comes from Console.Flush.
func (s *Stream) Write(p []byte) (int, error) {
	s.spool.add(s.file, p)
	return len(p), nil
}

// Line writes one line. The format is trusted, and the arguments are not: their
// control characters are spelt out.
func (s *Stream) Line(format string, args ...any) {
	shown := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case span:
			shown[i] = s.paint(arg)
		case int:
			shown[i] = arg
		default:
			shown[i] = printable(fmt.Sprint(arg))
		}
	}
	fmt.Fprintln(s, strings.TrimRight(fmt.Sprintf(format, shown...), " "))
}

// Text writes untrusted text of any number of lines.
func (s *Stream) Text(text string) { s.indented("", text) }

func (s *Stream) indented(indent, text string) {
	for line := range strings.Lines(text) {
		s.Line("%s%s", indent, strings.TrimRight(line, "\r\n"))
	}
}

// labelled writes a label and a text whose later lines are indented.
func (s *Stream) labelled(label span, text string) {
	first, rest, _ := strings.Cut(text, "\n")
	s.Line("%s %s", label, first)
	s.indented("  ", rest)
}

// Sentence writes an error's message where it stands without a label.
func (s *Stream) Sentence(message string) {
	if message != "" && !strings.HasSuffix(message, ".") {
		message += "."
	}
	s.Text(diag.Capitalised(message))
}

// Ask writes a question, and leaves the cursor after it.
func (s *Stream) Ask(question string) { fmt.Fprint(s, printable(question)+" ") }

// Warning writes a warning.
func (s *Stream) Warning(text string) { s.labelled(yellow("warning:"), text) }

func (s *Stream) paint(text span) string {
	if !s.color || text.style == "" || text.text == "" {
		return printable(text.text)
	}
	return "\x1b[" + text.style + "m" + printable(text.text) + "\x1b[0m"
}
