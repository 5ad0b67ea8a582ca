package topology

import (
	"cmp"
	"slices"
)

// byUrgency puts mandatory needs before optional ones, and among each those
// with a named target, an earlier choice, or the fewest candidates first. Those
// that other attempts left unmet come before all that have no earlier choice.
func (b *builder) byUrgency(needs []*need) []*need {
	const optional, failure = 1 << 50, 1 << 30
	ranks, counted := make(map[*need]int, len(needs)), map[poolDemand]int{}
	for _, d := range needs {
		b.begin(d.Position)
		chosen := len(b.chosenFor(d)) > 0
		if d.Target == nil {
			ranks[d] = 1
			if !chosen {
				ranks[d] += 1 + b.countSuitable(d, counted)
			}
		}
		ranks[d] -= failure * b.guide.failures[d.id()]
		if chosen && b.guide.failures != nil {
			ranks[d] = -optional
		}
		if d.Optional {
			ranks[d] += optional
		}
	}
	slices.SortStableFunc(needs, func(x, y *need) int { return cmp.Compare(ranks[x], ranks[y]) })
	return needs
}

// A poolDemand is all that a need's suitable candidates depend on.
type poolDemand struct {
	*pool
	demand
}

// countSuitable returns how many candidates a need has. Where they are many it
// does not try them, since then an earlier choice will hardly take the last.
func (b *builder) countSuitable(d *need, counted map[poolDemand]int) int {
	const few = 32
	from := b.shortlistFor(d, d.source.scope)
	if len(from.candidates) > few {
		return len(from.candidates)
	}
	asked, general := b.demandBy(d)
	count, ok := counted[poolDemand{from, asked}]
	if ok && general {
		return count
	}
	count = 0
	for _, c := range from.candidates {
		if b.unsuitable(d.propose(c)) == nil {
			count++
		}
	}
	if general {
		counted[poolDemand{from, asked}] = count
	}
	return count
}
