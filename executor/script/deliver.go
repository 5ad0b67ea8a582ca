package script

import (
	"fmt"
	"path"

	"opera/executor"
)

// deliver removes before it copies, since a file may take the place of a folder.
func deliver(c *conversation, op executor.Operation, contents executor.Contents, watch func(executor.Line)) error {
	for _, dropped := range op.Remove {
		task := "Remove " + dropped
		if op.Unedited[dropped] != "" {
			task += ", if it is as it was delivered"
		}
		watch(executor.Line{Kind: executor.TaskLine, Text: task})
		if err := c.call(nil, "withdraw", dropped, op.Unedited[dropped]); err != nil {
			return fmt.Errorf("cannot remove %s: %w", dropped, err)
		}
		c.touched = true
	}
	done, folders := &executor.Reads{}, map[string]bool{}
	for _, file := range op.Files {
		if file.DeployPath == "" {
			continue
		}
		var err error
		if folders[file.Path] = file.Folder; file.Folder {
			err = deliverFolder(c, file, done)
		} else {
			watch(executor.Line{Kind: executor.TaskLine, Text: "Copy " + file.Path + " to " + file.DeployPath})
			function := "deliver_alone"
			if folders[path.Dir(file.Path)] {
				function = "deliver"
			}
			err = send(c, file, contents, function, file.DeployPath)
		}
		if err != nil {
			return fmt.Errorf("cannot copy %s to %s: %w", file.Path, file.DeployPath, err)
		}
		c.touched = true
	}
	c.read = done
	return nil
}

func deliverFolder(c *conversation, file executor.File, done *executor.Reads) error {
	made, err := c.ask(nil, "deliver_folder", file.DeployPath, mode(file))
	if made == 1 {
		done.Made = append(done.Made, file.Path)
	}
	return err
}
