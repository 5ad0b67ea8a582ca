package deadline

import (
	"testing"
	"time"
)

func TestOnlyWorkCounts(t *testing.T) {
	const limit = 50 * time.Millisecond
	d := Start(limit)
	defer d.Stop()
	start := d.checked
	if time.Sleep(2 * limit); d.Passed() {
		t.Fatal("it passed during a wait")
	}
	d.Extend(limit)
	for !d.Passed() {
		continue
	}
	if used := threadTime() - start; used < 2*limit {
		t.Errorf("it passed after %v", used)
	}
}

func TestRefundsAreNotSavedUp(t *testing.T) {
	const limit = 20 * time.Millisecond
	d := Start(limit)
	defer d.Stop()
	for start := threadTime(); threadTime()-start < 3*limit; {
		if d.Refund(time.Second); d.Passed() {
			t.Fatal("it passed during progress")
		}
	}
	for !d.Passed() { // It would take hours if they were.
		continue
	}
}
