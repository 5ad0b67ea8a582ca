package record

// Import records a node as already there, just as it is wanted, with attributes given as text.
func (r *Records) Import(node *Spec, wanted *Wanted, attributes map[string]string) {
	was := r.Get(node.ID).thing()
	r.Adopt(node, wanted, nil)
	record := r.Get(node.ID)
	record.declare(node, attributes)
	// What its operations read is no longer known.
	record.Operations, record.Kept = nil, nil
	r.Assume(node, wanted)
	record.reclaim()
	record.Imported = record.Imported || record.thing() != was
}

// Correct gives a recorded node attributes as text, and leaves the rest of its record as it is.
func (r *Records) Correct(node *Spec, attributes map[string]string) {
	record := r.Get(node.ID)
	was := record.thing()
	record.declare(node, attributes)
	record.reclaim()
	record.Imported = record.Imported || record.thing() != was
	r.notify(node.ID.Node)
}

func (e *Record) declare(node *Spec, attributes map[string]string) {
	for name, text := range attributes {
		converted, _ := node.Shapes[name].Convert(text)
		e.records.learnShaped(name, node.Shapes[name], converted)
		e.SetResult(name, converted)
	}
}

// thing names what a delete would take, or is empty if the node has not been made.
func (e *Record) thing() string {
	if e == nil || !e.Whole {
		return ""
	}
	return e.identity(Delete)
}
