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

// A conversation is the talk with one driver.sh.
type conversation struct {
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
	// kept is the archive that a host has handed back, and unguard ends the watchdog's care for a local script's files.
	kept    []byte
	keptErr error
	unguard func()
	// touched is set once the host may have changed; finished once the script has ended.
	touched, finished bool
}

func startConversation(ctx context.Context, watchdog *process.Watchdog, cmd *exec.Cmd, watch func(executor.Line)) (*conversation, error) {
	c := &conversation{cmd: cmd, mark: "opera-" + rand.Text(), exited: make(chan struct{}), logged: make(chan struct{})}
	log, logErr := process.NewPipe()
	reports, reportsErr := process.NewPipe()
	input, inputErr := cmd.StdinPipe()
	err := errors.Join(logErr, reportsErr, inputErr)
	if err == nil {
		cmd.Stdout, cmd.Stderr = log.Writer, reports.Writer
		c.group, err = watchdog.Start(cmd)
	}
	if err != nil {
		log.Close()
		reports.Close()
		return nil, err
	}
	log.Writer.Close()
	reports.Writer.Close()
	c.input, c.reports, c.pipes = input, bufio.NewReader(reports), [2]*process.Pipe{log, reports}
	c.unwatch = context.AfterFunc(ctx, c.hangUp)
	go c.copyLog(log, watch)
	go func() {
		_ = cmd.Wait() // end reads the status
		reports.Finish()
		close(c.exited)
	}()
	return c, nil
}

func (c *conversation) copyLog(log io.Reader, watch func(executor.Line)) {
	defer close(c.logged)
	for line := range process.Lines(log) {
		line, last := strings.CutSuffix(line, c.mark)
		if line != "" || !last {
			c.tail.Add(line)
			watch(executor.Line{Kind: executor.OutputLine, Text: line})
		}
		if last {
			return
		}
	}
}

func (c *conversation) greet() error {
	fmt.Fprintf(c.input, "mark=%s\n%s%sserve\n", c.mark, process.GroupFunctions, driver) // a failure shows in the reply
	_, err := c.await("done")
	return err
}

// call runs a function of the driver with body as its standard input.
func (c *conversation) call(body io.Reader, words ...string) error {
	_, err := c.ask(body, words...)
	return err
}

// ask is call for a function that reports a number.
func (c *conversation) ask(body io.Reader, words ...string) (int, error) {
	_, err := fmt.Fprintln(c.input, strings.ReplaceAll(quote(words...), "\n", `'"$newline"'`))
	if err == nil && body != nil {
		_, err = io.Copy(c.input, body)
	}
	if err != nil {
		c.input.Close()
	}
	number, ended := c.await("done")
	if ended != nil && (err == nil || errors.Is(err, syscall.EPIPE) || errors.Is(err, io.ErrClosedPipe)) {
		return 0, ended
	}
	return number, err
}

// await reads up to the named report, and returns the number that it carries.
func (c *conversation) await(report string) (int, error) {
	for {
		line, _, err := c.reports.ReadLine()
		if err != nil {
			return 0, errEnded
		}
		if rest, found := strings.CutPrefix(string(line), c.mark+" "+report); found {
			c.complaints.Reset()
			number, _ := strconv.Atoi(strings.TrimSpace(rest))
			return number, nil
		}
		if len(line) > 0 && c.complaints.Len() < maxComplaintBytes {
			fmt.Fprintf(&c.complaints, "%s\n", line)
		}
	}
}

// run runs the staged script and collects its outputs.
func (c *conversation) run(name string) error {
	c.touched = true
	fmt.Fprintln(c.input, "run")
	size, err := c.await("outputs")
	if err != nil {
		return err
	}
	saved, err := io.ReadAll(io.LimitReader(c.reports, int64(min(size, executor.MaxOutputBytes))))
	if err != nil {
		return err
	}
	c.outputs = parseOutputs(string(saved))
	if err := c.awaitUnread(); err != nil {
		return err
	}
	if err := c.awaitFolder(); err != nil {
		return err
	}
	status, err := c.await("exit")
	if err != nil {
		return err
	}
	c.finished = true
	c.awaitLog()
	switch {
	case status != 0:
		return errors.New(c.tail.After(fmt.Sprintf("%s exited with status %d", name, status)))
	case size > executor.MaxOutputBytes:
		return executor.ErrOutputsTooLarge
	}
	return nil
}

// awaitLog waits for the log's last line, which may trail the reports.
func (c *conversation) awaitLog() {
	select {
	case <-c.logged:
		return
	case <-c.exited:
	}
	select {
	case <-c.logged:
	case <-time.After(hangUpGrace):
		c.pipes[0].Finish()
		<-c.logged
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
func (c *conversation) hangUp() {
	c.input.Close()
	select {
	case <-c.exited:
	case <-time.After(hangUpGrace):
		c.group.Kill()
	}
}

// end closes the conversation and turns the outcome of its work into a Result.
func (c *conversation) end(err error, remote bool) executor.Result {
	c.unwatch()
	if c.finished {
		_ = c.cmd.Process.Kill() // ssh would wait for a daemon that the script left
	} else {
		c.hangUp()
	}
	<-c.exited
	c.group.Release()
	c.pipes[0].Finish()
	<-c.logged
	for _, pipe := range c.pipes {
		pipe.Close()
	}
	result := executor.Result{Outputs: c.outputs, Read: c.read}
	if err == nil {
		return result
	}
	result.Failure = &executor.Failure{Cause: executor.Failed, Message: err.Error(), Untouched: !c.touched}
	if errors.Is(err, errEnded) {
		reason := "the shell that ran it was killed"
		if remote && c.cmd.ProcessState.ExitCode() == sshFailed {
			result.Failure.Cause, reason = executor.Unreachable, "the connection was lost"
		}
		reason = cmp.Or(strings.TrimSpace(c.complaints.String()), reason)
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
