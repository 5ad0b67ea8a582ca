package parser

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestAMaskStandsForTheSecretThatWasThere(t *testing.T) {
	const users = `[{"name":"a","pw":"1"},{"name":"b","pw":"2"}]`
	for _, c := range []struct{ earlier, edited, want string }{
		{`{"pw":"1","user":"a"}`, `{pw: *, user: b, port: 2}`, `{"port":2,"pw":"1","user":"b"}`},
		{`{"db":{"keys":["1"]}}`, `{db: {keys: *}}`, `{"db":{"keys":["1"]}}`},
		{users, `[{name: b, pw: *}]`, `[{"name":"b","pw":"2"}]`},
		{users, `[{name: b, pw: *}, {name: c, pw: x}]`, `[{"name":"b","pw":"2"},{"name":"c","pw":"x"}]`},
		{users, `[{name: c, pw: *}, {name: b, pw: *}]`, `[{"name":"c","pw":"1"},{"name":"b","pw":"2"}]`},
		{`["1","2"]`, `[*, *, x]`, `["1","2","x"]`},
		{`["1","2"]`, `[*]`, ""},
		{users, `[{name: c, pw: *}]`, ""},
		{`{"pw":"1"}`, `{renamed: *}`, ""},
		{`{"url":"a:1"}`, `{url: "a:*"}`, ""},
	} {
		var earlier any
		if err := json.Unmarshal([]byte(c.earlier), &earlier); err != nil {
			t.Fatal(err)
		}
		v, problems := new(Definition).Unmasked(RawText(strings.ReplaceAll(c.edited, "*", mask)), earlier, "it")
		if got, _ := json.Marshal(v); problems.HasErrors() != (c.want == "") || c.want != "" && string(got) != c.want {
			t.Errorf("%s over %s gave %s, %v", c.edited, c.earlier, got, problems)
		}
	}
}
