package parser_test

import (
	"encoding/json"
	"strings"
	"testing"

	"opera/internal/diag"
	"opera/internal/value"
	"opera/parser"
)

const typedInputs = `tosca_definitions_version: tosca_simple_yaml_1_3
data_types:
  Login:
    properties:
      user: { type: string, default: admin }
      password: { type: string, constraints: [ min_length: 8 ] }
  Tree:
    properties:
      size: { type: scalar-unit.size, default: 1 B }
      kids: { type: list, entry_schema: Tree, required: false }
topology_template:
  inputs:
    text: { type: string }
    version: { type: version }
    port: { type: PortDef }
    flag: { type: boolean }
    size: { type: scalar-unit.size, constraints: [ less_than: 1 GB ] }
    names: { type: list, entry_schema: string }
    login: { type: Login }
    pin: { type: integer, metadata: { sensitive: true }, constraints: [ less_than: 10 ] }
    any: {}
    tree: { type: Tree }
`

func inputDefinitions(t *testing.T) parser.Table[*parser.Definition] {
	t.Helper()
	definitions, problems := parser.Parse(memory{"a": typedInputs}, "a", parser.Options{})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return definitions.Service.Inputs
}

func outcome(v any, problems diag.List) string {
	if len(problems) > 0 {
		return problems[0].Summary
	}
	text, _ := json.Marshal(value.Plain(v))
	return string(text)
}

func TestRawValuesAreReadByTheirType(t *testing.T) {
	inputs := inputDefinitions(t)
	for line, want := range map[string]string{
		"text=1.10":                 `"1.10"`,
		"text={a: b} # c":           `"{a: b} # c"`,
		"text=":                     `""`,
		"port=80":                   `80`,
		"port=0":                    `it must be in the range [1, 65535], but is 0`,
		"flag=true":                 `true`,
		"names=[a, 1.10]":           `["a","1.10"]`,
		"any=8":                     `8`,
		"any=0644":                  `"0644"`,
		"any=18446744073709551616":  `18446744073709551616`,
		"port=18446744073709551616": `it is too large for an integer`,
		"tree: { kids: [ { kids: [ { size: 1 } ] } ] }": `"size" in item 1 of "kids" in item 1 of "kids" in it is not a value of type "scalar-unit.size": it needs a number and then a unit, one of B, kB, KiB, MB, MiB, GB, GiB, TB, TiB`,
		"any={a: 1}":       `{"a":1}`,
		"version: 1.10":    `"1.10"`,
		"text: 0644":       `"0644"`,
		`port: "443"`:      `443`,
		"port: 1.5":        `it must be an integer, not a float`,
		"flag: no":         `false`,
		"flag: 'no'":       `it must be a boolean, not a string`,
		"text: no":         `"no"`,
		"any: Off":         `it is written Off, which is false to Ansible and xOpera but "Off" in YAML 1.2`,
		"any={a: [22:22]}": `item 1 of "a" in it is written 22:22, which is 1342 to Ansible and xOpera but "22:22" in YAML 1.2`,
		"any: 1e3":         `it is written 1e3, which is "1e3" to Ansible and xOpera but 1000.0 in YAML 1.2`,
		`any={"a": 1e3}`:   `{"a":1000.0}`,
		"any: [ 007, 0x1F, 1.0, y, 2024-05-01, !!str no ]": `[7,31,1.0,"y","2024-05-01","no"]`,
		"any: !!binary aGk/":          `it is tagged !!binary, which only suits the type bytes`,
		"any: { password: 0644 }":     `"password" in it means one thing to Ansible and xOpera, and another in YAML 1.2`,
		"port: 0644":                  `it is written 0644, which is 420 to Ansible and xOpera but 644 in YAML 1.2`,
		"port: 0o644":                 `420`,
		"port: 8_080":                 `8080`,
		"port: 08":                    `8`,
		"size: 2000 MB":               `it must be less than 1 GB, but is 2000 MB`,
		"any: { get_input: x }":       `{"get_input":"x"}`,
		"login: { password: abc }":    `"password" in it must have a length of at least 8`,
		"login: { user: a }":          `it lacks the required property "password"`,
		"login: {password: abcdefgh}": `{"password":"abcdefgh","user":"admin"}`,
		"pin: 4711":                   `it must be less than 10`,
	} {
		name, text, fromCommandLine := strings.Cut(line, "=")
		raw := parser.RawText(text)
		if !fromCommandLine {
			given, _ := parser.ReadInputs("inputs.yaml", strings.NewReader(line), nil)
			name, _, _ = strings.Cut(line, ":")
			raw = given[name]
		}
		d := inputs.Get(name)
		if got := outcome(d.Read(raw, "it")); got != want {
			t.Errorf("%s gives %s, want %s", line, got, want)
		}
		stored := outcome(d.Portable().Read(name, value.Shape{Secret: d.Sensitive()}, raw))
		if got := strings.NewReplacer(`input "`+name+`"`, "it", `"1 GB"`, "1 GB").Replace(stored); got != want {
			t.Errorf("by the stored type, %s gives %s, want %s", line, got, want)
		}
	}
}

func TestSensitiveInputIsNotShown(t *testing.T) {
	given, _ := parser.ReadInputs("inputs.yaml", strings.NewReader("pin: 4711\n"), nil)
	_, problems := inputDefinitions(t).Get("pin").Read(given["pin"], "it")
	var out strings.Builder
	if err := diag.Render(&out, problems.Reports(), false); err != nil || !strings.Contains(out.String(), "pin: ****") || strings.Contains(out.String(), "4711") {
		t.Errorf("rendered %s, %v", out.String(), err)
	}
}

func TestConvertKeepsMarksAndWhatItCannotConvert(t *testing.T) {
	inputs := inputDefinitions(t)
	for _, c := range []struct {
		input       string
		given, want any
		fails       bool
	}{
		{"text", value.Jinja("{{ x }}"), value.Jinja("{{ x }}"), false},
		{"text", int64(2), "2", false},
		{"port", value.Jinja("22"), int64(22), false},
		{"port", 22.0, int64(22), false},
		{"port", "ssh", "ssh", true},
	} {
		if got, problems := inputs.Get(c.input).Convert(c.given, "it", diag.Position{}); got != c.want || problems.HasErrors() != c.fails {
			t.Errorf("%s of %#v gives %#v, %v", c.input, c.given, got, problems)
		}
	}
}

func TestInputsFileMayBeEmptyButNotAList(t *testing.T) {
	if given, problems := parser.ReadInputs("a", strings.NewReader("# nothing\n"), nil); len(given) > 0 || len(problems) > 0 {
		t.Errorf("got %v, %v", given, problems)
	}
	if _, problems := parser.ReadInputs("a", strings.NewReader("- a\n"), nil); !problems.HasErrors() {
		t.Error("a list was taken")
	}
}
