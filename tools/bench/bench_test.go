package bench

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

var (
	operaPath  = flag.String("opera", "", "the opera to time")
	xoperaPath = flag.String("xopera", "", "the xOpera to compare with; without one, opera --plain-ansible")
	examples   = flag.String("examples", "", "xOpera's examples folder")
	rounds     = flag.Int("rounds", 3, "how often each tool does each piece of work")
)

// A row is one piece of work.
type row struct {
	name, title, target string
	// alone rows have no peer: they use what only opera can do.
	alone bool
	// work sets up in the trial's folder, and times what counts.
	work func(*trial)
}

// A trial is one tool doing one row once.
type trial struct {
	*testing.B
	program string
	// plain adds --plain-ansible to the commands that run playbooks.
	plain bool
	dir   string
	env   []string

	elapsed time.Duration
	memory  int64
}

// run runs the tool untimed and returns what it printed.
func (t *trial) run(args ...string) []byte {
	output, _ := t.exec(args)
	return output
}

// timed runs the tool and counts the time and memory that it takes.
func (t *trial) timed(args ...string) []byte {
	start := time.Now()
	output, usage := t.exec(args)
	t.elapsed += time.Since(start)
	peak := int64(usage.Maxrss) //nolint:unconvert // narrower on some systems
	if runtime.GOOS == "linux" {
		peak <<= 10
	}
	t.memory = max(t.memory, peak)
	return output
}

func (t *trial) exec(args []string) ([]byte, *syscall.Rusage) {
	if t.plain && strings.HasSuffix(args[0], "deploy") {
		args = append(args, "--plain-ansible")
	}
	cmd := exec.Command(t.program, args...)
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = t.dir, append(os.Environ(), t.env...), &stdout, &stderr
	if err := cmd.Run(); err != nil {
		t.Fatalf("%s %v: %v\n%s%s", t.program, args, err, &stdout, &stderr)
	}
	return stdout.Bytes(), cmd.ProcessState.SysUsage().(*syscall.Rusage)
}

func (t *trial) write(name, text string) {
	if err := os.WriteFile(filepath.Join(t.dir, name), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// expect checks one of the outputs that a command printed as JSON.
func (t *trial) expect(printed []byte, name, want string) {
	var outputs map[string]struct{ Value any }
	if err := json.Unmarshal(printed, &outputs); err != nil || fmt.Sprint(outputs[name].Value) != want {
		t.Fatalf("%s: output %s is not %q (%v):\n%s", t.program, name, want, err, printed)
	}
}

func (t *trial) outputs() []byte { return t.run("outputs", "--format", "json") }

func BenchmarkOpera(b *testing.B) {
	peer, peerName := trial{program: *xoperaPath}, "xOpera"
	if peer.program == "" {
		peer, peerName = trial{program: *operaPath, plain: true}, "--plain-ansible"
	}
	table := fmt.Sprintf("\n| Work | %s | opera | Ratio | Target |\n|---|--:|--:|--:|---|\n", peerName)
	for _, row := range rows() {
		b.Run(row.name, func(b *testing.B) {
			var ours, theirs []trial
			for range *rounds {
				if !row.alone {
					theirs = append(theirs, try(b, peer, row))
				}
				ours = append(ours, try(b, trial{program: *operaPath}, row))
			}
			peerCell, ratio := "", ""
			if !row.alone {
				peerCell, ratio = cell(theirs, row), fmt.Sprintf("%.1fx", median(theirs).elapsed.Seconds()/median(ours).elapsed.Seconds())
			}
			table += fmt.Sprintf("| %s | %s | %s | %s | %s |\n", row.title, peerCell, cell(ours, row), ratio, row.target)
			b.ReportMetric(float64(median(ours).elapsed), "ns/op")
		})
	}
	fmt.Println(table)
}

func try(b *testing.B, t trial, row row) trial {
	t.B, t.dir = b, b.TempDir()
	row.work(&t)
	return t
}

func median(trials []trial) trial {
	slices.SortFunc(trials, func(a, b trial) int { return int(a.elapsed - b.elapsed) })
	return trials[len(trials)/2]
}

func cell(trials []trial, row row) string {
	t := median(trials)
	text := fmt.Sprintf("%.3g s", t.elapsed.Seconds())
	if strings.HasPrefix(row.name, "validate") {
		text += fmt.Sprintf(", %d MB", t.memory/1e6)
	}
	return text
}
