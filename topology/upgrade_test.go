package topology_test

import (
	"encoding/json"
	"testing"

	"opera/internal/addr"
	"opera/topology"
)

func formerIDs(id string) addr.Entity {
	node := addr.Template("n").At(0)
	return map[string]addr.Entity{"n_0": node.Entity(), "n_0--r--m_1#2": {Node: node, Requirement: "r", Target: addr.Template("m").At(1), Repeat: 1}}[id]
}

func TestUpgradeExpr(t *testing.T) {
	for former, want := range map[string]string{
		`{"$ref":["n_0--r--m_1#2","x"]}`: `{"$ref":[["n_0","r","m_1",1],"x"]}`,
		`{"$ref":["","input"]}`:          `{"$ref":["","input"]}`,
		`"hello"`:                        `"hello"`,
		`"{{ a }}"`:                      `{"$jinja":"{{ a }}"}`,
		`{"$text":"{{ a }}"}`:            `"{{ a }}"`,
		`{"$$text":"{# a #}","b":[1.0,{"$float":"NaN"}]}`:           `{"$$text":{"$jinja":"{# a #}"},"b":[1.0,{"$float":"NaN"}]}`,
		`{"$secret":{"$call":["concat","a",{"$ref":["n_0","x"]}]}}`: `{"$secret":{"$call":["concat","a",{"$ref":["n_0","x"]}]}}`,
		`{"$call":["concat","{{ '",{"$ref":["n_0","x"]},"' }}"]}`:   `{"$call":["concat",{"$jinja":"{{ '"},{"$ref":["n_0","x"]},{"$jinja":"' }}"}]}`,
	} {
		if got, err := topology.UpgradeExpr(json.RawMessage(former), formerIDs); err != nil || string(got) != want {
			t.Errorf("%s becomes %s, %v; want %s", former, got, err, want)
		}
	}
}

func TestUpgradeDocument(t *testing.T) {
	for former, want := range map[string]string{
		`{"metadata":{"value":"{{ a }}"},"operations":{"S.c":{"inputs":{"value":"{{ a }}"},"timeout":9007199254740993}}}`: `{"metadata":{"value":"{{ a }}"},"operations":{"S.c":{"inputs":{"value":{"$jinja":"{{ a }}"}},"timeout":9007199254740993}}}`,
		`{"id":"n_0--r--m_1#2","properties":{"id":"a"},"to":{"entity":"n_0--r--m_1#2"}}`:                                  `{"id":["n_0","r","m_1",1],"properties":{"id":"a"},"to":{"entity":["n_0","r","m_1",1]}}`,
		`{"inputs":[{"description":"{{ a }}","given":true,"value":{"a":2.0,"b":{"$text":"{{"},"c":"d"}}]}`:                `{"inputs":[{"as_given":{"a":2.0,"b":"{{","c":{"$jinja":"d"}},"description":"{{ a }}","given":true,"value":{"a":2.0,"b":"{{","c":"d"}}]}`,
	} {
		if got, err := topology.UpgradeDocument(json.RawMessage(former), formerIDs); err != nil || string(got) != want {
			t.Errorf("%s becomes %s, %v; want %s", former, got, err, want)
		}
	}
}
