package value

import (
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
)

// of makes a list, in which an int stands for an int64.
func of(entries ...any) []any {
	list := []any{}
	for _, entry := range entries {
		if i, ok := entry.(int); ok {
			entry = int64(i)
		}
		list = append(list, entry)
	}
	return list
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func size(text string) Scalar { return must(BuiltinUnits("scalar-unit.size").Parse(text)) }

// failure is a part of the error that a call must give.
type failure string

func TestCall(t *testing.T) {
	length := NewUnits(map[string]float64{"m": 1}, map[string]float64{"": 1, "c": 0.01}, "")
	fruit := map[string]any{"a": "fig", "1": "plum"}
	for _, c := range [][]any{
		// The function, its arguments, and last the result.
		of("and", true, true, false, false),
		of("xor", true, true, false),
		of("not", "yes", failure("not: needs booleans, not a string")),
		of("not", true, true, failure("takes 1 argument, not 2")),
		of("equal", of(2, Jinja("a")), of(2.0, "a"), true),
		of("equal", "2", 2, false),
		of("less_than", math.MaxInt64-1, math.MaxInt64, true),
		of("less_than", "2", 3, failure("a string cannot be compared with an integer")),
		of("valid_values", size("1 kB"), of("1000 B"), true),
		of("matches", "abc", "b", true),
		of(Pattern, "abc", "a|b", false),
		of(InRange, of(2, Unbounded), of(1, 9), false),
		of(InRange, 99, of(1, Unbounded), true),
		of(MinLength, "pêche", 6, false),
		of("has_suffix", of(1, 2, 3), of(2, 3), true),
		of("has_prefix", of(1), of(1, 2), false),
		of("contains", of(1, 2, 3), of(1, 3), false),
		of("has_key", fruit, 1, true),
		of("union", of(of(1, "a")), of(of(1.0, Jinja("a")), of("1", "a")), of(of(1, "a"), of("1", "a"))),
		of("intersection", of("1000 B", "2 B"), of(size("1 kB")), of("1000 B")),
		of("has_all_entries", fruit, of("fig", "pear"), false),
		of("has_any_key", fruit, of("z", "a"), true),
		of("concat", "v", 1, 2.0, true, "!", Spliced{"", "v", "12.0true", "!"}),
		of("concat", of(1), of(1), of(1, 1)),
		of("concat", "a", of(), failure("needs strings or numbers, not a list")),
		of("join", of(Jinja("a"), 1), Jinja("-"), Jinja("a-1")),
		of("token", "my-app-*-x", "-*-", 0, "my-app"),
		of("token", "row-b/stall-nine", "-/", 2, "stall"),
		of("token", Jinja("a::b"), ":", 2, Jinja("b")),
		of("token", "http://host:80", ":/", 2, "80"),
		of(TokenSet, "http://host:80", ":/", 1, "host"),
		of("token", "a", ":", 1, failure("there is no part 1")),
		of("union", of(1, "a", 1.0), of(Jinja("a"), of()), of(1, "a", of())),
		of("intersection", of(3, 1, 3, 2), of(2, 3), of(3, 2)),
		of("sum", 1, 2.5, 3.5),
		of("sum", math.MaxInt64, 1, failure("too large")),
		of("sum", "1 kB", size("24 B"), "1024 B"),
		of("sum", must(length.Parse("10 cm")), "0.2 m", "0.3 m"),
		of("sum", size("1 B"), 1, failure("units of the same kind")),
		of("product", size("1 KiB"), 1.5, "1536 B"),
		of("quotient", 6, 3, 2.0),
		of("quotient", 1, 0.0, failure("divide by zero")),
		of("remainder", -7, 4, -3),
		of("round", 3.5, 3),
		of("round", -3.5, -4),
		of("ceil", 1e30, failure("too large")),
		of(Pick, map[string]any{"a": of(fruit)}, "a", 0, 1, "plum"),
		of(Pick, fruit, "none", "deeper", nil),
		of(Pick, of(1), -1, failure("no entry -1")),
		of("greater_than", must(Call(AsScalar, "1 m", length.Data())), "99 cm", true),
	} {
		got, err := Call(c[0].(string), c[1:len(c)-1]...)
		want := c[len(c)-1]
		if message, ok := want.(failure); ok && err != nil && strings.Contains(err.Error(), string(message)) {
			continue
		}
		if err != nil || !reflect.DeepEqual(Bare(got), want) {
			t.Errorf("%s: got %#v, %v", Format(c), got, err)
		}
	}
}

func TestResultsAreBounded(t *testing.T) {
	for _, v := range []any{"ab", of("ab")} {
		var err error
		for i := 0; i < 30 && err == nil; i++ {
			v, err = Call("concat", v, v)
		}
		if !errors.Is(err, ErrTooLarge) {
			t.Errorf("doubling ended with %v", err)
		}
	}
}

func TestOrder(t *testing.T) {
	for _, c := range []struct {
		parse func(string) (any, error)
		// Each of ascending is below the next, unless that starts with =.
		ascending, invalid []string
	}{
		{
			func(s string) (any, error) { return ParseVersion(s) },
			[]string{"1.9", "1.10.0.beta-2", "1.10.0.beta-10", "1.10", "=1.10.0", "2"},
			[]string{"", "1.x", "1.0.beta", "1.0.0.a-b"},
		},
		{
			func(s string) (any, error) { return ParseTimestamp(s) },
			[]string{"2001-12-15", "2001-12-15T02:59:43.1Z", "=2001-12-14 21:59:43.10 -5", "2016-12-31T23:59:60Z", "=2017-01-01t01:00:00+01:00"},
			[]string{"2001-02-30", "2001-12-15T25:00:00Z", "noon"},
		},
		{
			func(s string) (any, error) { return BuiltinUnits("scalar-unit.size").Parse(s) },
			[]string{"0x10 B", "1e3B", "=1 KB", "2 gb", "2048 MiB", "=2 GiB"},
			[]string{"2", "GB", "2 XB", "1e999 B"},
		},
		{
			func(s string) (any, error) { return BuiltinUnits("scalar-unit.bitrate").Parse(s) },
			[]string{"1 kbps", "8 Kbps", "=1 KBps"},
			[]string{"1 BPS"},
		},
	} {
		for i, text := range c.ascending[1:] {
			text, same := strings.CutPrefix(text, "=")
			order, err := Compare(must(c.parse(strings.TrimPrefix(c.ascending[i], "="))), text)
			if err != nil || order > 0 || same != (order == 0) {
				t.Errorf("%s against %s: %d, %v", c.ascending[i], text, order, err)
			}
		}
		for _, text := range c.invalid {
			if _, err := c.parse(text); err == nil {
				t.Errorf("%q was accepted", text)
			}
		}
	}
}

func TestSensitiveName(t *testing.T) {
	for want, names := range map[bool]string{
		true:  "password db_password PGPASSWORD adminPassphrase client-secret credentials authToken APIKey private_key ssh-private-keys aws_secret_access_key password2 db_pass adminPass PASS db_pwd MYSQL_PWD dbpass root_pw",
		false: "tokenizer key_name token_type public_key key keys passenger secretary password_length monkey bypass pass_through compass upward top_width",
	} {
		for name := range strings.FieldsSeq(names) {
			if SensitiveName(name) != want {
				t.Errorf("%s should be %t", name, want)
			}
		}
	}
}

// FuzzCall gives each function arguments of every kind, none of which may make it panic.
func FuzzCall(f *testing.F) {
	f.Add("1.5 GB", "-/", int64(2), 0.5, uint16(0))
	f.Add("2001-12-14", "(", int64(math.MinInt64), math.Inf(1), uint16(777))
	f.Fuzz(func(t *testing.T, a, b string, i int64, x float64, choice uint16) {
		values := []any{a, Jinja(b), i, x, nil, true, of(a, i), of(), map[string]any{b: x}, size("1 B")}
		args := []any{values[choice%10], values[choice/10%10], values[choice/100%10]}
		for name := range functions() {
			for count := range len(args) + 1 {
				if result, err := Call(name, args[:count]...); err != nil && result != nil {
					t.Errorf("%s gave both %v and %v", name, result, err)
				}
			}
		}
	})
}
