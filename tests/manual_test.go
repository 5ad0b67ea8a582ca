package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	// A guide's steps are its console blocks, and the blocks that follow "as `FILE`:".
	guideStep = regexp.MustCompile("(?s)(?:as\\s`([^`]+)`:\n\n```\\w*|```console)\n(.*?)```")
	// An excerpt is a block that follows a link to the YAML file that it is from.
	excerpt   = regexp.MustCompile("(?s)\\]\\(([^)]+\\.yaml)\\):\n\n```yaml\n(.*?)```")
	codeBlock = regexp.MustCompile("(?s)```.*?```")
)

// follow does what a page of docs/ says, after replacing each old text in it by a new one. It saves
// the files and types the commands, each of which must print the lines under it. A command must fail if
// the first of those starts with ✗ or "error:", and succeed otherwise.
func (w *workspace) follow(page string, oldNew ...string) {
	w.t.Helper()
	w.setenv("PATH", filepath.Dir(binary)+":"+os.Getenv("PATH"))
	text := strings.NewReplacer(oldNew...).Replace(readPage(w.t, filepath.Join("../docs", page)))
	steps := guideStep.FindAllStringSubmatch(text, -1)
	if steps == nil {
		w.t.Fatalf("%s has nothing to do", page)
	}
	for _, step := range steps {
		if file := step[1]; file != "" {
			w.write(file, step[2])
			continue
		}
		for _, exchange := range strings.Split("\n"+strings.TrimSpace(step[2]), "\n$ ")[1:] {
			command, shown, _ := strings.Cut(exchange, "\n")
			if folder, moves := strings.CutPrefix(command, "cd "); moves {
				w.dir = w.path(folder)
				continue
			}
			if strings.HasPrefix(shown, "✗") || strings.HasPrefix(shown, "error:") {
				command = "! " + command
			}
			wantContains(w.t, w.shell(command), strings.Split(shown, "\n")...)
		}
	}
}

func readPage(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

func pages(t *testing.T) (paths []string) {
	for _, pattern := range []string{"../*.md", "../docs/*.md", "../examples/*/README.md"} {
		found, err := filepath.Glob(pattern)
		check(t, err)
		paths = append(paths, found...)
	}
	return paths
}

func TestTheManualsExcerptsAreInTheirFiles(t *testing.T) {
	t.Parallel()
	for _, page := range pages(t) {
		for _, match := range excerpt.FindAllStringSubmatch(readPage(t, page), -1) {
			rest, found := readPage(t, filepath.Join(filepath.Dir(page), match[1])), false
			for line := range strings.Lines(match[2]) {
				if _, rest, found = strings.Cut(rest, strings.TrimLeft(line, " ")); !found {
					t.Fatalf("%s: %s lacks %q", page, match[1], line)
				}
			}
		}
	}
}

func TestTheReadme(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	note := func(text string) string { return "- shell: echo " + text + " >> " + w.path("~/log") + "\n" }
	w.write("ansible.cfg", "[defaults]\ninventory = hosts\ngathering = explicit\n")
	w.write("hosts", "[db]\nd1\n[app]\na1\na2\n[all:vars]\nansible_connection=local\n")
	w.write("roles/postgres/tasks/main.yml", note("postgres"))
	w.write("roles/app/tasks/main.yml", note("app{{ version }}"))
	w.write("roles/app/tasks/remove.yml", note("removed"))
	w.follow("../README.md")
	wantEqual(t, "what ran", strings.Fields(w.read("~/log")), strings.Fields("postgres app1 app1 app2 app2 app1 app1"))
}

func TestTutorial(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.follow("tutorial.md", "8642", freePort(t, "127.0.0.1"))
	wantEqual(t, "what is left", listTree(t, w.home), nil)
}

func TestTheGuideToChanges(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.run("init", ".")
	w.run("deploy", "service.yaml", "--input=port="+freePort(t, "127.0.0.1"))
	w.follow("running.md")
	wantContains(t, w.read("~/opera-site/index.html"), "Welcome")
}

func TestTheGuideToFailures(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.follow("failures.md")
	w.run("plan", "--detailed-exitcode")
}

func TestTheGuideToReleases(t *testing.T) {
	t.Parallel()
	b := newBalanced(t, 35, 36, 37)
	b.dir = b.path("service")
	b.follow("rollouts.md", "10.0.0.2", "127.0.0.35", "10.0.0.3", "127.0.0.36", "10.0.0.4", "127.0.0.37", "8080", b.web)
	b.release("the guide", func() {}, b.greetings("Hi", 36, 37))
}

func TestTheExampleOfBuiltInTypesIsValid(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	block := codeBlock.FindString(readPage(t, "../docs/built-in-types.md"))
	w.write("service.yaml", strings.Trim(strings.TrimPrefix(block, "```yaml"), "`"))
	w.run("validate", "service.yaml")
}
