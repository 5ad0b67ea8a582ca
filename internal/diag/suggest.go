package diag

import (
	"iter"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

const (
	maxCandidates   = 2000 // names compared for one suggestion
	maxSuggestedLen = 200  // longer names are no slips of the hand
	maxListed       = 8    // choices spelled out when none is close
)

// Closest returns the candidate that name is most likely a misspelling of, or
// "". A dotted candidate also matches by its last part.
func Closest(name string, candidates iter.Seq[string]) string {
	if len(name) > maxSuggestedLen {
		return ""
	}
	name = strings.ToLower(name)
	allowed := min(len(name)/3+1, 3)
	if len(name) < 3 {
		allowed = 0
	}
	best, bestRank, compared := "", []int{allowed + 1}, 0
	for candidate := range candidates {
		if compared++; compared > maxCandidates {
			break
		}
		lower := strings.ToLower(candidate)
		for _, form := range []string{lower, lower[strings.LastIndexAny(lower, ".:")+1:]} {
			gap := max(len(form)-len(name), len(name)-len(form))
			if gap > bestRank[0] {
				continue
			}
			if rank := []int{levenshtein.Distance(name, form, nil), gap, len(candidate)}; slices.Compare(rank, bestRank) < 0 {
				best, bestRank = candidate, rank
			}
		}
	}
	return best
}

// Suggest sets the remedy to the candidate closest to name. If none is close it
// lists the candidates when they are few, and otherwise leaves the remedy alone.
func (d *Diagnostic) Suggest(name string, candidates iter.Seq[string]) *Diagnostic {
	if d.late {
		return d
	}
	if closest := Closest(name, candidates); closest != "" && closest != name {
		return d.Hint("did you mean %q?", closest)
	}
	var few []string
	for candidate := range candidates {
		if few = append(few, candidate); len(few) > maxListed {
			return d
		}
	}
	if len(few) > 0 && d.Remedy == "" {
		d.Hint("choose from: %s", strings.Join(few, ", "))
	}
	return d
}

// UnknownName refuses a name that a user gave, and suggests the nearest candidate.
func UnknownName(kind, name string, candidates []string) *Error {
	var suggestion Diagnostic
	suggestion.Suggest(name, slices.Values(candidates))
	refusal := Errorf(NotFound, "there is no %s %q", kind, name)
	if suggestion.Remedy != "" {
		return refusal.Advise("%s", suggestion.Remedy)
	}
	return refusal
}
