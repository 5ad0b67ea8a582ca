package deadline

import (
	"testing"
	"time"
)

func TestOnlyWorkCounts(t *testing.T) {
	const limit = 50 * time.Millisecond
	d := Start(limit)
	defer d.Stop()
	if time.Sleep(2 * limit); d.Passed() {
		t.Fatal("it passed during a wait")
	}
	d.Extend(limit)
	for !d.Passed() {
		continue
	}
	if used := threadTime() - d.start; used < 2*limit {
		t.Errorf("it passed after %v", used)
	}
}
