package topology

import (
	"slices"
	"strings"
	"unicode"

	"opera/internal/diag"
	"opera/internal/value"
	"opera/parser"
)

const maxKeyLength = 255

// A keyList is what one Keys policy gives.
type keyList struct {
	keys []string
	// places holds the index of each key.
	places map[string]int
	// set is one pointer for all lists that have the same keys, in whatever order.
	set *keyList
	// uncertain says that the keys are unknown, or were refused.
	uncertain bool
	// from is the expression of LateKeys.
	from Expr
	// attributes holds those of the Members of a Roll.
	attributes map[string]map[string]any
}

// sharesKeys tells whether two families have the same keys.
func (f *family) sharesKeys(other *family) bool {
	return f.keys != nil && other.keys != nil && f.keys.set == other.keys.set
}

// withKey returns a keyed family's member, or nil. An uncertain one stands for every key.
func (f *family) withKey(key string) *node {
	if f.uncertain {
		return f.members[0]
	}
	if index, ok := f.keys.places[key]; ok {
		return f.members[index]
	}
	return nil
}

// keyedIndexes gives a family its keys, and returns their places.
func (b *builder) keyedIndexes(f *family) []int {
	policy := f.template.Keys
	b.refuseCount(f, policy)
	f.keys = b.keysOf(f.scope, policy)
	if f.uncertain = f.keys.uncertain; f.uncertain {
		return []int{0}
	}
	return b.indexes(f, len(f.keys.keys), nil)
}

func (b *builder) refuseCount(f *family, policy *parser.Policy) {
	at, what := f.template.Position, "scalable capability"
	if f.template.Count != nil {
		at, what = f.template.Count.Position, "count"
	} else if _, _, scales := b.scalable(f); !scales {
		return
	}
	if slices.Contains(policy.Targets(), f.template) {
		b.errorf(at, "%q has an instance for each key of %q, so it cannot have a %s too", f.name, policy.Name, what).
			Hint("remove the %s, and add or remove keys to scale it", what).See(policy.Position, "the keys")
		return
	}
	b.errorf(at, "%q has the keys of its host %q, so it cannot have a %s too", f.name, f.template.NamedHost().Name, what).
		Hint("remove the %s, or name one instance as its host, like [ %s, KEY ]", what, f.template.NamedHost().Name).See(policy.Position, "the keys")
}

func (b *builder) keysOf(s *scope, policy *parser.Policy) *keyList {
	if list := s.keys[policy]; list != nil {
		return list
	}
	list := &keyList{uncertain: true}
	list.set = list
	if b.fillKeys(list, s, policy) {
		set := strings.Join(slices.Sorted(slices.Values(list.keys)), "\n")
		if b.keySets[set] == nil {
			put(&b.keySets, set, list)
		}
		list.set, list.uncertain = b.keySets[set], false
	}
	s.keys[policy] = list
	return list
}

func (b *builder) fillKeys(list *keyList, s *scope, policy *parser.Policy) bool {
	if policy.Roll != nil {
		return b.callRoll(list, s, policy.Roll)
	}
	p := place{scope: s, template: &policy.Entity}
	e := b.property(p, "keys")
	if isLate(e) {
		e = b.lateKeys(list, s, policy, e)
	}
	return !isNil(e) && !b.unavailable(e) && b.readKeys(list, e, p.propertySource("keys").Position)
}

// readKeys is false if it has reported that e is no list of keys.
func (b *builder) readKeys(list *keyList, e Expr, at diag.Position) bool {
	v, constant := constantOf(e)
	entries, isList := v.([]any)
	switch {
	case !constant && !e.HasSecret() || value.Any(v, value.Evaluates):
		b.errorf(at, "the keys cannot hold Jinja").Hint("write them out, or take them from an input or an attribute")
		return false
	case e.HasSecret():
		b.errorf(at, "the keys cannot be sensitive, since they are shown in the names of the instances").Hint("use plain names as keys, and look the secrets up by instance_key")
		return false
	case !isList:
		return false // The property's type has refused it.
	}
	list.places = make(map[string]int, len(entries))
	for i, entry := range entries {
		key, scalar := value.Print(entry)
		_, isFloat := entry.(float64)
		_, repeated := list.places[key]
		switch {
		case !scalar:
			b.errorf(at, "a key must be a string or a whole number, but entry %d is %s", i+1, value.Kind(entry))
		case isFloat:
			b.errorf(at, "entry %d of the keys is read as the number %s, which may not be how it is written", i+1, key).Hint("put it in quotes")
		case strings.TrimSpace(key) == "":
			b.errorf(at, "entry %d of the keys is empty", i+1).Hint("remove it, or give it a name")
		case len(key) > maxKeyLength || strings.ContainsFunc(key, unicode.IsControl):
			b.errorf(at, "entry %d of the keys must be one line of at most %d bytes", i+1, maxKeyLength)
		case repeated:
			b.errorf(at, "the key %q is in the list twice", key).Hint("remove one: each instance is known by its key")
		default:
			list.keys, list.places[key] = append(list.keys, key), i
			continue
		}
		return false
	}
	return true
}

// hasKey tells whether a name at p is the key of a keyed node.
func (p place) hasKey(name string) bool {
	return name == parser.InstanceKey && p.node != nil && p.capability == "" && p.node.keys != nil
}

// keyValue is the value of instance_key.
func (n *node) keyValue() Expr {
	if n.uncertain {
		return unknown()
	}
	return Expr{Value: n.key}
}

func (b *builder) emitKey(n *node) {
	for _, written := range []parser.Table[*parser.Expr]{n.template.Properties, n.template.Attributes} {
		if source := written.Get(parser.InstanceKey); source != nil {
			b.errorf(source.Position, "%s of %q is its key, so it cannot be given a value", parser.InstanceKey, n.name).Hint("remove this line")
		}
	}
	if n.emitted != nil {
		put(&n.emitted.Attributes, parser.InstanceKey, n.keyValue())
		n.emitMember()
	}
}
