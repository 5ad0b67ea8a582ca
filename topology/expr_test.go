package topology_test

import (
	"encoding/json"
	"flag"
	"math"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"opera/topology"
)

func decode(t *testing.T, text string) any {
	v, err := topology.DecodeValue([]byte(text))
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
	attributes := map[string]any{"ip": topology.Text("10.0.0.1"), "build": "1.10", "crates": []any{map[string]any{"n": int64(3)}}}
	const unset = `{"$ref":["a","unset"]}`
	for stored, want := range map[string]string{
		`{"$call":["concat","http://",{"$ref":["a","ip"]},":",80]}`:                     `{"$text":"http://10.0.0.1:80"}`,
		`{"$call":["concat","http://",` + unset + `]}`:                                  `null`,
		`{"$call":["join",{"$call":["list","a",` + unset + `]},","]}`:                   `null`,
		`{"$call":["map","k",` + unset + `]}`:                                           `{"k":null}`,
		`{"$call":["pick",` + unset + `,0,"n"]}`:                                        `null`,
		`{"$call":["pick",{"$ref":["a","crates"]},0,"n"]}`:                              `3`,
		`{"$call":["or",` + unset + `,true]}`:                                           `true`,
		`{"$call":["not",{"$call":["holds",{"$call":["equal",` + unset + `,1]}]}]}`:     `true`,
		`{"$call":["first",` + unset + `,false,"c"]}`:                                   `false`,
		`{"$call":["less_than","1.9",{"$call":["as_version",{"$ref":["a","build"]}]}]}`: `true`,
		`{"$secret":{"$call":["as_version",{"$ref":["a","build"]}]}}`:                   `"1.10"`,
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
	e := exprOf(t, `{"$call":["list",{"$ref":["a","x"]},{"$call":["not",{"$secret":{"$ref":["b","y"]}}]}]}`)
	if got, want := slices.Collect(e.Refs()), []topology.Ref{{Entity: "a", Name: "x"}, {Entity: "b", Name: "y"}}; !slices.Equal(got, want) || !e.HasSecret() {
		t.Errorf("refs %v, secret %t", got, e.HasSecret())
	}
}

func anyValue(depth int) *rapid.Generator[any] {
	key := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"$text", "$$ref", "$ref", "$secret", "$float", "$"}))
	kinds := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.Int64().AsAny(), rapid.Float64().AsAny(), key.AsAny(),
		rapid.SampledFrom([]any{math.Inf(1), math.Inf(-1), 2.0, 1e21, topology.Text("{{ x }}")}),
	}
	if depth > 0 {
		kinds = append(kinds, rapid.SliceOfN(anyValue(depth-1), 0, 3).AsAny(), rapid.MapOfN(key, anyValue(depth-1), 0, 3).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func TestValuesSurviveStorage(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		v := anyValue(3).Draw(t, "value")
		encoded := topology.EncodeValue(v)
		decoded, err := topology.DecodeValue(encoded)
		var e topology.Expr
		if err != nil || json.Unmarshal(encoded, &e) != nil || !reflect.DeepEqual(decoded, v) || !reflect.DeepEqual(e, topology.Expr{Value: v}) {
			t.Fatalf("%s came back as %#v and %#v (%v)", encoded, decoded, e, err)
		}
		if _, err := json.Marshal(topology.Plain(topology.AsText(v))); err != nil {
			t.Fatal(err)
		}
	})
}

func TestShapeConvert(t *testing.T) {
	integers := &topology.Shape{Kind: "integer"}
	for _, c := range []struct{ kind, given, want string }{
		{"integer", `"2"`, `2`},
		{"integer", `2.0`, `2`},
		{"integer", `"007"`, ``},
		{"integer", `2.5`, ``},
		{"integer", `true`, ``},
		{"integer", `null`, `null`},
		{"float", `{"$text":"2"}`, `2.0`},
		{"float", `9007199254740993`, ``},
		{"string", `2`, `"2"`},
		{"string", `{"$text":"a"}`, `{"$text":"a"}`},
		{"string", `[1]`, ``},
		{"boolean", `"True"`, `true`},
		{"boolean", `"no"`, ``},
		{"list", `"[\"1\", 2]"`, `[1,2]`},
		{"list", `["1","x"]`, ``},
		{"list", `"[1] x"`, ``},
		{"map", `{"$text":"{\"$text\": \"1\", \"name\": \"{{ a }}\"}"}`, `{"$$text":1,"name":{"$text":"{{ a }}"}}`},
		{"", `"2"`, `"2"`},
	} {
		shape := topology.Shape{Kind: c.kind, Entry: integers, Fields: map[string]topology.Shape{"name": {Kind: "string"}}}
		got, ok := shape.Convert(decode(t, c.given))
		if encoded := string(topology.EncodeValue(got)); ok != (c.want != "") || ok && encoded != c.want || !ok && encoded != c.given {
			t.Errorf("%s as %s = %s, %t; want %q", c.given, c.kind, encoded, ok, c.want)
		}
	}
}
