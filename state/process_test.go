package state

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// TestMain lets a test run this binary again as another process.
func TestMain(m *testing.M) {
	role := os.Getenv("STATE_TEST_ROLE")
	if role == "" {
		os.Exit(m.Run())
	}
	s := Open(os.Getenv("STATE_TEST_DIR"), Options{AgeKey: os.Getenv("STATE_TEST_KEY")})
	fmt.Println("ready")
	w := must(s.Lock(context.Background(), Holder{Command: role}, true))
	switch role {
	case "commit":
		commitForEver(w)
	case "spawn":
		sleep := exec.Command("sleep", "60")
		ok(sleep.Start())
		fmt.Println(sleep.Process.Pid)
	}
	time.Sleep(time.Minute)
}

// commitForEver prints the number of each commit once it is durable.
func commitForEver(w *Writer) {
	number := 0
	if deployment := must(w.store.snapshot()).deployment; deployment != nil {
		number = deployment.Attempted
	}
	run := number + 1
	for number++; ; number++ {
		nodes := manyNodes(20)
		for _, node := range nodes {
			node.Revision, node.Operations = number, map[string]Operation{"create": {Outcome: Running, Run: run}}
		}
		ok(w.Commit(Change{
			Deployment: &Deployment{Status: Deploying, Attempted: number, LastRun: run},
			Revision:   revision(number, put(w, strconv.Itoa(number))),
			Run:        &Run{Number: run, Outcome: Running},
			Entities:   nodes,
		}))
		fmt.Println(number)
		ok(w.Prune())
	}
}

type child struct {
	*exec.Cmd
	lines *bufio.Scanner
}

func startChild(t *testing.T, role, dir, key string) child {
	cmd := exec.CommandContext(t.Context(), must(os.Executable()))
	cmd.Env = append(os.Environ(), "STATE_TEST_ROLE="+role, "STATE_TEST_DIR="+dir, "STATE_TEST_KEY="+key)
	cmd.Stderr = os.Stderr
	c := child{cmd, bufio.NewScanner(must(cmd.StdoutPipe()))}
	ok(cmd.Start())
	equal(t, "first line", c.line(), "ready")
	return c
}

func (c child) line() string {
	c.lines.Scan()
	return c.lines.Text()
}

// kill sends SIGKILL and returns the last number that the child printed.
func (c child) kill(t *testing.T) (last int) {
	ok(c.Process.Kill())
	for c.lines.Scan() {
		last = must(strconv.Atoi(c.lines.Text()))
	}
	wantMessage(t, c.Wait(), "killed")
	return last
}

func TestKillLosesNoCommit(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for round := range 16 {
		dir, key := newDir(t), ""
		if round%2 == 1 {
			key = newKey()
		}
		s := Open(dir, Options{AgeKey: key})
		// The first kill falls around the state's creation.
		for _, longest := range []time.Duration{8 * time.Millisecond, 30 * time.Millisecond, 60 * time.Millisecond} {
			c := startChild(t, "commit", dir, key)
			time.Sleep(time.Duration(random.Int64N(int64(longest))))
			durable := c.kill(t)

			ok(s.View(Check))
			all := must(s.snapshot())
			if durable > 0 && all.deployment.Attempted < durable {
				t.Fatalf("commit %d was lost", durable)
			}
			for _, node := range all.entities {
				equal(t, "revision", node.Revision, all.deployment.Attempted)
				equal(t, "outcome", node.Operations["create"].Outcome, Interrupted)
			}
		}
		unlocked := records(s)
		w := lock(t, s)
		equal(t, "records once locked", records(s), unlocked)
		equal(t, "temporary files", len(tree(s.path(tempName))), 1)
		ok(w.Close())
	}
}

func TestKillDuringEncryptionLosesNothing(t *testing.T) {
	for round := range 12 {
		dir, key := newDir(t), newKey()
		want := deploy(t, Open(dir, Options{}))
		c := startChild(t, "hold", dir, key)
		time.Sleep(time.Duration(round) * time.Millisecond)
		c.kill(t)

		s := Open(dir, Options{AgeKey: key})
		wantDeployed(t, s, want)
		ok(lock(t, s).Close())
		wantDeployed(t, s, want)
		wantNothingPlain(t, dir, want)
	}
}

func TestReadersSeeWholeCommitsAndStarveNone(t *testing.T) {
	s := Open(newDir(t), Options{})
	c := startChild(t, "commit", s.dir, "")
	c.line()
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			for seen := 0; seen < 15; {
				all := must(s.snapshot())
				seen = all.deployment.Attempted
				for _, node := range all.entities {
					if node.Revision != seen || node.Operations["create"].Outcome != Running {
						t.Errorf("commit %d shows %+v", seen, node)
					}
				}
			}
		})
	}
	readers.Wait()
	c.kill(t)
}

func TestLockNamesItsHolderAndDiesWithIt(t *testing.T) {
	s := Open(newDir(t), Options{})
	c := startChild(t, "spawn", s.dir, "")
	orphan := must(os.FindProcess(must(strconv.Atoi(c.line()))))
	defer func() { ok(orphan.Kill()) }()

	_, err := s.Lock(t.Context(), Holder{}, false)
	locked, found := errors.AsType[*LockedError](err)
	if !found || locked.Holder.PID != c.Process.Pid || !strings.Contains(err.Error(), "spawn (process") {
		t.Fatalf("got %v", err)
	}
	equal(t, "holder", *must(s.Holder()), locked.Holder)

	c.kill(t)
	equal(t, "holder", must(s.Holder()), (*Holder)(nil))
	lock(t, s)
	equal(t, "holder", must(s.Holder()).Command, "deploy")
}

func TestLockExcludesAnotherStoreAndQueues(t *testing.T) {
	dir := newDir(t)
	first, other := lock(t, Open(dir, Options{})), Open(dir, Options{})
	_, err := other.Lock(t.Context(), Holder{}, false)
	wantMessage(t, err, "deploy by tester")

	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = other.Lock(brief, Holder{}, true)
	wantError(t, err, context.DeadlineExceeded)

	time.AfterFunc(50*time.Millisecond, func() { first.Close() })
	ok(must(other.Lock(t.Context(), Holder{}, true)).Close())
}

func TestProbesNeverTurnARunAway(t *testing.T) {
	s := Open(newDir(t), Options{})
	probing, stop := context.WithCancel(t.Context())
	var probes sync.WaitGroup
	defer probes.Wait()
	defer stop()
	probes.Go(func() {
		for probing.Err() == nil {
			must(s.Holder())
		}
	})
	for range 100 {
		w, err := s.Lock(t.Context(), Holder{}, false)
		if err != nil {
			t.Fatal(err)
		}
		ok(w.Close())
	}
}
