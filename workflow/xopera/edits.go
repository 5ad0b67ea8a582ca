package xopera

import (
	"io"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"opera/internal/value"
	"opera/topology"
	"opera/workflow/source"
)

// loadAsDeployed loads the template with the property values that xOpera
// recorded, so that an edit made since then shows in the next plan.
func (a *adoption) loadAsDeployed(order source.Order, options source.Options) (err error) {
	if a.goal, err = source.Load(a.Records, order, options); err != nil {
		return err
	}
	if order.Assigned = a.editedProperties(); len(order.Assigned) == 0 {
		return nil
	}
	// xOpera checks no value, so the edit may be what made the template valid.
	other, err := source.Load(a.Records, order, options)
	if err == nil {
		a.goal, other = other, a.goal
	}
	other.Close()
	return nil
}

// editedProperties finds the plain values that are not the template's, and that
// no operation can have returned.
func (a *adoption) editedProperties() source.Assignments {
	edits, mayBeResult := source.Assignments{}, a.resultNames()
	for _, spec := range a.goal.Wanted.Nodes {
		template := string(spec.ID.Node.Template)
		for name, old := range a.theirs.Instances[spec.ID.String()].Attributes {
			now := value.Plain(spec.Properties[name].Value)
			switch old.(type) {
			case string, int64, bool:
				if reflect.TypeOf(old) != reflect.TypeOf(now) || old == now || mayBeResult[name] {
					continue
				}
				if edits[template] == nil {
					edits[template] = map[string]any{}
				}
				edits[template][name] = old
			}
		}
	}
	return edits
}

// resultNames holds the attributes that outputs are mapped to, and every key in
// a file that uses set_stats.
func (a *adoption) resultNames() map[string]bool {
	names := map[string]bool{}
	addOutputs := func(entity *topology.Entity) {
		for _, operation := range entity.Operations {
			for _, mapping := range operation.Outputs {
				names[mapping.To.Name] = true
			}
		}
	}
	for _, spec := range a.goal.Wanted.Nodes {
		addOutputs(spec.Entity)
		for _, relationship := range spec.Links {
			addOutputs(relationship.Entity)
		}
	}
	key := regexp.MustCompile(`([\w-]+)["']?(?:\s*:|=)`)
	for _, file := range a.goal.Files.Files() {
		if !slices.Contains([]string{".yml", ".yaml"}, path.Ext(file.Location)) {
			continue
		}
		if text := a.goalText(file.Location); strings.Contains(text, "set_stats") {
			for _, match := range key.FindAllStringSubmatch(text, -1) {
				names[match[1]] = true
			}
		}
	}
	return names
}

// goalText returns a file's text. One that cannot be read is reported when the
// files are stored.
func (a *adoption) goalText(location string) string {
	content, err := a.goal.Files.Open(location)
	if err != nil {
		return ""
	}
	defer content.Close()
	text, _ := io.ReadAll(content)
	return string(text)
}
