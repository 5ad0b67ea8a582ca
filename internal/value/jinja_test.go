package value

import (
	"reflect"
	"strings"
	"testing"
)

func TestTextIsNeverEvaluated(t *testing.T) {
	// Text stands between « and ». In what is wanted, that is a variable which holds it.
	for written, want := range map[string]string{
		"{{ a }}:«k9{#Lq2#}zz»":           "{{ a }}:{{ «k9{#Lq2#}zz» }}",
		"{{ a }}{«{ b }}»":                "{{ a }}{{ «{{ b }}» }}",
		"{{ f('«HOME»') }}":               "{{ f('HOME') }}",
		`{{ "}}«it's»" }}«x»`:             `{{ "}}it's" }}{{ «x» }}`,
		"{{ {'a': {'b': «12»}} }}«x»":     "{{ {'a': {'b': 12}} }}{{ «x» }}",
		"{% if a %}«x»{% endif %}":        "{% if a %}{{ «x» }}{% endif %}",
		"{%- raw %}{{ «x» }}{% endraw %}": "{%- raw %}{{ {% endraw %}{{ «x» }}{% raw %} }}{% endraw %}",
		"{# it's «#}{{ b }}» #}«x»":       "{# it's  #}{{ «x» }}",
		"{{ «password» }}":                "",
		"{{ f('«') ~ g('»') }}":           "",
		"{{ f('«{{ b }}»') }}":            "",
		"{{ f('{«% b %}»') }}":            "",
		`{{ f('«\»') }}`:                  "",
		"{% if «a» %}":                    "",
	} {
		var parts []any
		for i, part := range strings.Split(strings.ReplaceAll(written, "»", "«"), "«") {
			if parts = append(parts, part); i%2 == 0 {
				parts[i] = Jinja(part)
			}
		}
		joined, _ := Call("concat", parts...)
		got, err := joined.(Spliced).Template(func(text string) string { return "«" + text + "»" })
		if string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%s gives %s, %v; want %s", written, got, err, want)
		}
		if plain := strings.NewReplacer("«", "", "»", "").Replace(written); Plain(joined) != plain {
			t.Errorf("%s reads %s", written, Plain(joined))
		}
	}
}

func TestMarksFollowTheirCharacters(t *testing.T) {
	mixed := Spliced{"{{ a }}:{{ b }}", "{{ c }}:{{ d }}"}
	for _, c := range []struct {
		function string
		args     []any
		want     any
	}{
		{"concat", []any{Jinja("{"), Jinja("{ "), int64(6), Jinja(" * 7 }}")}, Jinja("{{ 6 * 7 }}")},
		{"concat", []any{Jinja("{"), "{ a }}"}, "{{ a }}"},
		{"join", []any{[]any{Jinja("{{ a }}"), "{{ b }}"}, Jinja(",")}, Spliced{"{{ a }},", "{{ b }}"}},
		{"token", []any{mixed, ":", int64(0)}, Jinja("{{ a }}")},
		{"token", []any{mixed, ":", int64(1)}, Spliced{"{{ b }}", "{{ c }}"}},
		{"token", []any{mixed, Jinja(":"), int64(2)}, "{{ d }}"},
	} {
		if got, err := Call(c.function, c.args...); err != nil || !reflect.DeepEqual(Settled(got), c.want) {
			t.Errorf("%s%v = %#v, %v; want %#v", c.function, c.args, got, err, c.want)
		}
	}
}

func TestIsOneExpression(t *testing.T) {
	for j, want := range map[Jinja]bool{
		"{{ lookup('env', '}}') }}\n": true, "{{a}}x{{b}}": false, "k9{{a}}": false, "{{a}": false, "{# a #}": false, "": false,
	} {
		if j.IsOneExpression() != want {
			t.Errorf("%q: want %t", j, want)
		}
	}
}
