package playbooks

import (
	"path"
	"slices"

	"opera/internal/addr"
	"opera/topology"
)

// folders holds what the nodes of a graph have to do with each other's folders.
type folders struct {
	byID map[addr.Instance]node
	// byPath holds the Directory or Checkout at each place.
	byPath map[place]node
	// purgers remembers the answers of purgersOf.
	purgers map[addr.Instance][]addr.Instance
}

// A place is a path on a host. With become, ~ is another folder.
type place struct {
	host      addr.Instance
	path      string
	rootsHome bool
}

// completeFolders has a node wait for the Directory or Checkout that it lies in,
// and so go before it. Where a Directory takes its content with it, the nodes
// that need it are configured again once it has been replaced.
func completeFolders(nodes []node) {
	f := folders{byID: map[addr.Instance]node{}, byPath: map[place]node{}, purgers: map[addr.Instance][]addr.Instance{}}
	anyPurges := false
	for _, n := range nodes {
		if at, known := n.place(); known && n.running(create, "directory-create.yaml", "checkout-create.yaml") != nil {
			f.byPath[at] = n
		}
		anyPurges = anyPurges || n.purges()
	}
	if len(f.byPath) == 0 && !anyPurges {
		return
	}
	for _, n := range nodes {
		f.byID[n.ID.Node] = n
	}
	for _, n := range nodes {
		f.putAfterFolder(n)
	}
	for _, n := range nodes {
		if anyPurges {
			f.followPurgers(n)
		}
	}
}

func (n node) place() (place, bool) {
	operation := n.running(create, pathCreators...)
	if operation == nil {
		return place{}, false
	}
	text, known := plainText(operation.Inputs["wanted_path"])
	return place{n.Host, path.Clean(text), !path.IsAbs(text) && operation.Inputs["as_root"].Value == true}, known
}

func (n node) purges() bool {
	operation := n.running("Standard.delete", "directory-delete.yaml")
	return operation != nil && operation.Inputs["purge"].Value != false
}

func (n node) needs() []addr.Instance {
	needed := slices.Clone(n.After)
	for _, r := range n.Relationships {
		needed = append(needed, r.ID.Target)
	}
	return needed
}

func (n node) waitFor(other addr.Instance) {
	if !slices.Contains(n.needs(), other) {
		n.After = slices.SortedFunc(slices.Values(append(slices.Clip(n.After), other)), addr.Instance.Compare)
	}
}

func (f folders) putAfterFolder(n node) {
	at, known := n.place()
	for known && at.path != path.Dir(at.path) {
		at.path = path.Dir(at.path)
		folder, found := f.byPath[at]
		if found && !slices.Contains(n.needs(), folder.ID.Node) && !f.waitsFor(folder, n.ID.Node, map[addr.Instance]bool{}) {
			n.waitFor(folder.ID.Node)
		}
		known = !found
	}
}

func (f folders) waitsFor(n node, other addr.Instance, seen map[addr.Instance]bool) bool {
	seen[n.ID.Node] = true
	return slices.ContainsFunc(n.needs(), func(id addr.Instance) bool { return id == other || !seen[id] && f.waitsFor(f.byID[id], other, seen) })
}

// purgersOf returns the purging Directories on a node's host that it needs, itself or through others there.
func (f folders) purgersOf(n node) []addr.Instance {
	found, known := f.purgers[n.ID.Node]
	if known {
		return found
	}
	f.purgers[n.ID.Node] = nil // A graph with errors may have a cycle.
	for _, id := range n.needs() {
		if needed := f.byID[id]; needed.Host == n.Host {
			if found = append(found, f.purgersOf(needed)...); needed.purges() {
				found = append(found, id)
			}
		}
	}
	slices.SortFunc(found, addr.Instance.Compare)
	f.purgers[n.ID.Node] = slices.Compact(found)
	return f.purgers[n.ID.Node]
}

// followPurgers gives configure an input that changes when such a Directory is made anew.
// The playbooks only name it, which makes it count.
func (f folders) followPurgers(n node) {
	operation := n.running(configure, "directory-configure.yaml", "file-configure.yaml", "checkout-configure.yaml", "command-configure.yaml")
	if operation == nil || f.purgersOf(n) == nil {
		return
	}
	ids := topology.Expr{Func: "concat"}
	for _, id := range f.purgersOf(n) {
		ids.Args = append(ids.Args, topology.Expr{Ref: &topology.Ref{Entity: id.Entity(), Name: "id"}})
	}
	n.Operations[configure] = withInput(operation, "purged_folders", ids)
	// A change counts only in what a node waits for itself, and not through others.
	for _, id := range f.purgersOf(n) {
		n.waitFor(id)
	}
}
