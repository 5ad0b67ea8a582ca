package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestTutorial types each command of the tutorial and saves each of its files.
func TestTutorial(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/tutorial.md")
	check(t, err)
	w := newWorkspace(t)
	w.setenv("PATH", filepath.Dir(binary)+":"+os.Getenv("PATH"))
	text := strings.ReplaceAll(string(page), "8642", freePort(t, "127.0.0.1"))
	blocks := regexp.MustCompile("(?s)(?:as\\s`([^`]+)`:\n\n```yaml|```console)\n(.*?)```").FindAllStringSubmatch(text, -1)
	wantEqual(t, "blocks understood", len(blocks), strings.Count(text, "```")/2)
	for _, block := range blocks {
		if file := block[1]; file != "" {
			w.write(file, block[2])
			continue
		}
		var printed string
		for line := range strings.SplitSeq(strings.TrimSpace(block[2]), "\n") {
			command, isCommand := strings.CutPrefix(line, "$ ")
			if folder, moves := strings.CutPrefix(command, "cd "); moves {
				w.dir = w.path(folder)
			} else if isCommand {
				printed = w.shell(command)
			} else {
				wantContains(t, printed, line)
			}
		}
	}
	wantEqual(t, "what is left", listTree(t, w.home), nil)
}
