package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"syscall"
)

// firstCollection is how far the program grows before memory is first collected, in place of 4 MB.
// Reading a service keeps most of what it allocates, so early collections free little.
const firstCollection = 80 << 20

// collectorIsSet says that the user has tuned the collector.
var collectorIsSet = os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") != ""

// pauseCollector comes first of all, since even the tree of commands would set off a collection.
func pauseCollector() {
	if !collectorIsSet {
		debug.SetGCPercent(-1)
	}
}

// resumeCollector has a server collect as usual, and any other command from firstCollection on.
func resumeCollector(isServer bool) {
	const usual = 100
	switch {
	case collectorIsSet && !isServer:
		limitSlack()
	case collectorIsSet:
	case isServer:
		debug.SetGCPercent(usual)
	default:
		debug.SetMemoryLimit(firstCollection)
		afterCollection(func() {
			// The first frees the YAML library's tree, and what is built next fits in that room.
			debug.SetGCPercent(3 * usual)
			limitSlack()
			afterCollection(func() { debug.SetGCPercent(usual) })
		})
	}
}

func afterCollection(do func()) { runtime.AddCleanup(new([64]byte), func(do func()) { do() }, do) }

// limitSlack makes the collector work harder near 1 GB, so that a vast input is
// read or refused within that. It is no cap: a run that needs more gets it.
func limitSlack() {
	softLimit := uint64(750 << 20)
	// Under `ulimit -v`, Go's own reserved addresses count too.
	const reserved = 800 << 20
	var addresses syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &addresses) == nil && addresses.Cur > reserved {
		softLimit = min(softLimit, addresses.Cur-reserved)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(softLimit))
	}
}
