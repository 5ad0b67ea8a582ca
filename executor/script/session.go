package script

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	_ "embed" // for the driver
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"opera/executor"
	"opera/executor/internal/process"
)

//go:embed driver.sh
var driver string

const (
	// hangUpGrace is how long the driver gets to clean up once its input ends.
	hangUpGrace = 3 * time.Second
	// sshFailed is the exit status of ssh when the connection is at fault.
	sshFailed = 255
	// maxComplaintBytes bounds what is kept of the messages of ssh and the shell.
	maxComplaintBytes = 16 << 10
)

var (
	errEnded       = errors.New("the shell ended early")
	errChangedSize = errors.New("the file's size has changed since the plan was made; run the command again")
)

// A session is a conversation with driver.sh.
type session struct {
	cmd   *exec.Cmd
	group process.Group
	// mark sets the driver's reports apart from whatever else is printed.
	mark    string
	input   io.WriteCloser
	reports *bufio.Reader
	pipes   [2]*process.Pipe

	exited, logged chan struct{}
	unwatch        func() bool

	complaints strings.Builder
	tail       process.Tail
	outputs    executor.Values
	// unread is the driver's list of the files that the script left alone.
	unread string
	read   *executor.Reads
	// touched is set once the host may have changed; finished once the script has ended.
	touched, finished bool
}

func startSession(ctx context.Context, watchdog *process.Watchdog, cmd *exec.Cmd, watch func(executor.Line)) (*session, error) {
	s := &session{cmd: cmd, mark: "opera-" + rand.Text(), exited: make(chan struct{}), logged: make(chan struct{})}
	log, logErr := process.NewPipe()
	reports, reportsErr := process.NewPipe()
	input, inputErr := cmd.StdinPipe()
	err := errors.Join(logErr, reportsErr, inputErr)
	if err == nil {
		cmd.Stdout, cmd.Stderr = log.Writer, reports.Writer
		s.group, err = watchdog.Start(cmd)
	}
	if err != nil {
		log.Close()
		reports.Close()
		return nil, err
	}
	log.Writer.Close()
	reports.Writer.Close()
	s.input, s.reports, s.pipes = input, bufio.NewReader(reports), [2]*process.Pipe{log, reports}
	s.unwatch = context.AfterFunc(ctx, s.hangUp)
	go s.copyLog(log, watch)
	go func() {
		_ = cmd.Wait() // end reads the status
		reports.Finish()
		close(s.exited)
	}()
	return s, nil
}

func (s *session) copyLog(log io.Reader, watch func(executor.Line)) {
	defer close(s.logged)
	for line := range process.Lines(log) {
		line, last := strings.CutSuffix(line, s.mark)
		if line != "" || !last {
			s.tail.Add(line)
			watch(executor.Line{Kind: executor.OutputLine, Text: line})
		}
		if last {
			return
		}
	}
}

func (s *session) greet() error {
	fmt.Fprintf(s.input, "mark=%s\n%s%sserve\n", s.mark, process.GroupFunctions, driver) // a failure shows in the reply
	_, err := s.await("done")
	return err
}

// call runs a function of the driver with body as its standard input.
func (s *session) call(body io.Reader, words ...string) error {
	_, err := s.ask(body, words...)
	return err
}

// ask is call for a function that reports a number.
func (s *session) ask(body io.Reader, words ...string) (int, error) {
	_, err := fmt.Fprintln(s.input, strings.ReplaceAll(quote(words...), "\n", `'"$newline"'`))
	if err == nil && body != nil {
		_, err = io.Copy(s.input, body)
	}
	if err != nil {
		s.input.Close()
	}
	number, ended := s.await("done")
	if ended != nil && (err == nil || errors.Is(err, syscall.EPIPE) || errors.Is(err, io.ErrClosedPipe)) {
		return 0, ended
	}
	return number, err
}

// await reads up to the named report, and returns the number that it carries.
func (s *session) await(report string) (int, error) {
	for {
		line, _, err := s.reports.ReadLine()
		if err != nil {
			return 0, errEnded
		}
		if rest, found := strings.CutPrefix(string(line), s.mark+" "+report); found {
			s.complaints.Reset()
			number, _ := strconv.Atoi(strings.TrimSpace(rest))
			return number, nil
		}
		if len(line) > 0 && s.complaints.Len() < maxComplaintBytes {
			fmt.Fprintf(&s.complaints, "%s\n", line)
		}
	}
}

// run runs the staged script and collects its outputs.
func (s *session) run(name string) error {
	s.touched = true
	fmt.Fprintln(s.input, "run")
	size, err := s.await("outputs")
	if err != nil {
		return err
	}
	saved, err := io.ReadAll(io.LimitReader(s.reports, int64(min(size, executor.MaxOutputBytes))))
	if err != nil {
		return err
	}
	s.outputs = parseOutputs(string(saved))
	if err := s.awaitUnread(); err != nil {
		return err
	}
	status, err := s.await("exit")
	if err != nil {
		return err
	}
	s.finished = true
	s.awaitLog()
	switch {
	case status != 0:
		return errors.New(s.tail.After(fmt.Sprintf("%s exited with status %d", name, status)))
	case size > executor.MaxOutputBytes:
		return executor.ErrOutputsTooLarge
	}
	return nil
}

// awaitLog waits for the log's last line, which may trail the reports.
func (s *session) awaitLog() {
	select {
	case <-s.logged:
		return
	case <-s.exited:
	}
	select {
	case <-s.logged:
	case <-time.After(hangUpGrace):
		s.pipes[0].Finish()
		<-s.logged
	}
}

// parseOutputs reads NAME=value entries, each ended by a NUL.
func parseOutputs(saved string) executor.Values {
	var outputs executor.Values
	for entry := range strings.SplitAfterSeq(saved, "\x00") {
		if entry, whole := strings.CutSuffix(entry, "\x00"); whole {
			if outputs == nil {
				outputs = executor.Values{}
			}
			name, value, _ := strings.Cut(entry, "=")
			outputs[name] = value
		}
	}
	return outputs
}

// hangUp ends the driver's input, on which it kills the script and cleans up.
func (s *session) hangUp() {
	s.input.Close()
	select {
	case <-s.exited:
	case <-time.After(hangUpGrace):
		s.group.Kill()
	}
}

// end closes the session and turns the outcome of its work into a Result.
func (s *session) end(err error, remote bool) executor.Result {
	s.unwatch()
	if s.finished {
		_ = s.cmd.Process.Kill() // ssh would wait for a daemon that the script left
	} else {
		s.hangUp()
	}
	<-s.exited
	s.group.Release()
	s.pipes[0].Finish()
	<-s.logged
	for _, pipe := range s.pipes {
		pipe.Close()
	}
	result := executor.Result{Outputs: s.outputs, Read: s.read}
	if err == nil {
		return result
	}
	result.Failure = &executor.Failure{Cause: executor.Failed, Message: err.Error(), Untouched: !s.touched}
	if errors.Is(err, errEnded) {
		reason := "the shell that ran it was killed"
		if remote && s.cmd.ProcessState.ExitCode() == sshFailed {
			result.Failure.Cause, reason = executor.Unreachable, "the connection was lost"
		}
		reason = cmp.Or(strings.TrimSpace(s.complaints.String()), reason)
		result.Failure.Message = strings.TrimSuffix(err.Error(), errEnded.Error()) + reason
	}
	return result
}

// quote makes each word one word of a POSIX shell.
func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}
