package script

import (
	"errors"
	"io"
	"path"
	"path/filepath"

	"opera/executor"
	"opera/executor/internal/tfstate"
	"opera/internal/disk"
)

// nodeFolder is where a host has its copy of the node's folder, inside the driver's.
const nodeFolder = "node"

// sendFolder puts back the node's *.tfstate files, and copies its folder to a host that needs it.
func sendFolder(c *conversation, op executor.Operation, remote bool) error {
	states, err := tfstate.Kept(op.Folder.Path)
	for name, data := range states {
		if err == nil && filepath.IsLocal(name) {
			err = receive(c, path.Join(workFolder, name), data, "600")
		}
	}
	if err != nil || !remote || !op.Folder.Named {
		return err
	}
	packed, err := disk.Folder(op.Folder.Path).Pack()
	if err == nil && len(packed) > executor.MaxFolderBytes {
		err = executor.ErrFolderTooLarge
	}
	if err == nil {
		err = receive(c, nodeFolder+".tgz", packed, "600")
	}
	if err != nil {
		return err
	}
	return c.call(nil, "open_node")
}

// awaitFolder reads the archive in which a host hands back what is to be kept.
func (c *conversation) awaitFolder() error {
	size, err := c.await("kept")
	switch {
	case err != nil:
		return err
	case size < 0:
		c.keptErr = errors.New("its host could not pack it, and still has it in a temporary folder named opera-*; install tar and gzip there, and leave only readable files in it")
	case size > executor.MaxFolderBytes:
		c.keptErr = executor.ErrFolderTooLarge
		_, err = io.CopyN(io.Discard, c.reports, int64(size))
	default:
		c.kept = make([]byte, size)
		if _, err = io.ReadFull(c.reports, c.kept); err != nil {
			c.kept = nil
		}
	}
	return err
}

// takeBack makes what a host has handed back the content of the node's folder.
func takeBack(c *conversation, op executor.Operation) error {
	if len(c.kept) == 0 {
		return c.keptErr
	}
	returned := disk.Folder(op.Folder.Path + ".returned")
	defer returned.Remove() //nolint:errcheck // all that counts has been moved out
	if err := returned.Unpack(c.kept); err != nil {
		return err
	}
	if op.Folder.Named {
		if err := disk.Folder(op.Folder.Path).ReplaceBy(disk.Folder(returned.Join(nodeFolder))); err != nil {
			return err
		}
	}
	return tfstate.Keep(op, returned.Join(workFolder), returned.Join(workFolder))
}

// keepStates keeps the *.tfstate files of a script that ran on this machine, in parent.
func keepStates(c *conversation, op executor.Operation, parent string) error {
	if c.unguard == nil {
		return nil
	}
	defer c.unguard()
	work := filepath.Join(parent, workFolder)
	return tfstate.Keep(op, work, work)
}
