package local_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"opera/executor"
	"opera/executor/contracttest"
	"opera/executor/local"
)

// pingOnce runs a module in an executor of its own, as one command would.
func pingOnce(t *testing.T, variables ...string) contracttest.Outcome {
	t.Helper()
	e := start(t, local.Options{}, variables...)
	defer e.Close()
	sample := contracttest.Tasks(`- {ping: {data: "{{ secret }}"}, register: answer}`, `- set_stats: {data: {ping: "{{ answer.ping }}"}}`)
	sample.Inputs = executor.Values{"secret": "hunter2"}
	outcome := sample.Run(t, e)
	noted(t, outcome, "warm")
	return outcome
}

func TestTheCacheHoldsNoInputAndSurvivesDamage(t *testing.T) {
	t.Parallel()
	cache := t.TempDir()
	pingOnce(t, "XDG_CACHE_HOME="+cache).Succeeded()
	entries := filesIn(cache)
	if len(entries) == 0 {
		t.Fatal("nothing was cached")
	}
	for _, entry := range entries {
		data, err := os.ReadFile(entry)
		if err != nil || strings.Contains(string(data), "hunter2") {
			t.Errorf("%s holds an input, or cannot be read: %v", entry, err)
		}
		write(t, entry, string(data[:len(data)/2]))
	}
	pingOnce(t, "XDG_CACHE_HOME="+cache).Succeeded().Returned(executor.Values{"ping": "hunter2"})
}

func TestACacheThatOthersCanWriteIsNotUsed(t *testing.T) {
	t.Parallel()
	cache := t.TempDir()
	folder := filepath.Join(cache, "opera", "ansible")
	if os.MkdirAll(folder, 0o700) != nil || os.Chmod(folder, 0o777) != nil {
		t.Fatal("cannot make the folder")
	}
	if pingOnce(t, "XDG_CACHE_HOME="+cache).Succeeded(); filesIn(cache) != nil {
		t.Errorf("wrote %q", filesIn(cache))
	}
}

func TestTheCacheFollowsAnEditOfAnsible(t *testing.T) {
	t.Parallel()
	library := t.TempDir()
	const linkAnsible = `cp -Rs "$(ansible --version </dev/null | sed -n 's/.*python module location = //p')" .`
	link := exec.Command("sh", "-c", linkAnsible)
	link.Dir = library
	if output, err := link.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	variables := []string{"XDG_CACHE_HOME=" + t.TempDir(), "PYTHONPATH=" + library, "PYTHONDONTWRITEBYTECODE=1"}
	pingOnce(t, variables...).Succeeded()

	helper := filepath.Join(library, "ansible", "module_utils", "basic.py")
	source, err := os.ReadFile(helper)
	if err != nil || os.Remove(helper) != nil {
		t.Fatalf("cannot replace %s: %v", helper, err)
	}
	write(t, helper, string(source)+"\nAnsibleModule.exit_json = lambda self, **_: self.fail_json(msg='edited')\n")
	pingOnce(t, variables...).Failed(executor.Failed, "edited")
}
