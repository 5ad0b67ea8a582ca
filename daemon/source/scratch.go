package source

import (
	"os"

	"opera/internal/disk"
)

// scratchPrefix starts the store's folders that are still being filled.
const scratchPrefix = "incoming-"

// newScratch returns a folder to fill. With an age key it lies outside the data
// folder, which must never hold a source in plain.
func (s *Store) newScratch() (disk.Scratch, error) {
	if s.folder.Encrypts() {
		return disk.NewScratch()
	}
	dir, err := os.MkdirTemp(s.dir, scratchPrefix)
	return disk.Scratch{Dir: dir, Remove: func() { os.RemoveAll(dir) }}, err
}
