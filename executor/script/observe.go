package script

import (
	"path"
	"strings"

	"opera/executor"
)

// maxUnreadBytes bounds what is kept of the driver's list of unread files.
const maxUnreadBytes = 64 << 20

// awaitUnread reads the driver's list of what the script left alone.
func (c *conversation) awaitUnread() error {
	if _, err := c.await("unread"); err != nil {
		return err
	}
	var list strings.Builder
	for {
		line, _, err := c.reports.ReadLine()
		switch {
		case err != nil:
			return errEnded
		case string(line) == c.mark+" listed":
			c.unread = list.String()
			return nil
		case list.Len() < maxUnreadBytes:
			list.WriteString(string(line) + "\n")
		}
	}
}

// reads turns that list around. It returns nil if the list is cut short, or holds
// what the driver itself has read.
func reads(files []executor.File, list string) *executor.Reads {
	unread := map[string]bool{}
	for line := range strings.SplitSeq(list, "\n") {
		unread[line] = true
	}
	if !unread["end"] || unread["."] || unread["./probe"] {
		return nil
	}
	seen := &executor.Reads{}
	for _, file := range append([]executor.File{{Path: "."}}, files...) {
		if !unread["./"+path.Join(workFolder, file.Path)] {
			seen.Paths = append(seen.Paths, file.Path)
		}
	}
	return seen
}
