package process

import (
	"fmt"
	"os"

	"opera/internal/disk"
)

// Guard has the watchdog, should opera die before release, move the *.tfstate files
// that were written since then within private to a node's folder. The next user
// of that folder waits for this. private comes from Folder, and work lies in it.
func (w *Watchdog) Guard(folder, private, work string) (release func(), err error) {
	orders := private + ".rescue"
	if err := os.WriteFile(orders, fmt.Appendf(nil, "%s\n%s\n", folder, work), disk.FileMode); err != nil {
		return nil, err
	}
	unmark, err := disk.Folder(folder).MarkBusy(w.cmd.Process.Pid, orders)
	return func() { unmark(); os.Remove(orders) }, err
}
