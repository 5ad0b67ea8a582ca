package executor_test

import (
	"encoding/json"
	"flag"
	"math"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"opera/executor"
)

func anyValue(depth int) *rapid.Generator[any] {
	choices := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.Int64().AsAny(), rapid.Float64().AsAny(), rapid.String().AsAny(),
		rapid.SampledFrom([]any{math.Inf(1), math.Inf(-1), 2.0, 1e21, executor.Jinja("{{ x }}")}),
	}
	if depth > 0 {
		choices = append(choices, rapid.SliceOfN(anyValue(depth-1), 0, 3).AsAny(), anyMap(depth-1).AsAny())
	}
	return rapid.OneOf(choices...)
}

func anyMap(depth int) *rapid.Generator[map[string]any] {
	keys := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"$jinja", "$float", "$$jinja", "$"}))
	return rapid.MapOfN(keys, anyValue(depth), 0, 3)
}

func TestValuesSurviveJSON(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		values := executor.Values(anyMap(2).Draw(t, "values"))
		text, err := json.Marshal(values)
		if err != nil {
			t.Fatal(err)
		}
		var read executor.Values
		if err := json.Unmarshal(text, &read); err != nil || !reflect.DeepEqual(read, values) {
			t.Fatalf("%s was read as %#v, %v", text, read, err)
		}
	})
}

func TestValuesLoseNoDigit(t *testing.T) {
	var read executor.Values
	if err := json.Unmarshal([]byte(`{"big": 123456789012345678901234567890, "nan": {"$float": "nan"}}`), &read); err != nil {
		t.Fatal(err)
	}
	if nan, _ := read["nan"].(float64); read["big"] != "123456789012345678901234567890" || !math.IsNaN(nan) {
		t.Errorf("read %#v", read)
	}
}

func TestForgetHost(t *testing.T) {
	known := []string{"10.0.0.1 key-a", "[10.0.0.1]:2222 key-b", "10.0.0.11 key-c", "web,fe80::1 key-d"}
	for host, want := range map[executor.Host][]string{
		{Address: "10.0.0.1"}:             {known[2], known[3]},
		{Address: "10.0.0.1", Port: 22}:   {known[1], known[2], known[3]},
		{Address: "10.0.0.1", Port: 2222}: {known[0], known[2], known[3]},
		{Address: "FE80::1"}:              known[:3],
		{Address: "other"}:                known,
	} {
		if got := executor.ForgetHost(known, host); !slices.Equal(got, want) {
			t.Errorf("without %v: got %q, want %q", host, got, want)
		}
	}
}
