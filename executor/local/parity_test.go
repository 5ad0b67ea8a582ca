package local_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"opera/executor"
	"opera/executor/contracttest"
	"opera/executor/local"
	"opera/executor/sshtest"
)

// A parityCase is one archive of testdata/parity. Its files 1.yaml, 2.yaml and
// so on are playbooks, run in turn by one executor with the input "dir". Files
// under 1/ are staged for the first alone, those under home/ go to the
// executor's home folder, and the others are staged for all. The comment is a
// description, a blank line, and this struct as JSON, where $HOME is expanded.
type parityCase struct {
	Environ []string
	// Timeout is in seconds, and for the last playbook.
	Timeout int
	// Want holds all the outputs, and Failure words of the last playbook's failure.
	Want    executor.Values
	Failure string
	// Plain holds words of each reason for which a module may take the plain path.
	Plain []string

	files []txtar.File
}

// A transcript is all that must be the same on both paths.
type transcript struct {
	Results []executor.Result
	Tasks   string
}

func TestBothPathsGiveTheSameResults(t *testing.T) {
	archives, _ := filepath.Glob("testdata/parity/*.txtar")
	if len(archives) == 0 {
		t.Fatal("no cases")
	}
	eachAnsible(t, func(t *testing.T, path string) {
		for _, archive := range archives {
			for _, where := range []string{executor.LocalAddress, "127.0.0.2"} {
				t.Run(strings.TrimSuffix(filepath.Base(archive), ".txtar")+"/"+where, func(t *testing.T) {
					t.Parallel()
					warm := runCase(t, archive, where, local.Options{Environ: []string{path}})
					if where != executor.LocalAddress && !full() {
						return
					}
					plain := runCase(t, archive, where, local.Options{PlainAnsible: true, Environ: []string{path}})
					if warm != plain {
						t.Errorf("warm:\n%s\nplain:\n%s", warm, plain)
					}
				})
			}
		}
	})
}

func readCase(t *testing.T, path, home string) parityCase {
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	c := parityCase{files: archive.Files}
	_, settings, _ := strings.Cut(string(archive.Comment), "\n\n")
	if err := json.Unmarshal([]byte(strings.ReplaceAll(settings, "$HOME", home)), &c); err != nil {
		t.Fatal(err)
	}
	for _, file := range c.files {
		if name, found := strings.CutPrefix(file.Name, "home/"); found {
			write(t, filepath.Join(home, name), string(file.Data))
		}
	}
	return c
}

func (c parityCase) samples() (samples []*contracttest.Sample) {
	numbered := regexp.MustCompile(`^(\d|home)[./]`)
	for _, playbook := range c.files {
		number, found := strings.CutSuffix(playbook.Name, ".yaml")
		if !found || len(number) != 1 {
			continue
		}
		sample := contracttest.NewSample(executor.Playbook, "play.yaml", string(playbook.Data))
		for _, file := range c.files {
			if name, own := strings.CutPrefix(file.Name, number+"/"); own || !numbered.MatchString(name) {
				sample.Add(name, string(file.Data))
			}
		}
		samples = append(samples, sample)
	}
	samples[len(samples)-1].Timeout = time.Duration(c.Timeout) * time.Second
	return samples
}

// runCase checks a case against what it wants, and returns its transcript.
func runCase(t *testing.T, archive, address string, options local.Options) string {
	home, dir := t.TempDir(), t.TempDir()
	c := readCase(t, archive, home)
	server := sshtest.Start(t, "127.0.0.2")
	e := start(t, options, slices.Concat([]string{"HOME=" + home}, server.Environ(), c.Environ)...)
	var seen transcript
	var last contracttest.Outcome
	var knownHosts []string
	outputs := executor.Values{}
	for _, sample := range c.samples() {
		if last.Log != nil {
			last.Succeeded()
		}
		sample.Host.Address, sample.KnownHosts = address, knownHosts
		sample.Inputs = executor.Values{"dir": dir, "is_root": os.Geteuid() == 0, "ssh": map[string]any{
			"user": server.User, "port": int64(server.Port), "key": server.KeyFile,
		}}
		last = sample.Run(t, e)
		knownHosts, last.HostKeys = append(knownHosts, last.HostKeys...), nil
		for name, value := range last.Outputs {
			outputs[name] = value
		}
		// Hosts that run side by side finish in any order.
		slices.SortStableFunc(last.Changed, func(a, b executor.Task) int { return strings.Compare(a.Host, b.Host) })
		seen.Results, seen.Tasks = append(seen.Results, last.Result), seen.Tasks+last.Text(executor.TaskLine)
		if !options.PlainAnsible {
			c.checkWarm(t, last)
		}
	}
	if c.Failure == "" {
		last.Succeeded()
	} else if last.Failure == nil || !strings.Contains(last.Failure.Message, c.Failure) {
		t.Errorf("got %+v, want a failure with %q", last.Failure, c.Failure)
	}
	if !reflect.DeepEqual(outputs, c.Want) {
		t.Errorf("%+v returned\n%#v, want\n%#v\n%s", options.PlainAnsible, outputs, c.Want, last.Text())
	}
	text, _ := json.MarshalIndent(seen, "", " ")
	return strings.ReplaceAll(string(text), dir, "DIR")
}

func (c parityCase) checkWarm(t *testing.T, outcome contracttest.Outcome) {
	noted(t, outcome, "warm Ansible")
	for note := range strings.Lines(outcome.Text(executor.NoteLine)) {
		expected := func(words string) bool { return strings.Contains(note, words) }
		if strings.HasPrefix(note, "plain") && !slices.ContainsFunc(append(c.Plain, "not open yet"), expected) {
			t.Errorf("unexpected: %s", note)
		}
	}
}
