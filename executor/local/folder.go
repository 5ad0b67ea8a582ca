package local

import (
	"fmt"
	"maps"
	"path/filepath"

	"opera/executor"
	"opera/executor/internal/tfstate"
	"opera/internal/disk"
)

// provideFolder gives an operation the path of its node's folder, or of a copy that lasts until done.
func (e *Executor) provideFolder(op *executor.Operation) (done func(), err error) {
	if done = func() {}; op.Kind == executor.Delivery {
		return done, nil
	}
	if op.Folder.Path == "" {
		private, err := e.watchdog.Folder("node-")
		if err != nil {
			return nil, err
		}
		op.Folder.Path, done = filepath.Join(private, "copy"), func() { e.watchdog.Discard(private) }
		if err := disk.Folder(op.Folder.Path).Unpack(op.Folder.Packed); err != nil {
			done()
			return nil, fmt.Errorf("cannot unpack the node's folder: %w", err)
		}
	}
	inputs := executor.Values{}
	maps.Copy(inputs, op.Inputs)
	inputs[executor.FolderInput], op.Inputs = op.Folder.Path, inputs
	return done, nil
}

// keepingStates runs an operation with its node's *.tfstate files around work, which lies in private.
func (e *Executor) keepingStates(op executor.Operation, private, work string, run func() executor.Result) executor.Result {
	if err := tfstate.PutBack(op.Folder.Path, private, work); err != nil {
		return executor.Refused(fmt.Errorf("cannot put the node's *.tfstate back: %w", err))
	}
	release, err := e.watchdog.Guard(op.Folder.Path, private, work)
	if err != nil {
		return executor.Refused(err)
	}
	defer release()
	result := run()
	result.LoseFolder(tfstate.Keep(op, private, work))
	return result
}
