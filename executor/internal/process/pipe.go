package process

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"iter"
	"os"
	"strings"
	"syscall"
	"time"
)

// A Pipe reads what a program writes. Unlike a plain pipe, it ends with the
// program even if a daemon has inherited the writing end.
type Pipe struct {
	// Writer is the program's end. Close it once the program has started.
	Writer *os.File
	reader *os.File
}

// NewPipe opens a Pipe.
func NewPipe() (*Pipe, error) {
	reader, writer, err := os.Pipe()
	return &Pipe{Writer: writer, reader: reader}, err
}

// Finish makes Read return what has been written and then io.EOF.
func (p *Pipe) Finish() {
	_ = p.reader.SetReadDeadline(time.Now()) // fails only once closed
}

func (p *Pipe) Read(buffer []byte) (int, error) {
	n, err := p.reader.Read(buffer)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return n, err
	}
	raw, err := p.reader.SyscallConn()
	if err != nil {
		return 0, err
	}
	// The descriptor does not block: with nothing left, n is negative.
	err = raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), buffer) })
	if err != nil || n <= 0 {
		return 0, io.EOF
	}
	return n, nil
}

// Close closes both ends.
func (p *Pipe) Close() error {
	p.Writer.Close()
	return p.reader.Close()
}

const maxLineBytes = 64 << 10

// Lines yields the text that a program prints, line by line and as valid UTF-8. A line longer
// than 64 KiB comes in pieces, which end between words so that a secret can still be masked.
func Lines(reader io.Reader) iter.Seq[string] {
	return func(yield func(string) bool) {
		scanner := bufio.NewScanner(reader)
		scanner.Buffer(nil, maxLineBytes)
		scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
			if len(data) < maxLineBytes || bytes.IndexByte(data, '\n') >= 0 {
				return bufio.ScanLines(data, atEOF)
			}
			end := cmp.Or(bytes.LastIndexAny(data, " \t\r\",")+1, len(data))
			return end, data[:end], nil
		})
		for scanner.Scan() {
			if !yield(strings.ToValidUTF8(scanner.Text(), "\uFFFD")) {
				return
			}
		}
	}
}

// A Tail keeps the last lines that a program printed, to explain its failure.
type Tail struct {
	lines []string
}

// Add appends a line unless it is blank.
func (t *Tail) Add(line string) {
	const kept = 5
	if line = strings.TrimSpace(line); line != "" {
		t.lines = append(t.lines[max(0, len(t.lines)-kept+1):], line)
	}
}

// After returns the summary, followed by the lines.
func (t *Tail) After(summary string) string {
	if len(t.lines) == 0 {
		return summary
	}
	return summary + ": " + strings.Join(t.lines, "\n")
}
