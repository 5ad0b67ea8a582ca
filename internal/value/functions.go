package value

import (
	"fmt"
	"math"
	"slices"
	"sync"
)

// Functions that templates cannot call by name. They stand for other syntax.
const (
	// MakeList returns its arguments, and MakeMap pairs them as keys and values.
	MakeList = "list"
	MakeMap  = "map"
	// Pick follows keys and indexes into its first argument.
	Pick = "pick"
	// AsVersion, AsTimestamp and AsScalar parse a string. AsScalar takes the
	// Data of its Units as a second argument.
	AsVersion   = "as_version"
	AsTimestamp = "as_timestamp"
	AsScalar    = "as_scalar"
	// TokenSet is the $token of TOSCA 2.0, whose separator is always a set.
	TokenSet = "token_set"
	// InRange, HasLength, MinLength, MaxLength, Pattern and Schema are the
	// constraints of TOSCA 1.x that 2.0 has no function for. Each takes a value
	// and the constraint's operand.
	InRange   = "in_range"
	HasLength = "has_length"
	MinLength = "min_length"
	MaxLength = "max_length"
	Pattern   = "pattern"
	Schema    = "schema"
)

// Many is the MaxArgs of a function that takes any number.
const Many = math.MaxInt

// A Function is a built-in function of its arguments alone.
type Function struct {
	MinArgs, MaxArgs int
	// Result is "boolean", "integer" or "string", or empty where it depends on
	// the arguments.
	Result string
	// Internal functions have no name in TOSCA.
	Internal bool
	apply    func(args []any) (any, error)
}

var functions = sync.OnceValue(func() map[string]Function {
	test := func(apply func([]any) (any, error)) Function { return Function{2, 2, "boolean", false, apply} }
	constraint := func(apply func([]any) (any, error)) Function { return Function{2, 2, "boolean", true, apply} }
	equal := func(order int) bool { return order == 0 }
	atLeast := func(order int) bool { return order >= 0 }
	atMost := func(order int) bool { return order <= 0 }
	return map[string]Function{
		"and": {1, Many, "boolean", false, logic(func(held, all int) bool { return held == all })},
		"or":  {1, Many, "boolean", false, logic(func(held, _ int) bool { return held > 0 })},
		"not": {1, 1, "boolean", false, logic(func(held, _ int) bool { return held == 0 })},
		"xor": test(logic(func(held, _ int) bool { return held == 1 })),

		"equal":            test(func(args []any) (any, error) { return Equal(args[0], args[1]), nil }),
		"greater_than":     test(ordered(func(order int) bool { return order > 0 })),
		"greater_or_equal": test(ordered(atLeast)),
		"less_than":        test(ordered(func(order int) bool { return order < 0 })),
		"less_or_equal":    test(ordered(atMost)),
		"valid_values":     test(func(args []any) (any, error) { return hasEntry([]any{args[1], args[0]}) }),
		"matches":          test(matching("%s")),

		"has_prefix":      test(hasPrefix),
		"has_suffix":      test(hasSuffix),
		"contains":        test(contains),
		"has_entry":       test(hasEntry),
		"has_key":         test(hasKey),
		"has_all_entries": test(forEach(hasEntry, true)),
		"has_all_keys":    test(forEach(hasKey, true)),
		"has_any_entry":   test(forEach(hasEntry, false)),
		"has_any_key":     test(forEach(hasKey, false)),

		"length":       {1, 1, "integer", false, length},
		"concat":       {1, Many, "", false, concat},
		"join":         {1, 2, "string", false, join},
		"token":        {3, 3, "string", false, token(splitEitherWay)},
		"union":        {1, Many, "", false, union},
		"intersection": {1, Many, "", false, intersection},

		"sum":        {1, Many, "", false, sum},
		"difference": {2, 2, "", false, difference},
		"product":    {1, Many, "", false, product},
		"quotient":   {2, 2, "", false, quotient},
		"remainder":  {2, 2, "", false, remainder},
		"round":      {1, 1, "integer", false, rounding(roundHalfDown)},
		"floor":      {1, 1, "integer", false, rounding(math.Floor)},
		"ceil":       {1, 1, "integer", false, rounding(math.Ceil)},

		MakeList:    {0, Many, "", true, func(args []any) (any, error) { return append([]any{}, args...), nil }},
		MakeMap:     {0, Many, "", true, makeMap},
		Pick:        {1, Many, "", true, pick},
		AsVersion:   {1, 1, "", true, parsing(ParseVersion)},
		AsTimestamp: {1, 1, "", true, parsing(ParseTimestamp)},
		AsScalar:    {2, 2, "", true, func(args []any) (any, error) { return parsing(unitsFromData(args[1]).Parse)(args) }},
		TokenSet:    {3, 3, "string", true, token(splitAtAny)},
		Withhold:    {2, Many, "", true, func(args []any) (any, error) { return Deferred(Withhold, args...), nil }},
		Spell:       {2, 2, "string", true, spell},
		InRange:     constraint(inRange),
		HasLength:   constraint(ofLength(equal)),
		MinLength:   constraint(ofLength(atLeast)),
		MaxLength:   constraint(ofLength(atMost)),
		Pattern:     constraint(matching("^(?:%s)$")),
		Schema:      constraint(fitsSchema),
	}
})

