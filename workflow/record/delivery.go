package record

import (
	"fmt"
	"slices"

	"opera/executor"
	"opera/state"
	"opera/topology"
	"opera/workflow/source/bundle"
)

// delivery returns the operation that copies a node's artifacts, or takes the last of them away.
func (s *Spec) delivery() *topology.Operation {
	switch {
	case s.Node == nil || !s.delivers() && !s.records.Get(s.ID).hasDelivered():
		return nil
	case s.Node.Compute:
		return &topology.Operation{Kind: string(executor.Delivery), Host: s.ID.Node}
	}
	return &topology.Operation{Kind: string(executor.Delivery), Host: s.Node.Host}
}

func (s *Spec) delivers() bool {
	return slices.ContainsFunc(s.Node.Artifacts, func(a topology.Artifact) bool { return a.DeployPath != "" && !a.External })
}

// hasDelivered reports whether a node's last delivery may have left files on its host.
func (e *Record) hasDelivered() bool {
	if e == nil {
		return false
	}
	last, attempted := e.Operations[Deliver]
	return attempted && (!last.Use.IsZero() || last.Outcome != state.Done || e.Applied().delivers())
}

// destination tells apart the logins under which one path may be different files.
func destination(host executor.Host) string {
	return fmt.Sprintf("%s@%s:%d", host.User, host.Address, host.Port)
}

// earlierUse returns what the operation used when it last ran. A delivery to
// another host says nothing of this one.
func (a *Attempt) earlierUse() state.Use {
	use := a.last.Use
	if a.Call.Name != Deliver {
		return use
	}
	if a.last.Outcome == "" {
		use = a.records.bequests[a.Call.Host][a.Call.Spec.ID]
	}
	if here := destination(a.Host); use.Host != here {
		return state.Use{Host: here}
	}
	return use
}

// bequeath leaves a deleted node's delivered files to the node that replaces it.
// A Compute takes with it those that lie on it.
func (e *Record) bequeath() {
	r, last := e.records, e.Operations[Deliver]
	if r.bequests == nil && last.Use.IsZero() {
		return
	}
	if node := e.Applied().Node; node.Compute {
		delete(r.bequests, e.Address.Node)
	} else if !last.Use.IsZero() {
		put2(&r.bequests, node.Host, e.Address, last.Use)
	}
}

// Dropped returns what a delivery takes off its host: as Stage.Dropped, less what other nodes put there.
func (a *Attempt) Dropped(stage *bundle.Stage) (paths []string, unedited map[string]string) {
	if paths, unedited = stage.Dropped(a.earlierUse()); paths == nil {
		return nil, nil
	}
	spare := func(other *Spec, view func() *View) {
		if other.ID == a.Call.Spec.ID || !slices.ContainsFunc(paths, other.puts) {
			return
		}
		compute := other.Node.Host
		if other.Node.Compute {
			compute = other.ID.Node
		}
		// An address that is not yet known may turn out to be this one.
		if address, _ := view().Address(compute); address == "" || address == a.Host.Address {
			paths = slices.DeleteFunc(paths, other.puts)
		}
	}
	for _, other := range a.records.Nodes() {
		spare(other.Applied(), other.AsApplied)
	}
	if a.Wanted != nil {
		for _, other := range a.Wanted.Nodes {
			spare(other, func() *View { return a.records.ViewOf(other, a.Wanted) })
		}
	}
	return paths, unedited
}

// puts reports whether a node delivers to a path, or has it as its path, as the built-in types do.
func (s *Spec) puts(hostPath string) bool {
	if own, has := s.Properties["path"]; has && isConstant(own) && bundle.SamePath(fmt.Sprint(Constant(own)), hostPath) {
		return true
	}
	return s.delivers() && s.Call(Deliver).Stage().Delivers(hostPath)
}
