package local

import (
	"path/filepath"

	"opera/executor"
)

// withLentKey puts the key that a script is lent for its login on this machine's
// disk. discard deletes it again.
func (e *Executor) withLentKey(op executor.Operation) (host executor.Host, discard func(), err error) {
	for _, lent := range op.Project.Lent {
		if op.Kind == executor.Playbook || lent.Path != op.Host.KeyFile {
			continue
		}
		folder, err := e.watchdog.Folder("key-")
		if err != nil {
			return op.Host, func() {}, err
		}
		lent.Path, op.Host.KeyFile = "key", filepath.Join(folder, "key")
		return op.Host, func() { e.watchdog.Discard(folder) }, stageLent(folder, lent)
	}
	return op.Host, func() {}, nil
}
