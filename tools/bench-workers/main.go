// Bench-workers measures, on Linux, what it costs a built opera to run
// operations on workers. It starts a Temporal server of its own, so `temporal`
// must be on the PATH.
//
//	make bench-workers
//
// It exits 1 if a target is missed.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"time"
)

const (
	mostAddedCost = 100 * time.Millisecond
	leastSpeedUp  = 3.5
)

func main() {
	binary := flag.String("opera", "bin/opera", "the binary to measure")
	flag.Parse()
	r, err := startRig(*binary)
	if err != nil {
		log.Fatal(err)
	}
	missed := false
	for _, measure := range []func(*rig) error{addedCost, speedUp, ceiling, upkeep, transfer} {
		if err := measure(r); err != nil {
			log.Print(err)
			missed = true
		}
	}
	r.close()
	if missed {
		os.Exit(1)
	}
}

// addedCost runs empty scripts one after the other, here and on a worker.
func addedCost(r *rig) error {
	const count = 40
	defer r.startWorkers(1, 1)()
	added := func(operations int) (time.Duration, error) {
		s := service{operations: operations, atOnce: 1, script: "true"}
		remote, remoteErr := r.deploy(s)
		s.local = true
		local, localErr := r.deploy(s)
		return remote.wall - local.wall, errors.Join(remoteErr, localErr)
	}
	one, oneErr := added(1)
	many, manyErr := added(count + 1)
	if err := errors.Join(oneErr, manyErr); err != nil {
		return err
	}
	each := (many - one) / count
	fmt.Printf("added to an operation: %.0f ms (target: under %s)\n", milliseconds(each), mostAddedCost)
	fmt.Printf("added to a command:    %.0f ms\n", milliseconds(one-each))
	if each >= mostAddedCost {
		return errors.New("the added cost misses its target")
	}
	return nil
}

// speedUp runs operations that wait on 1, 2 and 4 workers.
func speedUp(r *rig) error {
	var alone time.Duration
	var ratio float64
	for _, workers := range []int{1, 2, 4} {
		stop := r.startWorkers(workers, 2)
		cost, err := r.deploy(service{operations: 16, atOnce: 16, script: "sleep 3"})
		stop()
		if err != nil {
			return err
		}
		if workers == 1 {
			alone = cost.wall
		}
		ratio = alone.Seconds() / cost.wall.Seconds()
		fmt.Printf("16 waits of 3 s, 2 at a time on each of %d workers: %.1f s, %.2fx\n", workers, cost.wall.Seconds(), ratio)
	}
	if ratio < leastSpeedUp {
		return fmt.Errorf("four workers miss the target of %.1fx", leastSpeedUp)
	}
	return nil
}

// ceiling runs empty scripts as fast as this machine can.
func ceiling(r *rig) error {
	const count = 200
	defer r.startWorkers(4, 10)()
	cost, err := r.deploy(service{operations: count, atOnce: 40, script: "true"})
	if err != nil {
		return err
	}
	fmt.Printf("flat out: %.0f operations a second; CPU for each: coordinator %.1f ms, Temporal %.1f ms\n",
		count/cost.wall.Seconds(), milliseconds(cost.coordinator)/count, milliseconds(cost.server)/count)
	return nil
}

// upkeep finds what it costs to keep an operation running, from the difference
// between short and long waits.
func upkeep(r *rig) error {
	const count, seconds = 40, 20
	defer r.startWorkers(4, count/4)()
	short, shortErr := r.deploy(service{operations: count, atOnce: count, script: "sleep 3"})
	long, longErr := r.deploy(service{operations: count, atOnce: count, script: fmt.Sprint("sleep ", 3+seconds)})
	if err := errors.Join(shortErr, longErr); err != nil {
		return err
	}
	fmt.Printf("CPU for each second of a running operation: coordinator %.2f ms, Temporal %.2f ms\n",
		milliseconds(long.coordinator-short.coordinator)/count/seconds, milliseconds(long.server-short.server)/count/seconds)
	return nil
}

// transfer sends a large file, and then finds it in the cache.
func transfer(r *rig) error {
	const mebibytes = 128
	defer r.startWorkers(1, 1)()
	s := service{operations: 1, atOnce: 1, script: "true", fileBytes: mebibytes << 20}
	sent, sentErr := r.deploy(s)
	cached, cachedErr := r.deploy(s)
	if err := errors.Join(sentErr, cachedErr); err != nil {
		return err
	}
	fmt.Printf("a file of %d MiB: %.1f s when sent, %.1f s when cached; %.0f MiB a second\n",
		mebibytes, sent.wall.Seconds(), cached.wall.Seconds(), mebibytes/(sent.wall-cached.wall).Seconds())
	return nil
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
