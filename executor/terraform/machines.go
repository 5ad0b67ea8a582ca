package terraform

import (
	"maps"
	"regexp"
	"sync"
)

var addressPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:[0-9a-fA-F]*:){2,}[0-9a-fA-F]+|[\w.-]+`)
})

// remakes is Plan.Remakes. A machine that is made anew may keep its address, and then no output
// tells. So it goes by the resources whose values hold that address.
func (p *plan) remakes(addresses []string) map[string]bool {
	if addresses == nil {
		return nil
	}
	replaced, added, kept, replacesAny := map[string]bool{}, map[string]bool{}, map[string]bool{}, false
	for _, resource := range p.Resources {
		words, verb := map[string]bool{}, resource.Change.verb()
		for _, word := range addressPattern().FindAllString(string(resource.Change.Before)+string(resource.Change.After), -1) {
			words[word] = true
		}
		switch {
		case resource.Mode == "data", verb == "destroy":
		case verb == "replace":
			maps.Copy(replaced, words)
			replacesAny = true
		case verb == "create":
			maps.Copy(added, words)
		default:
			maps.Copy(kept, words)
		}
	}
	remakes := map[string]bool{}
	for _, address := range addresses {
		switch {
		case !kept[address] && replaced[address]:
			remakes[address] = true
		case replaced[address], !kept[address] && (replacesAny || added[address]):
			remakes[address] = false
		}
	}
	return remakes
}
