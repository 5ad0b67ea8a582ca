package value

import (
	"encoding/json"
	"flag"
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

func anyValue(depth int) *rapid.Generator[any] {
	key := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"$jinja", "$$ref", "$ref", "$secret", "$float", "$"}))
	kinds := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.Int64().AsAny(), rapid.Float64().AsAny(), key.AsAny(),
		rapid.SampledFrom([]any{math.Inf(1), math.Inf(-1), 2.0, 1e21, Jinja("{{ x }}"), Spliced{"{{ x }}", "{#"}, BigInt("-18446744073709551616")}),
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
		encoded := Encode(v)
		decoded, err := Decode(encoded)
		if err != nil || !reflect.DeepEqual(decoded, v) {
			t.Fatalf("%s came back as %#v (%v)", encoded, decoded, err)
		}
		if _, err := json.Marshal(Plain(v)); err != nil {
			t.Fatal(err)
		}
	})
}

func TestShapeConvert(t *testing.T) {
	integers := &Shape{Kind: "integer"}
	for _, c := range []struct{ kind, given, want string }{
		{"integer", `"2"`, `2`},
		{"integer", `2.0`, `2`},
		{"integer", `"007"`, ``},
		{"integer", `2.5`, ``},
		{"integer", `true`, ``},
		{"integer", `null`, `null`},
		{"float", `"2"`, `2.0`},
		{"float", `9007199254740993`, ``},
		{"string", `2`, `"2"`},
		{"string", `{"$jinja":"a"}`, `{"$jinja":"a"}`},
		{"string", `18446744073709551616`, `"18446744073709551616"`},
		{"string", `[1]`, ``},
		{"boolean", `"True"`, `true`},
		{"boolean", `"no"`, ``},
		{"list", `"[\"1\", 2]"`, `[1,2]`},
		{"list", `["1","x"]`, ``},
		{"list", `"[1] x"`, ``},
		{"map", `"{\"$jinja\": \"1\", \"name\": \"{{ a }}\"}"`, `{"$$jinja":1,"name":"{{ a }}"}`},
		{"", `"2"`, `"2"`},
	} {
		shape := Shape{Kind: c.kind, Entry: integers, Fields: map[string]Shape{"name": {Kind: "string"}}}
		given, _ := Decode([]byte(c.given))
		got, ok := shape.Convert(given)
		if encoded := string(Encode(got)); ok != (c.want != "") || ok && encoded != c.want || !ok && encoded != c.given {
			t.Errorf("%s as %s = %s, %t; want %q", c.given, c.kind, encoded, ok, c.want)
		}
	}
}
