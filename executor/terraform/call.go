package terraform

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"opera/executor"
	"opera/executor/internal/process"
)

// maxErrorLines bounds how much of the program's complaint a failure repeats.
const maxErrorLines = 30

// progress matches the part of a line that shows no value.
var progress = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[\w.-]+(\[[^\]]*\][\w.-]*)*: ((Still \w+|Creating|Modifying|Destroying)\.\.\.|\w+ complete after \w+)`)
})

// call runs one of the program's commands. What a query prints is returned, and what the others print is logged.
func (s *session) call(command string, arguments ...string) (printed []byte, err error) {
	// Files, since a pipe would kill the program with opera, before it had saved its state.
	log, logErr := os.Create(filepath.Join(s.scratch, "log"))
	answer, answerErr := os.Create(filepath.Join(s.scratch, "answer"))
	defer log.Close()
	defer answer.Close()
	if err := errors.Join(logErr, answerErr); err != nil {
		return nil, err
	}
	name := filepath.Base(s.program) + " " + command
	cmd := s.env.Command(s.program, append(strings.Fields(command), arguments...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.module, answer, log
	isQuery := !slices.Contains([]string{"init", "plan", "apply"}, command)
	if !isQuery {
		cmd.Stdout = log
		s.watch(executor.Line{Kind: executor.TaskLine, Text: name})
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		err = s.watchdog.RunPatiently(s.ctx, cmd)
	}()
	var complaint []string
	var tail process.Tail
	shown := s.shownPlan()
	for line := range process.Lines(&follower{file: log, ended: ended}) {
		line = shown(line)
		if step := progress().FindString(line); step != "" {
			s.watch(executor.Line{Kind: executor.NoteLine, Text: step})
		} else if !isQuery {
			s.watch(executor.Line{Kind: executor.OutputLine, Text: line})
		}
		if tail.Add(line); line != "" && len(complaint) < maxErrorLines && (complaint != nil || strings.HasPrefix(line, "Error: ")) {
			complaint = append(complaint, line)
		}
	}
	switch <-ended; {
	case err == nil:
		return os.ReadFile(answer.Name())
	case complaint != nil:
		return nil, fmt.Errorf("%s failed: %s", name, strings.TrimPrefix(strings.Join(complaint, "\n"), "Error: "))
	}
	return nil, errors.New(tail.After(fmt.Sprintf("%s failed (%v)", name, err)))
}

func (s *session) callForJSON(into any, command string, arguments ...string) error {
	printed, err := s.call(command, arguments...)
	if err != nil {
		return err
	}
	if err := decode(printed, into); err != nil {
		return fmt.Errorf("what %s %s printed cannot be read: %w", filepath.Base(s.program), command, err)
	}
	return nil
}

// decode passes over the warnings that some versions print first. No text is no value.
func decode(text []byte, into any) error {
	if start := strings.Index("\n"+string(text), "\n{"); start >= 0 {
		return json.NewDecoder(strings.NewReader(string(text[start:]))).Decode(into)
	}
	return nil
}

// A follower reads a file that grows until ended is closed.
type follower struct {
	file   *os.File
	offset int64
	ended  <-chan struct{}
}

func (f *follower) Read(p []byte) (int, error) {
	for isWhole := false; ; {
		n, err := f.file.ReadAt(p, f.offset)
		if f.offset += int64(n); n > 0 {
			return n, nil
		} else if isWhole || !errors.Is(err, io.EOF) {
			return 0, err
		}
		select {
		case <-f.ended:
			isWhole = true
		case <-time.After(100 * time.Millisecond):
		}
	}
}
