package local_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"opera/executor"
	"opera/executor/contracttest"
	"opera/executor/local"
	"opera/executor/sshtest"
)

// A victim is what a copy of the test binary does until it is killed.
type victim struct {
	Plain bool
	Dir   string
	Hosts []executor.Host
}

const victimVariable = "OPERA_TEST_VICTIM"

func TestVictim(t *testing.T) {
	var v victim
	if json.Unmarshal([]byte(os.Getenv(victimVariable)), &v) != nil {
		t.Skip("runs only as a child of TestNothingOutlivesAKilledOpera")
	}
	e := local.New(local.Options{PlainAnsible: v.Plain})
	var running sync.WaitGroup
	for i, host := range v.Hosts {
		const command = `echo $PPID >"$file.parent"; setsid sleep 600 & echo $! >"$file"; wait`
		for _, sample := range []*contracttest.Sample{
			contracttest.NewSample(executor.Shell, "run.sh", command),
			contracttest.Tasks("- shell: "+command, `  environment: {file: "{{ file }}"}`),
		} {
			sample.Host, sample.Inputs = host, executor.Values{"file": filepath.Join(v.Dir, fmt.Sprint(sample.Kind, i, ".pid"))}
			running.Go(func() { sample.Run(t, e).Succeeded() })
		}
	}
	running.Wait()
}

func TestNothingOutlivesAKilledOpera(t *testing.T) {
	eachPath(t, func(t *testing.T, options local.Options) {
		server, home, remoteTemp := sshtest.Start(t, "127.0.0.2"), t.TempDir(), t.TempDir()
		temp, err := os.MkdirTemp("/tmp", "") // short, so that the sockets go there too
		if err != nil {
			t.Fatal(err)
		}
		defer os.RemoveAll(temp)
		v := victim{options.PlainAnsible, t.TempDir(), []executor.Host{{Address: executor.LocalAddress}, server.Host("127.0.0.2")}}
		encoded, _ := json.Marshal(v)
		cmd := exec.Command(os.Args[0], "-test.run=^TestVictim$")
		cmd.Env = slices.Concat(os.Environ(), options.Environ, []string{victimVariable + "=" + string(encoded), "TMPDIR=" + temp, "HOME=" + home,
			"ANSIBLE_REMOTE_TMP=" + remoteTemp})
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		kill := sync.OnceFunc(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
		defer kill()
		contracttest.Eventually(t, "all operations run", func() bool {
			pidFiles, _ := filepath.Glob(filepath.Join(v.Dir, "*.pid"))
			return len(pidFiles) == 2*len(v.Hosts) && !slices.ContainsFunc(pidFiles, func(file string) bool { return !contracttest.Written(file) })
		})
		kill()

		pidFiles, _ := filepath.Glob(filepath.Join(v.Dir, "*"))
		for _, file := range pidFiles {
			contracttest.Eventually(t, file+" has ended", func() bool { return !contracttest.Alive(t, file) })
		}
		contracttest.Eventually(t, "the helpers have ended", func() bool { return len(processesNaming(t, temp)) == 0 })
		if left := append(filesIn(temp), filesIn(home)...); len(left) > 0 {
			t.Errorf("left behind: %q", left)
		}
		contracttest.Eventually(t, "the host is tidy", func() bool { return filesIn(server.TempDir) == nil && filesIn(remoteTemp) == nil })
	})
}

func processesNaming(t *testing.T, words ...string) (pids []int) {
	listing, err := exec.Command("ps", "axww", "-o", "pid=,args=").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(line, word) }) {
			pid, _ := strconv.Atoi(strings.Fields(line)[0])
			pids = append(pids, pid)
		}
	}
	return pids
}

func filesIn(folder string) (files []string) {
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return nil
	})
	return files
}

func TestADeadWarmAnsibleIsRestarted(t *testing.T) {
	t.Parallel()
	temp := t.TempDir()
	e := start(t, local.Options{}, "TMPDIR="+temp)
	sample := contracttest.Tasks(`- ping: {}`)
	sample.Run(t, e).Succeeded()
	for _, pid := range processesNaming(t, temp, "warm_ansible.py") {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	noted(t, sample.Run(t, e).Succeeded(), "warm")
}

// It counts this process's descriptors, so it runs alone.
func TestManyOperationsHoldNothing(t *testing.T) {
	temp := t.TempDir()
	e := start(t, local.Options{}, "TMPDIR="+temp)
	held := func(rounds int) [2]int {
		for range rounds {
			contracttest.Tasks(`- ping: {}`).Run(t, e).Succeeded()
			contracttest.NewSample(executor.Shell, "run.sh", "true").Run(t, e).Succeeded()
		}
		descriptors, _ := os.ReadDir("/dev/fd")
		return [2]int{len(descriptors), len(filesIn(temp))}
	}
	if before, after := held(2), held(10); before != after {
		t.Errorf("descriptors and files grew from %v to %v", before, after)
	}
	e.Close()
	if left, _ := os.ReadDir(temp); len(left) > 0 || len(processesNaming(t, temp)) > 0 {
		t.Errorf("Close left %v, or a process", left)
	}
	contracttest.Tasks(`- ping: {}`).Run(t, e).Failed(executor.Interrupted, "before it began")
}
