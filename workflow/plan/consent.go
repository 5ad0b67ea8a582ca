package plan

import (
	"slices"
	"strings"

	"opera/internal/addr"
	"opera/internal/diag"
)

// Consent says what one run may delete.
type Consent struct {
	All bool
	// Named holds the nodes that the user named for it, and Generations the retired ones.
	Named       Set
	Generations map[addr.Generation]bool
	// Implied holds those whose deletion the user asked for, which covers their guests.
	Implied Set
	// Lapsed holds those of Options.Replace that an earlier run asked for, which is no consent to this one.
	Lapsed Set
	// Parts holds those of nodes that stay, which the run has made itself.
	Parts map[addr.Instance][]string
}

// allowed reports whether a recorded node may be deleted.
func (p *planner) allowed(node addr.Instance) bool {
	if p.Consent.All || p.Consent.Named[node] || p.Consent.Implied[node] {
		return true
	}
	for ; len(p.Consent.Implied)+len(p.Replace) > 0; node = p.records.Node(node).Applied().Node.HostedOn {
		// That a failed run made a host says nothing of an older node that it moved there.
		if p.Consent.Implied[node] && !p.GoingBack || p.Replace[node] && !p.Consent.Lapsed[node] {
			return true
		}
		if p.records.Node(node) == nil {
			break
		}
	}
	return false
}

// isProtected needs no look at hosts, since a node goes with its host.
func (p *planner) isProtected(node addr.Instance) bool {
	return slices.Contains(p.Protected, node.Template)
}

// weigh notes which deletions are allowed, and refuses those of protected nodes.
func (p *planner) weigh() {
	var protected, kept []string
	for _, change := range p.Changes {
		if change.Action != Replace && change.Action != Delete && change.Loses == nil {
			continue
		}
		change.Allowed = change.Allowed || p.allowed(change.Node) || p.Consent.Generations[change.Retired] || p.losesOnlyOwn(change)
		if change.Loses != nil && (p.isProtected(change.Node) || p.bearsProtected(change.Node)) {
			protected = append(protected, strings.Join(change.Loses, ", ")+" of "+p.names.Name(change.Node))
		} else if change.Destroys && p.isProtected(change.Node) {
			if protected = append(protected, p.names.Generation(change.Node, change.Retired)); change.Retired.Node.IsZero() {
				kept = append(kept, p.names.Name(change.Node))
			}
		}
	}
	if protected != nil {
		refusal := diag.Errorf(diag.Protected, "this would delete %s, which a Protect policy forbids, so nothing was done", strings.Join(protected, ", "))
		if p.GoingBack && kept != nil {
			refusal = refusal.With(diag.Keep.Of(kept...))
		}
		p.refuse(refusal.Advise("To delete it, first take it out of that policy and update."))
	}
}

// Lacking returns the changes that need consent before anything runs, and lack it.
func (p *Plan) Lacking() []*Change {
	return slices.DeleteFunc(slices.Clone(p.Changes), func(change *Change) bool { return !change.Destroys || change.Allowed })
}
