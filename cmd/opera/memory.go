package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"syscall"
)

// delayFirstCollection lets the heap reach 64 MB, not 4, before it is first collected.
// Reading a service keeps most of what it allocates, so early collections free little.
// From then on the collector works as usual.
func delayFirstCollection() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(1600)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}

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
