package script

import (
	"fmt"

	"opera/executor"
)

// deliver removes before it copies, since a file may take the place of a folder.
func deliver(c *conversation, op executor.Operation, contents executor.Contents, watch func(executor.Line)) error {
	for _, path := range op.Remove {
		watch(executor.Line{Kind: executor.TaskLine, Text: "Remove " + path})
		if err := c.call(nil, "withdraw", path); err != nil {
			return fmt.Errorf("cannot remove %s: %w", path, err)
		}
		c.touched = true
	}
	done := &executor.Reads{}
	for _, file := range op.Files {
		if file.DeployPath == "" {
			continue
		}
		if err := deliverOne(c, file, contents, done, watch); err != nil {
			return fmt.Errorf("cannot copy %s to %s: %w", file.Path, file.DeployPath, err)
		}
		c.touched = true
	}
	c.read = done
	return nil
}

func deliverOne(c *conversation, file executor.File, contents executor.Contents, done *executor.Reads, watch func(executor.Line)) error {
	if !file.Folder {
		watch(executor.Line{Kind: executor.TaskLine, Text: "Copy " + file.Path + " to " + file.DeployPath})
		return send(c, file, contents, "deliver", file.DeployPath)
	}
	made, err := c.ask(nil, "deliver_folder", file.DeployPath, mode(file))
	if made == 1 {
		done.Made = append(done.Made, file.Path)
	}
	return err
}
