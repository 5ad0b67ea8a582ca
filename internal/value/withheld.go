package value

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// Hidden is how a secret is shown.
const Hidden = "(sensitive)"

// A Withheld stands for a secret that is never stored, or for a value that is made
// from one. It holds the encoded call that gives the value, so two are equal if they
// are made in the same way from the same versions. No text can pass for one.
type Withheld string

// The functions that only a Withheld calls.
const (
	// Withhold gives the Withheld of a secret. It takes the secret's version, and
	// then its path: an input's name, and the keys and indexes within that.
	Withhold = "withhold"
	// Spell takes a text and the name of one of the Spellings.
	Spell = "spell"
)

func (Withheld) String() string { return Hidden }

// MarshalJSON is for showing one. Encode keeps it.
func (Withheld) MarshalJSON() ([]byte, error) { return json.Marshal(Hidden) }

// Deferred returns the call of a function, to be made once the secrets are known.
func Deferred(function string, args ...any) Withheld {
	return Withheld(Encode(append([]any{function}, args...)))
}

func (w Withheld) call() (function string, args []any) {
	decoded, _ := Decode([]byte(w)) // Encode wrote it.
	if parts, _ := decoded.([]any); len(parts) > 0 {
		function, _ = parts[0].(string)
		args = parts[1:]
	}
	return function, args
}

// IsWithheld reports whether v as a whole is a Withheld.
func IsWithheld(v any) bool {
	_, is := v.(Withheld)
	return is
}

// IsSecret reports whether w stands for a secret itself, and not for what is made from one.
func (w Withheld) IsSecret() bool { return strings.HasPrefix(string(w), `["`+Withhold+`",`) }

// CallOrDefer is Call for arguments that may be withheld.
func CallOrDefer(function string, args ...any) (any, error) {
	switch function {
	case MakeList:
	case MakeMap:
		for i := 0; i < len(args); i += 2 {
			if IsWithheld(args[i]) {
				return Deferred(function, args...), nil
			}
		}
	case Pick:
		// The parts that lie beside a secret stay plain.
		for len(args) > 1 && !IsWithheld(args[0]) && !IsWithheld(args[1]) {
			part, err := Call(Pick, args[0], args[1])
			if err != nil {
				return nil, err
			}
			args = append([]any{part}, args[2:]...)
		}
		if len(args) > 1 {
			return Deferred(function, args...), nil
		}
	default:
		if Any(args, IsWithheld) {
			return Deferred(function, args...), nil
		}
	}
	return Call(function, args...)
}

// Reveal works out all that is withheld in v, from the values that secret gives.
func Reveal(v any, secret func(version int64, path []any) (any, error)) (revealed any, err error) {
	if !Any(v, IsWithheld) {
		return v, nil
	}
	revealed = Transform(v, func(part any) any {
		withheld, is := part.(Withheld)
		if !is || err != nil {
			return part
		}
		function, args := withheld.call()
		if function == Withhold && len(args) > 1 {
			version, _ := args[0].(int64)
			part, err = secret(version, args[1:])
		} else if part, err = Reveal(args, secret); err == nil {
			part, err = Call(function, part.([]any)...)
		}
		return part
	})
	return revealed, err
}

// Blank puts Hidden in the place of each secret in v, and keeps the text around it.
func Blank(v any) any {
	if !Any(v, IsWithheld) {
		return v
	}
	return Transform(v, func(part any) any {
		withheld, is := part.(Withheld)
		if !is {
			return part
		}
		if function, args := withheld.call(); keepsText(function) {
			if text, err := Call(function, Blank(args).([]any)...); err == nil {
				return text
			}
		}
		return Hidden
	})
}

// keepsText reports whether a function leaves the texts of its arguments whole.
func keepsText(function string) bool { return function == "concat" || function == "join" }

// Extracts lists what is cut out of a secret in v, or worked out from one, and so would not be recognised.
func Extracts(v any) (extracts []Withheld) {
	Any(v, func(part any) bool {
		if withheld, is := part.(Withheld); is && !withheld.IsSecret() {
			if function, args := withheld.call(); keepsText(function) {
				extracts = append(extracts, Extracts(args)...)
			} else {
				extracts = append(extracts, withheld)
			}
		}
		return false
	})
	return extracts
}

// spellings are the ways of writing a text that are made again from a rotated secret.
var spellings = map[string]func(string) string{
	"trimmed": strings.TrimSpace,
	"base64":  func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) },
	"query":   url.QueryEscape,
	"url":     func(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") },
	"path": func(text string) string {
		return strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(text))
	},
	"json": func(text string) string {
		var quoted strings.Builder
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(text) // a string always encodes
		return quoted.String()[1 : quoted.Len()-2]
	},
}

func spell(args []any) (any, error) {
	text, isText := Print(args[0])
	how, _ := args[1].(string)
	if !isText || spellings[how] == nil {
		return nil, fmt.Errorf("%s cannot be spelt as %q", Kind(args[0]), how)
	}
	return spellings[how](text), nil
}

// A Trace is a text by which a secret shows in a value, with what stands for that text.
type Trace struct {
	Text string
	Is   Withheld
}

// Traces lists the distinct spellings of a secret's text, the text itself first.
func Traces(text string, is Withheld) []Trace {
	traces := []Trace{{text, is}}
	for _, how := range slices.Sorted(maps.Keys(spellings)) {
		spelt := spellings[how](text)
		if spelt != "" && !slices.ContainsFunc(traces, func(known Trace) bool { return known.Text == spelt }) {
			traces = append(traces, Trace{spelt, Deferred(Spell, is, how)})
		}
	}
	return traces
}

// Conceal withholds the parts of v in which there is one of the traces.
func Conceal(v any, traces []Trace) any {
	switch whole := v.(type) {
	case []any:
		list := make([]any, len(whole))
		for i, entry := range whole {
			list[i] = Conceal(entry, traces)
		}
		return list
	case map[string]any:
		var pairs []any
		for _, key := range slices.Sorted(maps.Keys(whole)) {
			pairs = append(pairs, Conceal(key, traces), Conceal(whole[key], traces))
		}
		entries, _ := CallOrDefer(MakeMap, pairs...) // its keys were those of a map
		return entries
	}
	rest, _ := Print(v)
	var pieces []any
	for {
		first, at := Trace{}, len(rest)
		for _, trace := range traces {
			// Of two that start in one place, the longer would leave a tail.
			if i := strings.Index(rest, trace.Text); i >= 0 && cmp.Or(i-at, len(first.Text)-len(trace.Text)) < 0 {
				first, at = trace, i
			}
		}
		switch {
		case first.Is == "" && pieces == nil:
			return v
		case first.Is == "":
			return Deferred("concat", append(pieces, rest)...)
		case first.Text == rest && pieces == nil:
			return first.Is
		}
		pieces, rest = append(pieces, rest[:at], first.Is), rest[at+len(first.Text):]
	}
}
