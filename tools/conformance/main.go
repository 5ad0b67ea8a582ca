// Conformance runs `opera validate --standard` on a suite of TOSCA files and
// compares its verdicts with those of the suite's authors.
//
//	go run ./tools/conformance OPERA FOLDER...
//
// Each FOLDER holds an expected.tsv: a path, a tab, and "ok" or "error". The
// verdicts that opera is known to miss are in misses.tsv, each with its reason.
// Any other miss fails the run, and so does a known one that now passes.
package main

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

//go:embed misses.tsv
var knownMisses string

const timeLimit = 20 * time.Second

func main() {
	if len(os.Args) < 3 {
		fmt.Fprintln(os.Stderr, "usage: conformance OPERA FOLDER...")
		os.Exit(2)
	}
	reasons := map[string]string{}
	for _, miss := range rows(knownMisses) {
		reasons[miss.path] = miss.text
	}
	status := 0
	for _, folder := range os.Args[2:] {
		if err := run(os.Stdout, folder, reasons, func(file string) string { return verdict(os.Args[1], file) }); err != nil {
			fmt.Fprintln(os.Stderr, err)
			status = 1
		}
	}
	os.Exit(status)
}

type row struct{ path, text string }

func rows(table string) []row {
	var all []row
	for line := range strings.Lines(table) {
		if path, text, ok := strings.Cut(strings.TrimSpace(line), "\t"); ok {
			all = append(all, row{path, text})
		}
	}
	return all
}

// run judges each file of the suite in folder, and prints the misses and the score.
func run(out io.Writer, folder string, reasons map[string]string, judge func(file string) string) error {
	listing, err := os.ReadFile(filepath.Join(folder, "expected.tsv"))
	if err != nil {
		return err
	}
	judged, right, surprises := 0, 0, 0
	for _, expected := range rows(string(listing)) {
		file := filepath.Join(folder, expected.path)
		if _, err := os.Stat(file); err != nil {
			fmt.Fprintf(out, "absent      %s: listed, but not in the folder\n", expected.path)
			continue
		}
		judged++
		got, reason := judge(file), reasons[expected.path]
		switch {
		case got == expected.text && reason == "":
			right++
		case got == expected.text:
			right, surprises = right+1, surprises+1
			fmt.Fprintf(out, "NOW PASSES  %s: remove it from misses.tsv\n", expected.path)
		case reason != "" && (got == "ok" || got == "error"):
			fmt.Fprintf(out, "known miss  %s: %s\n", expected.path, reason)
		default:
			surprises++
			fmt.Fprintf(out, "MISS        %s: %s, expected %s\n", expected.path, got, expected.text)
		}
	}
	if judged == 0 {
		return fmt.Errorf("%s holds no files to judge", folder)
	}
	fmt.Fprintf(out, "%s: %d of %d (%.1f%%)\n", filepath.Base(folder), right, judged, 100*float64(right)/float64(judged))
	if surprises > 0 {
		return fmt.Errorf("%s: %d unexpected results", folder, surprises)
	}
	return nil
}

// verdict returns "ok", "error", or what else became of validating a file.
func verdict(opera, file string) string {
	ctx, cancel := context.WithTimeout(context.Background(), timeLimit)
	defer cancel()
	command := exec.CommandContext(ctx, opera, "validate", "--standard", file)
	output, err := command.CombinedOutput()
	switch {
	case err == nil:
		return "ok"
	case command.ProcessState.ExitCode() == 1 && !bytes.Contains(output, []byte("goroutine ")):
		return "error"
	}
	return err.Error()
}
