package workflow

import (
	"maps"
	"slices"
	"strings"

	"opera/internal/diag"
	"opera/workflow/plan"
	"opera/workflow/world"
)

// name returns what to call a node.
func (s *session) name(id string) string {
	return world.ShortName(id, func(other string) bool { return s.known[other] })
}

func (s *session) names(ids []string) []string {
	var names []string
	for _, id := range ids {
		names = append(names, s.name(id))
	}
	return names
}

// resolve returns the instances that the user's names stand for.
func (s *session) resolve(names ...string) (plan.Set, error) {
	ids := plan.Set{}
	for _, name := range names {
		found := false
		for id := range s.known {
			if isCalled(id, name) {
				ids[id], found = true, true
			}
		}
		if !found {
			return nil, unknownName("node", name, s.names(sortedKeys(s.known)))
		}
	}
	return ids, nil
}

// isCalled reports whether name is an instance's ID, its template, or the
// abstract node that it helps to substitute.
func isCalled(id, name string) bool {
	return id == name || world.Template(id) == name || strings.HasPrefix(id, name+"/") || strings.HasPrefix(id, name+"#")
}

func unknownName(kind, name string, candidates []string) *Error {
	var suggestion diag.Diagnostic
	suggestion.Suggest(name, slices.Values(candidates))
	refusal := refuse(diag.NotFound, "there is no %s %q", kind, name)
	if suggestion.Remedy != "" {
		refusal.Advise("%s", suggestion.Remedy)
	}
	return refusal
}

func sortedKeys[V any](entries map[string]V) []string { return slices.Sorted(maps.Keys(entries)) }
