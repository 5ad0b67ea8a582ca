package value

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dlclark/regexp2"
)

const (
	// maxMatchTime bounds a match. One that backtracks may take years.
	maxMatchTime = time.Second
	// maxPatternSize bounds a pattern with its counted repetitions written out.
	maxPatternSize = 50_000
	// quickMatch is the size of a pattern times that of a text up to which a
	// match needs no clock.
	quickMatch = 1 << 20
)

var errLongPattern = fmt.Errorf("with its repetitions written out it passes the limit of %d characters", maxPatternSize)

// ErrSlowPattern says that a match was given up.
var ErrSlowPattern = errors.New("its pattern passes the limit of 1 s for one match; nest fewer repetitions in it")

type matcher func(string) (bool, error)

// CheckPattern says why a text is no regular expression, or returns nil.
func CheckPattern(pattern string) error {
	_, err := compile(pattern)
	return err
}

func matching(frame string) func([]any) (any, error) {
	return func(args []any) (any, error) {
		s, pattern, ok := both(args[0], args[1], String)
		if !ok {
			return nil, fmt.Errorf("needs a string and a pattern, not %s and %s", Kind(args[0]), Kind(args[1]))
		}
		matches, err := compile(fmt.Sprintf(frame, pattern))
		if err != nil {
			return nil, fmt.Errorf("the pattern cannot be used: %w", err)
		}
		return matches(s)
	}
}

// compiled spares a type's pattern being compiled for each of its values. It is
// emptied when full, since a daemon sees patterns without end.
var compiled struct {
	sync.Map
	count atomic.Int32
}

func compile(pattern string) (matcher, error) {
	const capacity = 256
	if known, ok := compiled.Load(pattern); ok {
		return known.(matcher), nil
	}
	matches, err := newMatcher(pattern)
	if err != nil {
		return nil, err
	}
	if compiled.count.Add(1)%capacity == 0 {
		compiled.Clear()
	}
	compiled.Store(pattern, matches)
	return matches, nil
}

// newMatcher prefers RE2, whose time is linear, and backtracks only for what
// that lacks, such as look-around and back-references.
func newMatcher(pattern string) (matcher, error) {
	if len(pattern) > maxPatternSize {
		return nil, errLongPattern
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err == nil {
		return linearMatcher(pattern, writtenOut(tree))
	}
	backtracking, perlErr := regexp2.Compile(pattern, regexp2.RE2)
	if perlErr != nil {
		return nil, err
	}
	backtracking.MatchTimeout = maxMatchTime
	return func(s string) (bool, error) {
		found, err := backtracking.MatchString(s)
		if err != nil {
			return false, ErrSlowPattern // the library's error quotes the value
		}
		return found, nil
	}, nil
}

// writtenOut returns the size of a pattern as maxPatternSize counts it.
func writtenOut(tree *syntax.Regexp) int {
	size := 0
	if tree.Op == syntax.OpLiteral {
		size = len(tree.Rune)
	}
	for _, part := range tree.Sub {
		size += writtenOut(part)
	}
	return max(size, 1) * max(tree.Min, tree.Max, 1)
}

func linearMatcher(pattern string, size int) (matcher, error) {
	if size > maxPatternSize {
		return nil, errLongPattern
	}
	linear, err := regexp.Compile(pattern)
	return func(s string) (bool, error) {
		if size*len(s) <= quickMatch {
			return linear.MatchString(s), nil
		}
		text := &timedText{text: strings.NewReader(s)}
		defer time.AfterFunc(maxMatchTime, func() { text.late.Store(true) }).Stop()
		if found := linear.MatchReader(text); !text.late.Load() {
			return found, nil
		}
		return false, ErrSlowPattern
	}, err
}

// A timedText ends when time is up, which is the only way to stop package regexp.
type timedText struct {
	text io.RuneReader
	late atomic.Bool
}

func (t *timedText) ReadRune() (rune, int, error) {
	if t.late.Load() {
		return 0, 0, io.EOF
	}
	return t.text.ReadRune()
}
