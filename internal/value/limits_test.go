package value

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestCallsPastALimitAreRefused(t *testing.T) {
	long := slices.Repeat(of("a"), 10_000)
	for _, c := range []struct {
		function string
		args     []any
		want     error
	}{
		{Pattern, of(strings.Repeat("a", 60), "(?=a)(a+)+b"), ErrSlowPattern},
		{"matches", of(strings.Repeat("x", MaxSize), "(x{1,30}){1,30}y"), ErrSlowPattern},
		{"matches", of("x", strings.Repeat("x{1000}", 51)), errLongPattern},
		{"contains", of(long, long), errComparisons},
	} {
		if _, err := Call(c.function, c.args...); !errors.Is(err, c.want) {
			t.Errorf("%s gives %v, want %v", c.function, err, c.want)
		}
	}
}

func TestALongTextStillMatches(t *testing.T) {
	if found, err := Call(Pattern, strings.Repeat("x", 2000)+"y", "x*y{1,1000}"); found != true {
		t.Errorf("got %v, %v", found, err)
	}
}
