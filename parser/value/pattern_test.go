package value

import (
	"errors"
	"strings"
	"testing"
)

func TestABacktrackingPatternIsGivenUp(t *testing.T) {
	if _, err := Call(Pattern, strings.Repeat("a", 60), "(?=a)(a+)+b"); !errors.Is(err, ErrSlowPattern) {
		t.Errorf("got %v, want ErrSlowPattern", err)
	}
}
