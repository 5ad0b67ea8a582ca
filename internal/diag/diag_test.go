package diag

import (
	"slices"
	"strings"
	"testing"
)

func TestRender(t *testing.T) {
	file := &File{Location: "shop/service.yaml", Text: "db:\n  capability: endpont\n"}
	var problems List
	for range 2 {
		problems.Errorf(Position{file, 2, 15, 7}, "%q has no capability %q", "db", "endpont").
			Suggest("endpont", slices.Values([]string{"host", "endpoint"})).See(Position{file, 1, 1, 2}, "this node")
	}
	problems.Warnf(Position{}, "bell\a").Hint("no place")
	const want = "warning: bell \n" + `  no place
error: "db" has no capability "endpont"
  shop/service.yaml:2:15
  2 |   capability: endpont
    |               ^^^^^^^ did you mean "endpoint"?
  shop/service.yaml:1:1
  1 | db:
    | ^^ this node
`
	var out strings.Builder
	if err := Render(&out, problems.Reports(), false); err != nil || out.String() != want {
		t.Errorf("got\n%s%v", out.String(), err)
	}
}

func TestSourceLinesHideSecrets(t *testing.T) {
	for text, want := range map[string]string{
		"db_password: hunter2":                                          "db_password: ********",
		`{"port":1,"apiKey":"hunter2"}`:                                 `{"port":1,"apiKey":********`,
		"url: https://me:hunter2@host/":                                 "url: https://me:********@host/",
		"token:\n  type: string\n  default: hunter2":                    "  default: ********",
		"private_key: |\n  first\n  Comment: hunter2":                   "  Comment: ********",
		"secret:\n  - hunter2":                                          "  - ********",
		"secret:\n  default:\n    word: hunter2":                        "    word: ********",
		"password: { get_input: pasword }":                              "password: { get_input: pasword }",
		"url: https://me:" + strings.Repeat("hunter2", 2000) + "@host/": "",
		"id: |\n  -----BEGIN KEY-----\nhunter2":                         "********",
		"secret_store:\n  properties:\n    port: eighty":                "    port: eighty",
	} {
		var problems List
		problems.Errorf(Position{File: &File{Text: text}, Line: int32(strings.Count(text, "\n") + 1)}, "wrong")
		if got := problems.Reports()[0].Source; got != want {
			t.Errorf("%q is shown as %q, want %q", text, got, want)
		}
	}
}

func TestASensitiveProblemHidesItsValueButNotAFunction(t *testing.T) {
	for text, want := range map[string]string{"a: { b: hunter2 }": "a: ********", "a: { b: get_input: c }": "a: { b: get_input: c }"} {
		var problems List
		problems.Errorf(Position{File: &File{Text: text}, Line: 1, Column: 9}, "wrong").Sensitive = true
		if got := problems.Reports()[0].Source; got != want {
			t.Errorf("%q is shown as %q, want %q", text, got, want)
		}
	}
}

func TestTidySaysThatItLeavesOut(t *testing.T) {
	var problems List
	for i := range MaxShown + 50 {
		problems.Errorf(Position{}, "problem %d", i)
	}
	tidy := problems.Tidy().Tidy()
	if last := tidy[len(tidy)-1].Summary; len(tidy) != MaxShown+1 || !strings.Contains(last, "more errors, past the limit of 200") {
		t.Errorf("%d entries, ending in %q", len(tidy), last)
	}
}

func TestClosest(t *testing.T) {
	names := slices.Values([]string{"tosca.nodes.Compute", "db", "configure"})
	for name, want := range map[string]string{"Comptue": "tosca.nodes.Compute", "Configur": "configure", "ab": "", "delete": ""} {
		if got := Closest(name, names); got != want {
			t.Errorf("Closest(%q) = %q, want %q", name, got, want)
		}
	}
}
