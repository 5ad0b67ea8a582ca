package temporal

import (
	"os"
	"testing"

	"opera/executor"
	"opera/internal/disk"
)

func TestAWorkerGoesOnWithWhatADeadOneWrote(t *testing.T) {
	worker := &Worker{options: WorkerOptions{CacheDir: t.TempDir()}}
	borrow := func(packed []byte) *loan {
		l, err := worker.borrow(&executor.Operation{Folder: executor.Folder{ID: "id", Packed: packed}})
		if err != nil {
			t.Fatal(err)
		}
		return l
	}
	if err := os.WriteFile(borrow(nil).folder.Join("machine"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	// One died in its operation, and the next before it had handed its result in.
	for range 2 {
		var o outcome
		if err := borrow(nil).giveBack(&o); err != nil || o.Folder == nil {
			t.Fatalf("the file is lost: %v", err)
		}
	}
	other := disk.Folder(t.TempDir())
	_ = os.Mkdir(other.Join("newer"), 0o700)
	packed, _ := other.Pack()
	if folder := borrow(packed).folder; disk.Exists(folder.Join("machine")) || !disk.Exists(folder.Join("newer")) {
		t.Fatal("a folder that has changed since did not win")
	}
}
