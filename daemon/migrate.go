package daemon

import "opera/daemon/records"

// migrate brings an older data folder to records.Format, by these steps in their order.
func (d *Daemon) migrate(folder *records.File) error {
	if err := checkKey(folder); err != nil {
		return err
	}
	return folder.Migrate([]records.Migration{
		{To: 2, Changes: []string{"events"}, Run: d.parts.Queue.ReframeEvents},
	})
}
