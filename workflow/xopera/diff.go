package xopera

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"opera/internal/addr"
	"opera/internal/value"
	"opera/topology"
	"opera/workflow/record"
	"opera/workflow/report"
)

// with adds a field, unless its value says that nothing differs.
func (o object) with(key string, value any) object {
	if nested, isObject := value.(object); value == nil || isObject && len(nested) == 0 {
		return o
	}
	return append(o, field{key, value})
}

// compareMaps makes one level of xOpera's diff, which leaves out the "changed"
// wrapper where nothing was added or deleted.
func compareMaps[T any](old, now map[string]T, compare func(name string, a, b T) any) object {
	var added, deleted []string
	var changed, level object
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if before, existed := old[name]; existed {
			changed = changed.with(name, compare(name, before, now[name]))
		} else {
			added = append(added, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(old)) {
		if _, exists := now[name]; !exists {
			deleted = append(deleted, name)
		}
	}
	if added != nil {
		level = level.with("added", added)
	}
	if deleted != nil {
		level = level.with("deleted", deleted)
	}
	if level == nil {
		return changed
	}
	return level.with("changed", changed)
}

// Diff compares the deployed nodes with the wanted ones, in the shape that xOpera
// prints. templateOnly leaves out states and dependants.
func Diff(records *record.Records, wanted *record.Wanted, templateOnly bool) (json.RawMessage, error) {
	c := &comparison{records: records, names: records.Names(), oldView: records.Current(), newView: records.Toward(wanted), changes: map[addr.Instance]object{}}
	c.names.AddWanted(wanted)
	old, now := c.byName(records.AsWanted()), c.byName(wanted)
	for name, spec := range now {
		if old[name] == nil {
			c.changes[spec.ID.Node] = nil
		} else if change := c.node(old[name], spec); change != nil {
			c.changes[spec.ID.Node] = change
		}
	}
	nodes := compareMaps(old, now, func(_ string, _, spec *record.Spec) any {
		if templateOnly {
			return c.changes[spec.ID.Node]
		}
		return c.withInstance(c.changes[spec.ID.Node], spec)
	})
	return report.JSON(object{}.with("nodes", nodes)), records.Err()
}

type comparison struct {
	records          *record.Records
	names            *record.Names
	oldView, newView *record.View
	// changes holds the nodes that are new or differ.
	changes map[addr.Instance]object
}

func (c *comparison) byName(nodes *record.Wanted) map[string]*record.Spec {
	specs := map[string]*record.Spec{}
	for _, spec := range nodes.Nodes {
		specs[c.names.Name(spec.ID.Node)] = spec
	}
	return specs
}

func (c *comparison) withInstance(change object, spec *record.Spec) object {
	var changedTargets []string
	for _, relationship := range spec.Links {
		if c.changes[relationship.ID.Target] != nil {
			changedTargets = append(changedTargets, c.names.Name(relationship.ID.Target))
		}
	}
	if changedTargets != nil {
		slices.Sort(changedTargets)
		change = change.with("dependencies", slices.Compact(changedTargets))
	}
	return change.with("state", pair(c.records.Get(spec.ID).State, record.Started))
}

func pair(old, now any) any {
	if reflect.DeepEqual(old, now) {
		return nil
	}
	return []any{old, now}
}

func (c *comparison) node(old, now *record.Spec) object {
	requirements := compareMaps(c.requirements(old), c.requirements(now), func(_ string, a, b *record.Spec) any {
		relationship := c.entity(a.Entity, b.Entity).with("interfaces", c.interfaces(a, b))
		return object{}.with("target", pair(c.names.Name(a.ID.Target), c.names.Name(b.ID.Target))).with("relationship", relationship)
	})
	oldCapabilities, newCapabilities := splitBy(old.Properties, "/"), splitBy(now.Properties, "/")
	for _, side := range []map[string]map[string]topology.Expr{oldCapabilities, newCapabilities} {
		// A capability is there whether or not any of its properties has a value.
		for _, name := range slices.Concat(slices.Sorted(maps.Keys(oldCapabilities)), slices.Sorted(maps.Keys(newCapabilities))) {
			side[name] = maps.Clone(side[name])
		}
		delete(side, "")
	}
	capabilities := compareMaps(oldCapabilities, newCapabilities, func(_ string, a, b map[string]topology.Expr) any {
		return object{}.with("properties", compareMaps(a, b, c.value))
	})
	return c.entity(old.Entity, now.Entity).with("requirements", requirements).with("capabilities", capabilities).
		with("interfaces", c.interfaces(old, now))
}

func (c *comparison) requirements(spec *record.Spec) map[string]*record.Spec {
	byName, counts := map[string]*record.Spec{}, map[string]int{}
	for _, relationship := range spec.Links {
		name := relationship.ID.Requirement
		if counts[name]++; counts[name] > 1 {
			name = fmt.Sprintf("%s#%d", name, counts[name])
		}
		byName[name] = relationship
	}
	return byName
}

func (c *comparison) entity(old, now *topology.Entity) object {
	attributes := func(entity *topology.Entity) map[string]topology.Shape {
		shapes := maps.Clone(entity.Shapes)
		maps.DeleteFunc(shapes, func(name string, _ topology.Shape) bool {
			_, isProperty := entity.Properties[name]
			return isProperty
		})
		return shapes
	}
	return object(nil).with("types", pair(old.Type, now.Type)).
		with("properties", compareMaps(splitBy(old.Properties, "/")[""], splitBy(now.Properties, "/")[""], c.value)).
		with("attributes", compareMaps(attributes(old), attributes(now), func(string, topology.Shape, topology.Shape) any { return nil }))
}

// splitBy groups entries by the part of their key before the last separator.
func splitBy[T any](entries map[string]T, separator string) map[string]map[string]T {
	groups := map[string]map[string]T{}
	for key, entry := range entries {
		i := strings.LastIndex(key, separator)
		group := key[:max(i, 0)]
		if groups[group] == nil {
			groups[group] = map[string]T{}
		}
		groups[group][key[i+1:]] = entry
	}
	return groups
}

func (c *comparison) value(name string, old, now topology.Expr) any {
	// As in xOpera, what cannot be worked out counts as null.
	a, _ := c.oldView.Eval(name, old)
	b, _ := c.newView.Eval(name, now)
	if a, b = value.Plain(a), value.Plain(b); reflect.DeepEqual(a, b) {
		return nil
	}
	marked := old.Secret || now.Secret
	return []any{c.records.Secrets.Value(name, marked, a), c.records.Secrets.Value(name, marked, b)}
}

func (c *comparison) interfaces(old, now *record.Spec) object {
	calls := func(spec *record.Spec) map[string]map[string]*record.Call {
		all := map[string]*record.Call{}
		for name := range spec.Operations {
			all[name] = spec.Call(name)
		}
		return splitBy(all, ".")
	}
	return compareMaps(calls(old), calls(now), func(_ string, a, b map[string]*record.Call) any {
		return object{}.with("operations", compareMaps(a, b, c.operation))
	})
}

func (c *comparison) operation(_ string, old, now *record.Call) any {
	file := func(location string, a, b string) any {
		if a == b {
			return nil
		}
		return "file " + location
	}
	digests := func(call *record.Call) (dependencies, artifacts map[string]string) {
		dependencies, artifacts = map[string]string{}, map[string]string{}
		for _, dependency := range call.Dependencies {
			dependencies[dependency.Location] = call.Spec.Files(call.Name).DigestAt(dependency.Location)
		}
		if node := call.Spec.Node; node != nil {
			for _, artifact := range node.Artifacts {
				artifacts[artifact.Location] = call.Spec.Files(call.Name).DigestAt(artifact.Location)
			}
		}
		return dependencies, artifacts
	}
	oldDependencies, oldArtifacts := digests(old)
	newDependencies, newArtifacts := digests(now)
	return object{}.
		with("primary", file(old.Primary.Location, old.Spec.Files(old.Name).DigestAt(old.Primary.Location), now.Spec.Files(now.Name).DigestAt(now.Primary.Location))).
		with("inputs", compareMaps(old.Inputs, now.Inputs, c.value)).
		with("dependencies", compareMaps(oldDependencies, newDependencies, file)).
		with("artifacts", compareMaps(oldArtifacts, newArtifacts, file))
}
