// Bench-daemon measures a built opera daemon on Linux, with real Ansible: its
// start-up and idle memory with many deployments and schedules, how fast it
// reads while deploys run, and whether it grows over many runs.
//
//	go build ./cmd/opera && go run ./tools/bench-daemon -opera ./opera
//
// It exits 1 if a target is missed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"time"
)

func main() {
	binary := flag.String("opera", "opera", "the binary to measure")
	deployments := flag.Int("deployments", 1000, "how many deployments, each with a schedule")
	runs := flag.Int("runs", 1000, "how many runs of a playbook")
	flag.Parse()
	if *deployments < writers || *runs < 10*writers {
		log.Fatalf("it needs at least %d deployments and %d runs", writers, 10*writers)
	}
	if err := measure(context.Background(), *binary, *deployments, *runs); err != nil {
		log.Fatal(err)
	}
}

func measure(ctx context.Context, binary string, deployments, runs int) error {
	dir, err := os.MkdirTemp("", "opera-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	d, err := startDaemon(binary, dir)
	if err != nil {
		return err
	}
	if err := errors.Join(d.populate(ctx, deployments), d.stop()); err != nil {
		return err
	}

	started := time.Now()
	if d, err = startDaemon(binary, dir); err != nil {
		return err
	}
	startUp := time.Since(started)
	time.Sleep(3 * time.Second)
	idle, idleErr := d.usage()
	l, loadErr := d.load(ctx, deployments, runs)
	if err := errors.Join(idleErr, loadErr, d.stop()); err != nil {
		return err
	}
	fmt.Printf("%d deployments and schedules; %d runs, %d at a time; %d reads\n\n", deployments, runs, writers, len(l.reads))
	return report(
		figure{"Start-up", float64(startUp.Milliseconds()), "ms", 2000},
		figure{"Idle memory", idle.memory, "MB", 150},
		figure{"Read during runs, median", l.percentile(50), "ms", 50},
		figure{"Read during runs, p99", l.percentile(99), "ms", 50},
		growth("Memory", l.early.memory, l.late.memory, "MB"),
		growth("Goroutines", l.early.goroutines, l.late.goroutines, ""),
		growth("File handles", l.early.files, l.late.files, ""),
	)
}

type figure struct {
	name  string
	value float64
	unit  string
	limit float64
}

// growth counts as flat what ends within a quarter of where it was after a tenth of the runs.
func growth(name string, early, late float64, unit string) figure {
	return figure{fmt.Sprintf("%s after all runs (%.0f after a tenth)", name, early), late, unit, 1.25 * early}
}

func report(figures ...figure) (err error) {
	fmt.Println("| Figure | Measured | Target |\n|---|---|---|")
	for _, f := range figures {
		fmt.Printf("| %s | %.1f %s | under %.0f %s |\n", f.name, f.value, f.unit, f.limit, f.unit)
		if f.value >= f.limit {
			err = errors.Join(err, fmt.Errorf("missed: %s", f.name))
		}
	}
	return err
}
