package workflow

import (
	"io"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"opera/internal/value"
	"opera/parser"
	"opera/state/xopera"
	"opera/topology"
)

// assignments holds property values by node template and name.
type assignments map[string]map[string]any

func (a assignments) applyTo(service *parser.Service) {
	for name, properties := range a {
		for _, property := range sortedKeys(properties) {
			if template := service.Nodes.Get(name); template != nil {
				template.Assign(property, properties[property])
			}
		}
	}
}

// loadAsDeployed loads the template with the property values that xOpera
// recorded, so that an edit made since then shows in the next plan.
func (s *session) loadAsDeployed(theirs *xopera.Deployment) error {
	if err := s.loadGoal(); err != nil {
		return err
	}
	edited := s.goal
	if s.assigned = s.editedProperties(theirs); len(s.assigned) == 0 {
		return nil
	}
	// xOpera checks no value, so the edit may be what made the template valid.
	if s.loadGoal() != nil {
		s.goal, edited = edited, s.goal
		s.wanted = s.goal.Wanted
	}
	edited.service.close()
	return nil
}

// editedProperties finds the plain values that are not the template's, and that
// no operation can have returned.
func (s *session) editedProperties(theirs *xopera.Deployment) assignments {
	edits, mayBeResult := assignments{}, s.resultNames()
	for _, spec := range s.wanted.Specs {
		for name, old := range theirs.Instances[spec.ID].Attributes {
			now := value.Plain(spec.Properties[name].Value)
			switch old.(type) {
			case string, int64, bool:
				if reflect.TypeOf(old) != reflect.TypeOf(now) || old == now || mayBeResult[name] {
					continue
				}
				if edits[spec.Template] == nil {
					edits[spec.Template] = map[string]any{}
				}
				edits[spec.Template][name] = old
			}
		}
	}
	return edits
}

// resultNames holds the attributes that outputs are mapped to, and every key in
// a file that uses set_stats.
func (s *session) resultNames() map[string]bool {
	names := map[string]bool{}
	addOutputs := func(entity *topology.Entity) {
		for _, operation := range entity.Operations {
			for _, mapping := range operation.Outputs {
				names[mapping.To.Name] = true
			}
		}
	}
	for _, spec := range s.wanted.Specs {
		addOutputs(&spec.Entity)
		for _, relationship := range spec.Relationships {
			addOutputs(&relationship.Entity)
		}
	}
	key := regexp.MustCompile(`([\w-]+)["']?(?:\s*:|=)`)
	for _, file := range s.goal.files.Files() {
		if !slices.Contains([]string{".yml", ".yaml"}, path.Ext(file.Location)) {
			continue
		}
		if text := s.goalText(file.Location); strings.Contains(text, "set_stats") {
			for _, match := range key.FindAllStringSubmatch(text, -1) {
				names[match[1]] = true
			}
		}
	}
	return names
}

// goalText returns a file's text. One that cannot be read is reported when the
// files are stored.
func (s *session) goalText(location string) string {
	content, err := s.goal.files.Open(location)
	if err != nil {
		return ""
	}
	defer content.Close()
	text, _ := io.ReadAll(content)
	return string(text)
}
