package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"opera/internal/value"
	"opera/topology"
	"opera/workflow/world"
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
	for _, name := range sortedKeys(now) {
		if before, existed := old[name]; existed {
			changed = changed.with(name, compare(name, before, now[name]))
		} else {
			added = append(added, name)
		}
	}
	for _, name := range sortedKeys(old) {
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

// Diff compares the deployed nodes with those of the request's source, in the
// shape that xOpera prints. templateOnly leaves out states and dependants.
func (d *Deployment) Diff(ctx context.Context, desired Desired, templateOnly bool) (json.RawMessage, error) {
	s := d.newSession(ctx, flatRequest{Command: Update, Source: desired.Source, Inputs: desired.Inputs}, Controls{})
	defer s.close()
	if err := s.look(); err != nil {
		return nil, asError(err)
	}
	if s.world.Deployment.Status == "" {
		return nil, nothingDeployed()
	}
	if err := s.loadGoal(); err != nil {
		return nil, s.masked(err)
	}
	c := &comparison{session: s, oldView: s.world.Current(), newView: s.world.Toward(s.wanted), changes: map[string]object{}}
	old, now := c.byName(s.world.AsWanted()), c.byName(s.wanted)
	for name, spec := range now {
		if old[name] == nil {
			c.changes[spec.ID] = nil
		} else if change := c.node(old[name], spec); change != nil {
			c.changes[spec.ID] = change
		}
	}
	nodes := compareMaps(old, now, func(_ string, _, spec *world.Spec) any {
		if templateOnly {
			return c.changes[spec.ID]
		}
		return c.withInstance(c.changes[spec.ID], spec)
	})
	return toJSON(object{}.with("nodes", nodes)), asError(s.world.Err())
}

type comparison struct {
	*session
	oldView, newView *world.View
	// changes holds the nodes that are new or differ.
	changes map[string]object
}

func (c *comparison) byName(nodes *world.Wanted) map[string]*world.Spec {
	specs := map[string]*world.Spec{}
	for _, spec := range nodes.Specs {
		specs[c.name(spec.ID)] = spec
	}
	return specs
}

func (c *comparison) withInstance(change object, spec *world.Spec) object {
	var changedTargets []string
	for _, relationship := range spec.Relationships {
		if c.changes[relationship.Target] != nil {
			changedTargets = append(changedTargets, c.name(relationship.Target))
		}
	}
	if changedTargets != nil {
		slices.Sort(changedTargets)
		change = change.with("dependencies", slices.Compact(changedTargets))
	}
	return change.with("state", pair(c.world.Record(spec.ID).State, world.Started))
}

func pair(old, now any) any {
	if reflect.DeepEqual(old, now) {
		return nil
	}
	return []any{old, now}
}

func (c *comparison) node(old, now *world.Spec) object {
	if now.Matches(c.world.Record(old.ID)) && len(now.After) == 0 && len(now.Relationships) == 0 {
		return nil
	}
	requirements := compareMaps(c.requirements(old), c.requirements(now), func(_ string, a, b *topology.Relationship) any {
		relationship := c.entity(&a.Entity, &b.Entity).with("interfaces", c.interfaces(old, now, a, b))
		return object{}.with("target", pair(c.name(a.Target), c.name(b.Target))).with("relationship", relationship)
	})
	oldCapabilities, newCapabilities := splitBy(old.Properties, "/"), splitBy(now.Properties, "/")
	for _, side := range []map[string]map[string]topology.Expr{oldCapabilities, newCapabilities} {
		// A capability is there whether or not any of its properties has a value.
		for _, name := range slices.Concat(sortedKeys(oldCapabilities), sortedKeys(newCapabilities)) {
			side[name] = maps.Clone(side[name])
		}
		delete(side, "")
	}
	capabilities := compareMaps(oldCapabilities, newCapabilities, func(_ string, a, b map[string]topology.Expr) any {
		return object{}.with("properties", compareMaps(a, b, c.value))
	})
	return c.entity(&old.Entity, &now.Entity).with("requirements", requirements).with("capabilities", capabilities).
		with("interfaces", c.interfaces(old, now, nil, nil))
}

func (c *comparison) requirements(spec *world.Spec) map[string]*topology.Relationship {
	byName, counts := map[string]*topology.Relationship{}, map[string]int{}
	for _, relationship := range spec.Relationships {
		name := relationship.Requirement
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
	return []any{c.world.Secrets.Value(name, marked, a), c.world.Secrets.Value(name, marked, b)}
}

func (c *comparison) interfaces(old, now *world.Spec, oldRelationship, newRelationship *topology.Relationship) object {
	calls := func(spec *world.Spec, relationship *topology.Relationship) map[string]map[string]*world.Call {
		operations := spec.Operations
		if relationship != nil {
			operations = relationship.Operations
		}
		all := map[string]*world.Call{}
		for name := range operations {
			all[name] = spec.Call(relationship, name, world.Invoked)
		}
		return splitBy(all, ".")
	}
	return compareMaps(calls(old, oldRelationship), calls(now, newRelationship), func(_ string, a, b map[string]*world.Call) any {
		return object{}.with("operations", compareMaps(a, b, c.operation))
	})
}

func (c *comparison) operation(_ string, old, now *world.Call) any {
	file := func(location string, a, b string) any {
		if a == b {
			return nil
		}
		return "file " + location
	}
	digests := func(call *world.Call) (dependencies, artifacts map[string]string) {
		dependencies, artifacts = map[string]string{}, map[string]string{}
		for _, dependency := range call.Dependencies {
			dependencies[dependency.Location] = call.Spec.Bundle().DigestAt(dependency.Location)
		}
		for _, artifact := range call.Spec.Artifacts {
			if call.Relationship == nil {
				artifacts[artifact.Location] = call.Spec.Bundle().DigestAt(artifact.Location)
			}
		}
		return dependencies, artifacts
	}
	oldDependencies, oldArtifacts := digests(old)
	newDependencies, newArtifacts := digests(now)
	return object{}.
		with("primary", file(old.Primary.Location, old.Spec.Bundle().DigestAt(old.Primary.Location), now.Spec.Bundle().DigestAt(now.Primary.Location))).
		with("inputs", compareMaps(old.Inputs, now.Inputs, c.value)).
		with("dependencies", compareMaps(oldDependencies, newDependencies, file)).
		with("artifacts", compareMaps(oldArtifacts, newArtifacts, file))
}
