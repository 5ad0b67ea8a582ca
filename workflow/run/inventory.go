package run

import (
	"opera/workflow/record"
)

// inventoryLocks are those of a playbook that runs on a whole inventory: no other
// does meanwhile, nor anything on the hosts that the service has from an inventory.
func (l *loop) inventoryLocks(call *record.Call) []lock {
	if !call.Play.Whole || l.Workers != 0 {
		return nil
	}
	locks, view := []lock{{host: "the inventory " + call.Play.Inventory}}, l.Records.Current()
	for _, node := range l.Records.Nodes() {
		if node.Address.Node.Key == "" || !node.Applied().Node.Compute {
			continue
		}
		if host, err := view.Host(node.Address.Node); err == nil && host.Name != "" {
			locks = append(locks, lock{host: host.Address})
		}
	}
	return locks
}
