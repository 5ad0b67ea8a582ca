package state

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"opera/internal/addr"
	"opera/internal/value"
	"opera/topology"
)

// Format 1 kept a fingerprint of the values and files that each operation ran with.
// Today the entity's Spec and Seen say that, and Apart and Pinned the exceptions.

var (
	hostAddresses = []string{"public_address", "private_address"}
	hostSettings  = []string{"ssh_user", "ssh_key_file", "ssh_port", "ssh_jump_host", "worker_queue"}
)

// formerDigestLength is how much of a file's digest a fingerprint held.
const formerDigestLength = 20

// answers holds values of attributes, in today's form.
type answers map[addr.Attribute]json.RawMessage

func (u *upgrade) addSeen(node *formerNode) {
	forTeardown := answers{}
	for id, values := range node.Seen {
		for name, seen := range values {
			forTeardown[addr.Attribute{Entity: u.address(id), Name: name}] = u.value(seen)
		}
	}
	for _, d := range u.parts(node) {
		known := maps.Clone(forTeardown)
		// The earliest read wins, so that a change which an operation has yet to follow stays one.
		names := slices.SortedFunc(maps.Keys(d.calls), func(a, b string) int { return cmp.Or(d.calls[b].Run-d.calls[a].Run, cmp.Compare(a, b)) })
		for _, name := range append(names, createName) {
			for _, read := range d.calls[name].Fingerprint.Reads {
				if read.Later != nil {
					read.Value = read.Later
				}
				known[addr.Attribute{Entity: u.address(read.Entity), Name: read.Name}] = u.value(read.Value)
			}
		}
		maps.DeleteFunc(known, func(attribute addr.Attribute, _ json.RawMessage) bool {
			return attribute.Entity == d.Address || attribute.Name == "state" || u.follows(d, attribute, forTeardown[attribute])
		})
		for _, attribute := range d.reads() {
			if found, _ := u.lookup(known)(attribute); found != nil || !slices.Contains(hostSettings, attribute.Name) {
				fixed := u.result(attribute) == nil && u.written(attribute).Value != nil
				d.Seen = append(d.Seen, Seen{Attribute: attribute, Value: value.Encode(found), Fixed: fixed})
			}
		}
	}
}

// follows reports whether a later result takes the place of what an entity read: one
// of its own node's, or the new address of a machine that was restarted by hand.
func (u *upgrade) follows(d *draft, attribute addr.Attribute, forTeardown json.RawMessage) bool {
	result := u.result(attribute)
	if result == nil {
		return false
	}
	by, node := result.By, d.Address.Node
	return by.Entity.Node == node || by.Entity.Target == node ||
		slices.Contains(hostAddresses, attribute.Name) && by.Name != createName && bytes.Equal(result.Value, forTeardown)
}

// reads lists the attributes of others that the Spec names, and those of its hosts, in order.
func (d *draft) reads() (attributes []addr.Attribute) {
	all := []map[string]topology.Expr{d.spec.Properties, d.spec.Attributes}
	hosts := []addr.Instance{d.deliversTo}
	for _, operation := range d.spec.Operations {
		all, hosts = append(all, operation.Inputs), append(hosts, operation.Host)
	}
	for _, exprs := range all {
		for _, expr := range exprs {
			attributes = slices.AppendSeq(attributes, expr.Refs())
		}
	}
	for _, host := range hosts {
		for _, name := range slices.Concat(hostAddresses, hostSettings) {
			attributes = append(attributes, addr.Attribute{Entity: host.Entity(), Name: name})
		}
	}
	attributes = slices.DeleteFunc(attributes, func(a addr.Attribute) bool {
		return a.Entity.Node.IsZero() || a.Entity == d.Address || a.Name == "state"
	})
	slices.SortFunc(attributes, func(a, b addr.Attribute) int { return cmp.Or(a.Entity.Compare(b.Entity), cmp.Compare(a.Name, b.Name)) })
	return slices.Compact(attributes)
}

// lookup answers from what is known, and else from the records.
func (u *upgrade) lookup(known answers) topology.Lookup {
	begun := map[addr.Attribute]any{}
	var lookup topology.Lookup
	lookup = func(attribute addr.Attribute) (found any, err error) {
		if encoded, isKnown := known[attribute]; isKnown {
			return value.Decode(encoded)
		}
		if result := u.result(attribute); result != nil {
			return value.Decode(result.Value)
		}
		if _, isBegun := begun[attribute]; !isBegun {
			begun[attribute] = nil // what depends on itself has no value
			found, err = u.written(attribute).Eval(lookup)
			begun[attribute] = found
		}
		return begun[attribute], err
	}
	return lookup
}

func (u *upgrade) result(attribute addr.Attribute) *Result {
	if d := u.drafts[attribute.Entity]; d != nil {
		if result, found := d.Results[attribute.Name]; found {
			return &result
		}
	}
	return nil
}

func (u *upgrade) written(attribute addr.Attribute) topology.Expr {
	d := u.drafts[attribute.Entity]
	if d == nil {
		return topology.Expr{}
	}
	if expr, found := d.spec.Attributes[attribute.Name]; found {
		return expr
	}
	return d.spec.Properties[attribute.Name]
}

// markApart finds the operations that ran with another revision than their Spec's,
// as after a resume with changed values. Else that change would never be applied.
func (u *upgrade) markApart() {
	ranWith, digests := map[int]int{}, map[int]map[string]bool{}
	for _, run := range u.runs {
		ranWith[run.Number] = run.Revision
	}
	for _, revision := range u.revisions {
		digests[revision.Number] = map[string]bool{}
		for _, file := range revision.Files {
			digests[revision.Number][shortened(file.Digest)] = true
		}
	}
	for _, d := range u.drafts {
		for name, call := range d.calls {
			operation, revision := d.Operations[name], ranWith[call.Run]
			if operation.Outcome != Done || !formerWayUp().MatchString(name) || revision == d.Revision {
				continue
			}
			switch sameInputs := u.ranWithInputs(d.spec.Operations[name], call); {
			case sameInputs && call.ranWithFiles(digests[d.Revision]):
			case sameInputs && call.ranWithFiles(digests[revision]) && u.holdsPrimary(revision, d.spec.Operations[name]):
				setEntry(&d.Pinned, name, revision)
			case revision > d.Revision:
				operation.Apart = revision
			default:
				operation.Apart = Stray
			}
			d.Operations[name] = operation
		}
	}
}

func shortened(digest string) string { return digest[:min(len(digest), formerDigestLength)] }

func (o formerOperation) ranWithFiles(digests map[string]bool) bool {
	for _, digest := range o.Fingerprint.Files {
		if !digests[shortened(digest)] {
			return false
		}
	}
	return true
}

func (u *upgrade) holdsPrimary(revision int, operation *topology.Operation) bool {
	return operation != nil && slices.ContainsFunc(u.revision(revision).Files, func(file File) bool { return file.Location == operation.Primary.Location })
}

func (u *upgrade) ranWithInputs(operation *topology.Operation, call formerOperation) bool {
	known := answers{}
	for _, read := range call.Fingerprint.Reads {
		known[addr.Attribute{Entity: u.address(read.Entity), Name: read.Name}] = u.value(read.Value)
	}
	for name, stored := range call.Fingerprint.Inputs {
		if operation == nil {
			return false
		}
		was, _ := value.Decode(u.value(stored))
		is, _ := operation.Inputs[name].Eval(u.lookup(known))
		if !bytes.Equal(value.Encode(value.Plain(was)), value.Encode(value.Plain(is))) {
			return false
		}
	}
	return true
}
