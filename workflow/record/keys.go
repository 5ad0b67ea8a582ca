package record

// KeysOf returns the keys of a template's recorded instances, in order, or nil.
func (r *Records) KeysOf(template string) (keys []any) {
	for _, recorded := range r.Nodes() {
		if node := recorded.Address.Node; string(node.Template) == template && node.Key != "" {
			keys = append(keys, node.Key)
		}
	}
	return keys
}
