package workflow

import (
	"bytes"
	"maps"
	"strings"

	"opera/internal/diag"
	"opera/parser"
	"opera/topology"
)

// Inputs are values as the user wrote them. They get their types from the
// template. Values go over File, and File over Environment.
type Inputs struct {
	// File is the content of a YAML or JSON map, and FileName its name.
	File     []byte `json:"file,omitempty"`
	FileName string `json:"file_name,omitempty"`
	// Values holds the text after the "=" of each --input name=value.
	Values map[string]string `json:"values,omitempty"`
	// Environment is like Values, but names are matched without regard to case
	// and those that the template does not declare are passed over.
	Environment map[string]string `json:"environment,omitempty"`
	// Untrusted says that they come from someone who may not bring templates,
	// so that Ansible must not evaluate Jinja in them.
	Untrusted bool `json:"-"`
}

// given reads the inputs. declared names those that the environment may set.
func (in *Inputs) given(declared []string) (map[string]topology.Given, diag.List) {
	raw := map[string]parser.Raw{}
	for variable, text := range in.Environment {
		for _, name := range declared {
			if strings.EqualFold(strings.ReplaceAll(variable, "-", "_"), strings.ReplaceAll(name, "-", "_")) {
				raw[name] = parser.RawText(text)
			}
		}
	}
	var problems diag.List
	if in.File != nil {
		var fromFile map[string]parser.Raw
		fromFile, problems = parser.ReadInputs(in.FileName, bytes.NewReader(in.File))
		maps.Copy(raw, fromFile)
	}
	for name, text := range in.Values {
		raw[name] = parser.RawText(text)
	}
	given := make(map[string]topology.Given, len(raw))
	for name, value := range raw {
		given[name] = topology.Given{Raw: value, Untrusted: in.Untrusted}
	}
	return given, problems
}
