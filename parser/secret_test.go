package parser_test

import (
	"fmt"
	"strings"
	"testing"

	"opera/internal/diag"
	"opera/parser"
)

func TestAnInputThatFeedsASecretIsNotShown(t *testing.T) {
	const service = `tosca_definitions_version: tosca_simple_yaml_1_3
node_types:
  Db:
    properties:
      password: { type: string, required: false }
      label: { type: string, required: false }
      login: { type: tosca.datatypes.Credential, required: false }
      settings: { type: map, required: false }
topology_template:
  inputs:
    word: { type: string, constraints: [ min_length: 12 ] }
    other: { type: string, constraints: [ min_length: 12 ], default: swordfish }
  node_templates:
    db: { type: Db, properties: { %s } }
`
	const both = "{ concat: [ get_input: word, get_input: other ] }"
	for properties, secret := range map[string]bool{
		"password: " + both:                                           true,
		"login: { token: " + both + " }":                              true,
		"settings: { a: [ api_key: " + both + " ] }":                  true,
		"password: { get_property: [ SELF, label ] }, label: " + both: true,
		"label: " + both:                                              false,
	} {
		definitions, problems := parser.Parse(memory{"a": fmt.Sprintf(service, properties)}, "a", parser.Options{})
		given, _ := parser.ReadInputs("inputs.yaml", strings.NewReader("word: hunter2"), nil)
		_, more := definitions.Service.Inputs.Get("word").Read(given["word"], "input")
		var out strings.Builder
		if err := diag.Render(&out, append(problems, more...).Reports(), false); err != nil || strings.Count(out.String(), "at least 12") != 2 {
			t.Fatalf("%s: got %s, %v", properties, &out, err)
		}
		if strings.Contains(out.String(), "hunter2") == secret || strings.Contains(out.String(), "swordfish") == secret {
			t.Errorf("%s: got %s", properties, &out)
		}
	}
}

func TestAnUnreadableInputsFileIsNotQuoted(t *testing.T) {
	_, problems := parser.ReadInputs("inputs.yaml", strings.NewReader("word: |\n  first\nhunter2\nmore\n"), nil)
	if report := problems.Reports()[0]; report.File != "inputs.yaml" || report.Line != 3 || report.Source != "" {
		t.Errorf("got %+v", report)
	}
}

func TestAnEncryptedDefaultIsFilledInAsASecret(t *testing.T) {
	definitions, problems := parser.Parse(memory{"a": `tosca_definitions_version: tosca_simple_yaml_1_3
data_types: { Lock: { properties: { code: { type: string, default: !vault "$ANSIBLE_VAULT;x" } } } }
topology_template: { inputs: { lock: { type: Lock } } }
`}, "a", parser.Options{Decrypt: func([]string) ([]string, error) { return []string{"4711"}, nil }})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	lock := definitions.Service.Inputs.Get("lock")
	if got := outcome(lock.Read(parser.RawText("{}"), "it")); got != `{"code":"4711"}` || !lock.Type.Properties.Get("code").Sensitive() {
		t.Errorf("got %s", got)
	}
}
