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
	operaPath   = flag.String("opera", "", "the opera to time")
	xoperaPath  = flag.String("xopera", "", "the xOpera to compare with; without one, opera --plain-ansible")
	mitogenPath = flag.String("mitogen", "", "the folder that holds ansible_mitogen; without one, Ansible with pipelining")
	examples    = flag.String("examples", "", "xOpera's examples folder")
	rounds      = flag.Int("rounds", 3, "how often each tool does each piece of work")
)

// A row is one piece of work.
type row struct {
	name, title, target string
	// alone rows have no peer: they use what only opera can do.
	alone bool
	// cached rows run Ansible, and are also timed without opera's cache.
	cached bool
	// Rows of one fleet have ansible-playbook as their peer, and share its times.
	fleet string
	// work sets up in the trial's folder, and times what counts.
	work func(*trial)
}

// A trial is one tool doing one row once.
type trial struct {
	*testing.B
	name, program string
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
	table := "\n| Work | Peer | opera | Ratio | Cold cache | Target |\n|---|--:|--:|--:|--:|---|\n"
	fleets := map[string][]trial{}
	for _, row := range slices.Concat(rows(), growthRows(), fleetRows()) {
		b.Run(row.name, func(b *testing.B) {
			var warm, cold []trial
			theirs := fleets[row.fleet]
			for round := range *rounds {
				if !row.alone && len(theirs) == round {
					theirs = append(theirs, try(b, peerOf(row), row))
				}
				ours := trial{name: "opera", program: *operaPath, env: []string{"XDG_CACHE_HOME=" + b.TempDir()}}
				if row.cached {
					cold = append(cold, try(b, ours, row))
				}
				warm = append(warm, try(b, ours, row))
			}
			if row.fleet != "" {
				fleets[row.fleet] = theirs
			}
			peerCell, ratio, coldCell := "", "", ""
			if row.cached {
				coldCell = cell(cold, row)
			}
			if !row.alone {
				peerCell, ratio = theirs[0].name+" "+cell(theirs, row), gain(theirs, warm)
				if row.cached {
					coldCell += ", " + gain(theirs, cold)
				}
			}
			table += fmt.Sprintf("| %s | %s | %s | %s | %s | %s |\n", row.title, peerCell, cell(warm, row), ratio, coldCell, row.target)
			b.ReportMetric(float64(median(warm).elapsed), "ns/op")
		})
	}
	fmt.Println(table)
}

func peerOf(row row) trial {
	switch {
	case row.fleet != "":
		return ansiblePeer()
	case *xoperaPath != "":
		return trial{name: "xOpera", program: *xoperaPath}
	}
	return trial{name: "`--plain-ansible`", program: *operaPath, plain: true}
}

func try(b *testing.B, t trial, row row) trial {
	t.B, t.dir, t.env = b, b.TempDir(), slices.Clone(t.env)
	row.work(&t)
	return t
}

func gain(theirs, ours []trial) string {
	return fmt.Sprintf("%.1fx", median(theirs).elapsed.Seconds()/median(ours).elapsed.Seconds())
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
