package value

import (
	"encoding/json"
	"errors"
	"strings"
)

// Jinja is a string that Ansible may evaluate. A plain string never is.
type Jinja string

// A Spliced is a string that was built from both Jinja and text. It holds them
// in turn, starting with Jinja, so that the one works and the other stays text.
type Spliced []string

func (s Spliced) String() string { return strings.Join(s, "") }

// MarshalJSON writes the characters alone, as for a Jinja.
func (s Spliced) MarshalJSON() ([]byte, error) { return json.Marshal(s.String()) }

// with appends characters, which are text or else Jinja.
func (s Spliced) with(characters string, isText bool) Spliced {
	if len(s) == 0 {
		s = Spliced{""}
	}
	if endsInText := len(s)%2 == 0; characters != "" && endsInText != isText {
		return append(s, characters)
	}
	s[len(s)-1] += characters
	return s
}

// simplest returns a Jinja or a string where s holds nothing else.
func (s Spliced) simplest() any {
	switch {
	case len(s) == 0:
		return ""
	case len(s) == 1:
		return Jinja(s[0])
	case len(s) == 2 && s[0] == "":
		return s[1]
	}
	return s
}

// spliced takes apart anything that Print takes. A number or boolean can do no
// harm within Jinja, and so counts as that.
func spliced(v any) Spliced {
	if s, ok := v.(Spliced); ok {
		return s
	}
	characters, _ := Print(v)
	_, isJinja := v.(Jinja)
	if _, isString := String(v); isString && !isJinja {
		return Spliced{"", characters}
	}
	return Spliced{characters}
}

// splice joins printable values, each of which keeps its mark.
func splice(parts []any) any {
	var joined Spliced
	var run strings.Builder
	inText := false
	for _, part := range parts {
		for i, characters := range spliced(part) {
			if isText := i%2 == 1; characters != "" && isText != inText {
				joined, inText = append(joined, run.String()), isText
				run.Reset()
			}
			run.WriteString(characters)
		}
	}
	return append(joined, run.String()).simplest()
}

// cut returns the bytes of s from one place up to another.
func (s Spliced) cut(from, to int) any {
	var part Spliced
	for i, characters := range s {
		within := func(at int) int { return min(max(at, 0), len(characters)) }
		part = part.with(characters[within(from):within(to)], i%2 == 1)
		from, to = from-len(characters), to-len(characters)
	}
	return part.simplest()
}

// opening returns where the first {{, {% or {# is, or -1.
func opening(s string) int {
	for at := 0; ; at++ {
		brace := strings.IndexByte(s[at:], '{')
		if at += brace; brace < 0 || at+1 == len(s) {
			return -1
		}
		if strings.IndexByte("{%#", s[at+1]) >= 0 {
			return at
		}
	}
}

// Evaluates tells whether v is a string in which Ansible has something to fill in.
func Evaluates(v any) bool {
	switch v := v.(type) {
	case Jinja:
		return opening(string(v)) >= 0
	case Spliced:
		for i := 0; i < len(v); i += 2 {
			if opening(v[i]) >= 0 {
				return true
			}
		}
	}
	return false
}

// SameJinja tells whether Ansible has the same to fill in, in two values of the same characters.
func SameJinja(a, b any) bool {
	if !Any(a, Evaluates) && !Any(b, Evaluates) {
		return true
	}
	return Equal(Transform(a, openings), Transform(b, openings))
}

// openings lists the places in a string at which Jinja opens.
func openings(v any) any {
	places, passed := []any{}, 0
	if Evaluates(v) {
		for i, characters := range spliced(v) {
			for at := 0; i%2 == 0 && opening(characters[at:]) >= 0; at++ {
				at += opening(characters[at:])
				places = append(places, int64(passed+at))
			}
			passed += len(characters)
		}
	}
	return places
}

// IsOneExpression tells whether j is a single {{ ... }} and nothing else.
func (j Jinja) IsOneExpression() bool {
	inner, opens := strings.CutPrefix(strings.TrimSpace(string(j)), "{{")
	reader := jinjaReader{closer: "}}"}
	for opens && reader.closer != "" && inner != "" {
		inner = reader.step(inner)
	}
	return opens && reader.closer == "" && inner == ""
}

// ErrTextInJinja refuses a Spliced whose text would be evaluated.
var ErrTextInJinja = errors.New("it puts text from outside the template within {{ }} or {% %}, where Ansible would evaluate it; " +
	"give the operation that text as an input of its own, and name that input in the Jinja")

// Template writes s as Jinja alone. Each text is handed to bind, which returns
// the name of a variable that holds it. Within an expression there is no place
// for a variable, so a text must be digits, or harmless and between quotes.
func (s Spliced) Template(bind func(text string) string) (Jinja, error) {
	var reader jinjaReader
	var out string
	for i, part := range s {
		switch {
		case i%2 == 0:
			for out += part; part != ""; {
				part = reader.step(part)
			}
		case reader.closer == "":
			// A brace just before would run into the variable's.
			if before, ok := strings.CutSuffix(out, "{"); ok {
				out, part = before, "{"+part
			}
			variable := "{{ " + bind(part) + " }}"
			if reader.raw {
				variable = "{% endraw %}" + variable + "{% raw %}"
			}
			out += variable
		case reader.closer == "#}":
		case strings.Trim(part, "0123456789") == "",
			reader.quote != 0 && !strings.ContainsAny(part, "{\\\r\n"+string(reader.quote)) && !strings.HasSuffix(out, "{") && !strings.HasSuffix(out, `\`):
			out += part
		default:
			return "", ErrTextInJinja
		}
	}
	return Jinja(out), nil
}

// A jinjaReader knows what a template's next character is part of.
type jinjaReader struct {
	closer string // of the open expression, statement or comment
	quote  byte   // of the open string within that
	braces int    // of the open dictionaries within that
	raw    bool
}

// step reads some of a template, and returns the rest.
func (r *jinjaReader) step(s string) string {
	switch {
	case r.closer == "":
		return r.open(s)
	case r.quote != 0 && s[0] == '\\':
		return s[min(2, len(s)):]
	case r.quote != 0:
		if s[0] == r.quote {
			r.quote = 0
		}
	case r.braces == 0 && strings.HasPrefix(s, r.closer):
		r.closer = ""
		return s[2:]
	case r.closer == "#}":
	case s[0] == '"' || s[0] == '\'':
		r.quote = s[0]
	case s[0] == '{':
		r.braces++
	case s[0] == '}':
		r.braces--
	}
	return s[1:]
}

func (r *jinjaReader) open(s string) string {
	at := opening(s)
	if at < 0 {
		return ""
	}
	kind, rest := s[at+1], s[at+2:]
	if kind == '%' {
		statement, after, closed := strings.Cut(rest, "%}")
		if word := strings.Trim(statement, "+- \t\r\n"); closed && (word == "raw" || word == "endraw") {
			r.raw = word == "raw"
			return after
		}
	}
	if r.raw {
		return s[at+1:]
	}
	r.closer = strings.Replace(string(kind), "{", "}", 1) + "}"
	return rest
}
