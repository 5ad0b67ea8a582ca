package topology_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"

	"opera/internal/value"
	"opera/topology"
)

func decode(t *testing.T, text string) any {
	v, err := value.Decode([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func exprOf(t *testing.T, text string) (e topology.Expr) {
	if err := json.Unmarshal([]byte(text), &e); err != nil {
		t.Fatal(err)
	}
	return e
}

func TestEval(t *testing.T) {
	attributes := map[string]any{"ip": "10.0.0.1", "build": "1.10", "crates": []any{map[string]any{"n": int64(3)}}}
	const unset = `{"$ref":["a_0","unset"]}`
	for stored, want := range map[string]string{
		`{"$call":["concat","http://",{"$ref":["a_0","ip"]},":",80]}`:                     `"http://10.0.0.1:80"`,
		`{"$call":["concat","http://",` + unset + `]}`:                                    `null`,
		`{"$call":["join",{"$call":["list","a",` + unset + `]},","]}`:                     `null`,
		`{"$call":["map","k",` + unset + `]}`:                                             `{"k":null}`,
		`{"$call":["pick",` + unset + `,0,"n"]}`:                                          `null`,
		`{"$call":["pick",{"$ref":["a_0","crates"]},0,"n"]}`:                              `3`,
		`{"$call":["or",` + unset + `,true]}`:                                             `true`,
		`{"$call":["not",{"$call":["holds",{"$call":["equal",` + unset + `,1]}]}]}`:       `true`,
		`{"$call":["first",` + unset + `,false,"c"]}`:                                     `false`,
		`{"$call":["less_than","1.9",{"$call":["as_version",{"$ref":["a_0","build"]}]}]}`: `true`,
		`{"$secret":{"$call":["as_version",{"$ref":["a_0","build"]}]}}`:                   `"1.10"`,
	} {
		e := exprOf(t, stored)
		got, err := e.Eval(func(ref topology.Ref) (any, error) { return attributes[ref.Name], nil })
		if err != nil || !reflect.DeepEqual(got, decode(t, want)) {
			t.Errorf("%s = %#v, %v; want %s", stored, got, err, want)
		}
		if again := asJSON(e); again != stored {
			t.Errorf("%s is stored again as %s", stored, again)
		}
	}
}

func TestRefs(t *testing.T) {
	e := exprOf(t, `{"$call":["list",{"$ref":["a_0","x"]},{"$call":["not",{"$secret":{"$ref":["b_0","y"]}}]}]}`)
	if got, want := slices.Collect(e.Refs()), []topology.Ref{{Entity: instance(t, "a_0").Entity(), Name: "x"}, {Entity: instance(t, "b_0").Entity(), Name: "y"}}; !slices.Equal(got, want) || !e.HasSecret() {
		t.Errorf("refs %v, secret %t", got, e.HasSecret())
	}
}
