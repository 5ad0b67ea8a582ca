package source

import (
	"bytes"
	"maps"
	"slices"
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
	// Reset names inputs that go back to their defaults, or else have no value.
	Reset []string `json:"reset,omitempty"`
	// Untrusted says that they come from someone who may not bring templates,
	// so that File holds no Jinja, no reference and nothing to decrypt.
	Untrusted bool `json:"-"`
	// Folder is where the relative paths of File's references start, or empty for the top of the source.
	Folder string `json:"-"`
	// MayRead, unless nil, says which of a daemon's deployments an !output in File may name.
	MayRead func(deployment string) bool `json:"-"`
}

// given reads the inputs. declared names those that the environment may set.
func (in *Inputs) given(declared []string, decrypt parser.Decrypter) (map[string]topology.Given, diag.List) {
	raw := map[string]parser.Raw{}
	for variable, text := range in.Environment {
		for _, name := range declared {
			if strings.EqualFold(strings.ReplaceAll(variable, "-", "_"), strings.ReplaceAll(name, "-", "_")) && !slices.Contains(in.Reset, name) {
				raw[name] = parser.RawText(text)
			}
		}
	}
	var problems diag.List
	if in.Untrusted {
		decrypt = nil // They could read any secret whose ciphertext they have seen.
	}
	if in.File != nil {
		var fromFile map[string]parser.Raw
		fromFile, problems = parser.ReadInputs(in.FileName, bytes.NewReader(in.File), decrypt)
		maps.Copy(raw, fromFile)
	}
	for _, name := range in.Reset {
		delete(raw, name)
		if _, isSet := in.Values[name]; isSet {
			problems.Errorf(diag.Position{}, "input %q is both set and reset", name)
		} else if !slices.Contains(declared, name) {
			problems.Errorf(diag.Position{}, "there is no input %q to reset", name).Suggest(name, slices.Values(declared))
		}
	}
	for name, text := range in.Values {
		raw[name] = parser.RawText(text)
	}
	given := make(map[string]topology.Given, len(raw))
	for name, value := range raw {
		problems = append(problems, in.checkReferences(name, value)...)
		given[name] = topology.Given{Raw: value, Untrusted: in.Untrusted}
	}
	return given, problems
}

// applyTo puts the inputs into the options for building a service.
func (in *Inputs) applyTo(options *topology.Options, service *parser.Service, decrypt parser.Decrypter) (problems diag.List) {
	options.Inputs, problems = in.given(slices.Collect(service.Inputs.Names()), decrypt)
	options.Kept = maps.Clone(options.Kept)
	for _, name := range in.Reset {
		delete(options.Kept, name)
	}
	// Each input would be reported as missing from a file that cannot be read.
	options.UnknownInputs = options.UnknownInputs || problems.HasErrors()
	return problems
}
