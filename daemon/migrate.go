package daemon

import (
	"context"

	"opera/daemon/queue"
	"opera/daemon/records"
)

// migrate brings an older data folder to records.Format, by these steps in their order.
func (d *Daemon) migrate(ctx context.Context, folder *records.File) error {
	if err := checkKey(folder); err != nil {
		return err
	}
	return folder.Migrate([]records.Migration{
		{To: 2, Changes: queue.Format1Folders, Run: func() error { return d.parts.Queue.MigrateFormat1(ctx) }},
	})
}