// Lookup finds a function by its name, without the $.
func Lookup(name string) (Function, bool) {
	function, ok := functions()[name]
	return function, ok
}

// Names lists the functions that templates can call, in order.
func Names() []string {
	var names []string
	for name, function := range functions() {
		if !function.Internal {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Call applies the named function.
func Call(name string, args ...any) (any, error) {
	function, ok := Lookup(name)
	if !ok {
		return nil, fmt.Errorf("there is no function %q", name)
	}
	if len(args) < function.MinArgs || len(args) > function.MaxArgs {
		return nil, fmt.Errorf("%s takes %s, not %d", name, function.Arity(), len(args))
	}
	if comparisons(name, args) > maxComparisons {
		return nil, fmt.Errorf("%s: %w", name, errComparisons)
	}
	result, err := function.apply(args)
	if err != nil && !function.Internal {
		err = fmt.Errorf("%s: %w", name, err)
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}

// Arity says how many arguments the function takes, such as "2 arguments".
func (f Function) Arity() string {
	noun := "arguments"
	if f.MinArgs == 1 {
		noun = "argument"
	}
	switch f.MaxArgs {
	case f.MinArgs:
		return fmt.Sprintf("%d %s", f.MinArgs, noun)
	case Many:
		return fmt.Sprintf("at least %d %s", f.MinArgs, noun)
	}
	return fmt.Sprintf("%d or %d arguments", f.MinArgs, f.MaxArgs)
}

func needs(what string, got any) error {
	if _, ok := got.(BigInt); ok {
		return fmt.Errorf("needs %s, not an integer of over 64 bits", what)
	}
	return fmt.Errorf("needs %s, not %s", what, Kind(got))
}

// logic makes a function of how many of its arguments are true.
func logic(decide func(held, all int) bool) func([]any) (any, error) {
	return func(args []any) (any, error) {
		held := 0
		for _, arg := range args {
			holds, ok := arg.(bool)
			if !ok {
				return nil, needs("booleans", arg)
			}
			if holds {
				held++
			}
		}
		return decide(held, len(args)), nil
	}
}

func ordered(accept func(order int) bool) func([]any) (any, error) {
	return func(args []any) (any, error) {
		order, err := Compare(args[0], args[1])
		return accept(order), err
	}
}

func parsing[T any](parse func(string) (T, error)) func([]any) (any, error) {
	return func(args []any) (any, error) {
		text, _ := Print(args[0])
		return parse(text)
	}
}
