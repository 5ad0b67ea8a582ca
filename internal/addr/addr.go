// Package addr names the parts of a deployment. Its types are comparable, so
// they serve as map keys, and two different parts never have the same address,
// whatever their templates are called.
package addr

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// A Template names a node template; inside a substitution, "outer/inner".
type Template string

// At returns the instance with an index.
func (t Template) At(index int) Instance { return Instance{Template: t, Index: index} }

// Keyed returns the instance with a key, which must not be empty.
func (t Template) Keyed(key string) Instance { return Instance{Template: t, Key: key} }

// An Instance is one node, known by its Key if it has one and else by its Index.
// The zero Instance is no node.
type Instance struct {
	Template Template
	Index    int
	Key      string
}

// IsZero reports whether it is no node.
func (i Instance) IsZero() bool { return i == Instance{} }

// Entity returns the node as an Entity.
func (i Instance) Entity() Entity { return Entity{Node: i} }

// String gives "web_0", as xOpera does, or "web[key]".
func (i Instance) String() string {
	switch {
	case i.IsZero():
		return ""
	case i.Key != "":
		return i.Bracketed()
	}
	return string(i.Template) + "_" + strconv.Itoa(i.Index)
}

// Bracketed gives "web[0]" or "web[key]".
func (i Instance) Bracketed() string {
	return string(i.Template) + "[" + cmp.Or(i.Key, strconv.Itoa(i.Index)) + "]"
}

// Compare orders instances by template, and then by index or key.
func (i Instance) Compare(other Instance) int {
	return cmp.Or(cmp.Compare(i.Template, other.Template), cmp.Compare(i.Index, other.Index), cmp.Compare(i.Key, other.Key))
}

// MarshalText is like String, but quotes a key so that it can be read back.
func (i Instance) MarshalText() ([]byte, error) {
	if i.Key != "" {
		return fmt.Appendf(nil, "%s[%q]", i.Template, i.Key), nil
	}
	return []byte(i.String()), nil
}

// UnmarshalText reads what MarshalText wrote.
func (i *Instance) UnmarshalText(data []byte) (err error) {
	text := string(data)
	if *i = (Instance{}); text == "" {
		return nil
	}
	if body, keyed := strings.CutSuffix(text, `"]`); keyed && strings.Contains(body, `["`) {
		open := strings.LastIndex(body, `["`)
		i.Template = Template(text[:open])
		i.Key, err = strconv.Unquote(text[open+1 : len(text)-1])
	} else {
		last := strings.LastIndex(text, "_")
		i.Template = Template(text[:max(last, 0)])
		i.Index, err = strconv.Atoi(text[last+1:])
	}
	if err != nil || i.Template == "" {
		return fmt.Errorf("%q is not the address of a node", text)
	}
	return nil
}

// A Generation is what one create made, or began to make, for an instance.
type Generation struct {
	Node   Instance `json:"node"`
	Number int      `json:"number"`
}

// An Entity is a node or, if it has a Requirement, a relationship from that node.
type Entity struct {
	Node        Instance
	Requirement string
	Target      Instance
	// Repeat counts the earlier relationships that have the same ends and requirement.
	Repeat int
}

// IsRelationship tells a relationship from a node.
func (e Entity) IsRelationship() bool { return !e.Target.IsZero() }

// String gives the tosca_id, such as "web_0--database--db_0".
func (e Entity) String() string {
	if !e.IsRelationship() {
		return e.Node.String()
	}
	text := e.Node.String() + "--" + e.Requirement + "--" + e.Target.String()
	if e.Repeat > 0 {
		text += "#" + strconv.Itoa(e.Repeat+1)
	}
	return text
}

// Compare puts a node before its relationships.
func (e Entity) Compare(other Entity) int {
	return cmp.Or(e.Node.Compare(other.Node), cmp.Compare(e.Requirement, other.Requirement), e.Target.Compare(other.Target), cmp.Compare(e.Repeat, other.Repeat))
}

// MarshalJSON writes a node as a string, and a relationship as a list of its fields.
func (e Entity) MarshalJSON() ([]byte, error) {
	out := make([]byte, 0, 64)
	if !e.IsRelationship() {
		return e.Node.appendJSON(out), nil
	}
	out = appendString(append(e.Node.appendJSON(append(out, '[')), ','), e.Requirement)
	out = append(e.Target.appendJSON(append(out, ',')), ',')
	return append(strconv.AppendInt(out, int64(e.Repeat), 10), ']'), nil
}

func (i Instance) appendJSON(out []byte) []byte {
	text, _ := i.MarshalText() // It cannot fail.
	return appendString(out, string(text))
}

// needsEscape also holds for what encoding/json escapes by its own choice.
func needsEscape(r rune) bool {
	return r < ' ' || r > '~' || r == '"' || r == '\\' || r == '<' || r == '>' || r == '&'
}

// appendString spares most names the cost of encoding/json, since each record is stored under its address.
func appendString(out []byte, text string) []byte {
	if strings.ContainsFunc(text, needsEscape) {
		quoted, _ := json.Marshal(text) // A string always marshals.
		return append(out, quoted...)
	}
	return append(append(append(out, '"'), text...), '"')
}

// readPlain reads an address without escapes or blanks, and reports whether it was one.
func (e *Entity) readPlain(text string) bool {
	parts := strings.Split(text, `"`)
	switch {
	case strings.Contains(text, `\`):
		return false
	case len(parts) == 3:
		return parts[0] == "" && e.Node.UnmarshalText([]byte(parts[1])) == nil
	case len(parts) != 7 || parts[0] != "[" || parts[2] != "," || parts[4] != "," || parts[6] != ",0]":
		return false
	}
	e.Requirement = parts[3]
	return e.Node.UnmarshalText([]byte(parts[1])) == nil && e.Target.UnmarshalText([]byte(parts[5])) == nil && e.IsRelationship()
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (e *Entity) UnmarshalJSON(data []byte) error {
	if *e = (Entity{}); e.readPlain(string(data)) {
		return nil
	}
	if *e = (Entity{}); len(data) > 0 && data[0] == '[' {
		if err := json.Unmarshal(data, &[]any{&e.Node, &e.Requirement, &e.Target, &e.Repeat}); err != nil || e.IsRelationship() {
			return err
		}
		return fmt.Errorf("%s is not the address of a relationship", data)
	}
	return json.Unmarshal(data, &e.Node)
}

// An Attribute is an attribute or property of an entity.
type Attribute struct {
	Entity Entity `json:"entity"`
	Name   string `json:"name"`
}

// An Operation is an operation of an entity. Its Name is such as "Standard.create".
type Operation struct {
	Entity Entity `json:"entity"`
	Name   string `json:"name"`
}
