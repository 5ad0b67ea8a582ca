package value

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dlclark/regexp2"
	"github.com/google/jsonschema-go/jsonschema"
)

// maxMatchTime bounds a pattern that backtracks, which may take years.
const maxMatchTime = time.Second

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
			return nil, fmt.Errorf("the pattern is not a regular expression: %w", err)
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
	linear, err := regexp.Compile(pattern)
	if err == nil {
		return func(s string) (bool, error) { return linear.MatchString(s), nil }, nil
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

// CheckSchema says why values cannot be checked against a schema, or returns nil.
func CheckSchema(text string) error {
	_, err := readSchema(text)
	return err
}

func readSchema(text string) (*jsonschema.Resolved, error) {
	var schema jsonschema.Schema
	if json.Unmarshal([]byte(text), &schema) != nil {
		return nil, errors.New("it is no JSON Schema")
	}
	schema.Schema = "" // the library refuses older drafts by name, but reads their common keywords
	// The library would follow a cycle of references without end.
	plain, err := json.Marshal(&schema)
	if err != nil || strings.Contains(string(plain), `"$ref"`) || strings.Contains(string(plain), `"$dynamicRef"`) {
		return nil, errors.New("it has a $ref")
	}
	return schema.Resolve(nil)
}

func fitsSchema(args []any) (any, error) {
	text, source, ok := both(args[0], args[1], String)
	if !ok {
		return nil, needs("a string of JSON", args[0])
	}
	schema, err := readSchema(source)
	if err != nil {
		return nil, err
	}
	var document any
	return json.Unmarshal([]byte(text), &document) == nil && schema.Validate(document) == nil, nil
}
