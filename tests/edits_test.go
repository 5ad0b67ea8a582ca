package tests

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var (
	editsSeed   = flag.Uint64("edits.seed", 1, "the seed of TestAnUpdateEqualsAFreshDeploy")
	editsTrials = flag.Int("edits.trials", 20, "how many edits it tries; none is tried twice before all have been")
)

// TestAnUpdateEqualsAFreshDeploy edits one thing for each node of a service.
func TestAnUpdateEqualsAFreshDeploy(t *testing.T) {
	t.Parallel()
	trials := drawTrials(readWays(t), rand.New(rand.NewPCG(*editsSeed, 0)), *editsTrials)
	for batch := range slices.Chunk(trials, 20) {
		plain := len(batch) / 10
		t.Run("warm", func(t *testing.T) { tryEdits(t, batch[plain:]) })
		t.Run("plain", func(t *testing.T) { tryEdits(t, batch[:plain], "--plain-ansible") })
	}
}

func drawTrials(ways []way, random *rand.Rand, count int) (trials []trial) {
	for len(trials) < count {
		var round []trial
		for _, w := range ways {
			for _, edit := range w.edits {
				c := trial{ways: []way{w}, edit: edit}
				// One that makes all count would hide a fault of the first.
				if other := ways[random.IntN(len(ways))]; other.name != w.name && w.mixes() && other.mixes() && !other.is("any-input") && !other.is("any-file") {
					c.ways = append(c.ways, other)
				}
				round = append(round, c)
			}
		}
		random.Shuffle(len(round), func(i, j int) { round[i], round[j] = round[j], round[i] })
		trials = append(trials, round...)
	}
	for i := range trials {
		trials[i].node = fmt.Sprint("node", i)
	}
	return trials[:count]
}

func tryEdits(t *testing.T, trials []trial, flags ...string) {
	w := newWorkspace(t)
	var imports []string
	for _, c := range trials {
		c.write(w)
		imports = append(imports, c.folder()+"node.yaml")
	}
	w.write("service.yaml", "tosca_definitions_version: tosca_simple_yaml_1_3\nimports: [ "+strings.Join(imports, ", ")+" ]\n")
	w.write("~/roles/installed/tasks/main.yml", `- copy: { content: "{{ lookup('vars', wanted) }}", dest: "{{ result }}" }`)
	w.write("~/outside.j2", "{{ lookup('vars', wanted) }}")
	w.setenv("ANSIBLE_ROLES_PATH", w.path("~/roles"))
	// apply runs opera, and returns the nodes that ran.
	apply := func(results string, args ...string) []string {
		check(t, os.MkdirAll(w.path("~/"+results), 0o755))
		w.write("~/"+results+".runs", "")
		w.setenv("RESULTS", w.path("~/"+results))
		w.run(append(args, flags...)...)
		return strings.Fields(w.read("~/" + results + ".runs"))
	}
	wantIdle := func(after string) {
		plan, ran := w.run("plan").stdout, apply("updated", "update")
		for _, c := range trials {
			if slices.Contains(ran, c.node) {
				t.Errorf("%s ran after %s:\n%s", c, after, plan)
			}
		}
	}

	apply("updated", "deploy", "service.yaml")
	for _, c := range trials {
		w.shell("cd " + c.folder() + "\n" + c.idleEdits())
	}
	wantIdle("edits to what it does not read")
	before := map[string]string{}
	for _, c := range trials {
		before[c.node] = describeTree(t, w.path("~/updated/"+c.node))
		w.shell("cd " + c.folder() + "\n" + c.fill(c.ways[0], c.edit))
	}
	apply("updated", "update")
	wantIdle("its update")
	apply("fresh", "deploy", "service.yaml", "--instance-path", t.TempDir())
	for _, c := range trials {
		switch updated, fresh := describeTree(t, w.path("~/updated/"+c.node)), describeTree(t, w.path("~/fresh/"+c.node)); {
		case updated != fresh:
			t.Errorf("%s, after %s\nthe update gave\n%s\nand a fresh deploy\n%s", c, c.edit, updated, fresh)
		case fresh == before[c.node]:
			t.Errorf("%s does not show %s", c, c.edit)
		}
	}
}

// describeTree gives the path, mode and content of all that is in dir.
func describeTree(t *testing.T, dir string) string {
	var text strings.Builder
	for _, name := range listTree(t, dir) {
		info, err := os.Stat(filepath.Join(dir, name))
		check(t, err)
		content, _ := fs.ReadFile(os.DirFS(dir), name) // a folder has none
		fmt.Fprintf(&text, "%s %s %q\n", name, info.Mode(), content)
	}
	return text.String()
}
