package plan

// inOrder returns items with each after those that it needs, and otherwise as
// they came. Unknown IDs are passed over, and so is a need that closes a cycle,
// which is reported.
func inOrder[T any](items []T, id func(T) string, needs func(T) []string) (sorted []T, cyclic bool) {
	index := make(map[string]int, len(items))
	for i, item := range items {
		index[id(item)] = i
	}
	type visit struct {
		item  int
		needs []string
	}
	begun, placed := make([]bool, len(items)), make([]bool, len(items))
	var stack []visit
	push := func(i int) {
		if !begun[i] {
			begun[i] = true
			stack = append(stack, visit{i, needs(items[i])})
		} else if !placed[i] {
			cyclic = true
		}
	}
	for i := range items {
		for push(i); len(stack) > 0; {
			top := &stack[len(stack)-1]
			if len(top.needs) == 0 {
				placed[top.item] = true
				sorted, stack = append(sorted, items[top.item]), stack[:len(stack)-1]
				continue
			}
			next, known := index[top.needs[0]]
			if top.needs = top.needs[1:]; known {
				push(next)
			}
		}
	}
	return sorted, cyclic
}
