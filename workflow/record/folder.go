package record

import "opera/state"

// SetFolder says which folder of the state is the entity's own, or with "" that none is.
func (e *Record) SetFolder(id string) { e.edit().Folder = id }

// Owner returns the record of the node in whose lifecycle a relationship's operation runs, or nil.
func (r *Records) Owner(call *Call, link *Record) *Record {
	if link != nil && link.Retired.Node == call.Node() {
		return r.Find(state.Key{Address: call.Node().Entity(), Retired: link.Retired})
	}
	return r.Node(call.Node())
}

// SharingFolder returns the earlier generations of a node that still have the folder of its live one.
func (e *Record) SharingFolder() (earlier []*Record) {
	if live := e.records.Get(e.Address); live != nil && live.Folder != "" && !e.Address.IsRelationship() {
		for _, generation := range live.Earlier() {
			if generation.Folder == live.Folder {
				earlier = append(earlier, generation)
			}
		}
	}
	return earlier
}
