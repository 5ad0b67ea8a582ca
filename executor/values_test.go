package executor_test

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"opera/executor"
	"opera/internal/value"
)

func TestValuesLoseNoDigit(t *testing.T) {
	var read executor.Values
	if err := json.Unmarshal([]byte(`{"big": 123456789012345678901234567890, "nan": {"$float": "nan"}}`), &read); err != nil {
		t.Fatal(err)
	}
	if nan, _ := read["nan"].(float64); read["big"] != value.BigInt("123456789012345678901234567890") || !math.IsNaN(nan) {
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
