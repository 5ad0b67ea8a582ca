package xmlconvert

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strconv"
)

// An object is a YAML map that keeps its order and leaves out empty values.
type object []field

type field struct {
	name  string
	value any
}

// kept is a value that is written even if empty.
type kept struct{ value any }

// MarshalJSON implements json.Marshaler, which is how yamldoc reads values.
func (o object) MarshalJSON() ([]byte, error) {
	var members [][]byte
	for _, f := range o {
		if isEmpty(f.value) {
			continue
		}
		if k, ok := f.value.(kept); ok {
			f.value = k.value
		}
		member, err := json.Marshal(map[string]any{f.name: f.value})
		if err != nil {
			return nil, err
		}
		members = append(members, member[1:len(member)-1])
	}
	return append(append([]byte("{"), bytes.Join(members, []byte(","))...), '}'), nil
}

func isEmpty(value any) bool {
	if o, ok := value.(object); ok {
		for _, f := range o {
			if !isEmpty(f.value) {
				return false
			}
		}
		return true
	}
	v := reflect.ValueOf(value)
	return value == nil || (v.Kind() == reflect.String || v.Kind() == reflect.Slice) && v.Len() == 0
}

func call(function string, arguments ...any) object {
	if len(arguments) == 1 {
		return object{{function, arguments[0]}}
	}
	return object{{function, arguments}}
}

// ordered is a map that remembers the order in which names were first set.
type ordered[V any] struct {
	names  []string
	values map[string]V
}

func (o *ordered[V]) get(name string) V { return o.values[name] }

func (o *ordered[V]) has(name string) bool {
	_, found := o.values[name]
	return found
}

func (o *ordered[V]) set(name string, value V) {
	if o.values == nil {
		o.values = map[string]V{}
	}
	if !o.has(name) {
		o.names = append(o.names, name)
	}
	o.values[name] = value
}

// render makes an object of what yaml returns for each value.
func (o *ordered[V]) render(yaml func(V) any) object {
	result := make(object, len(o.names))
	for i, name := range o.names {
		result[i] = field{name, yaml(o.values[name])}
	}
	return result
}

func (o *ordered[V]) object() object {
	return o.render(func(value V) any { return value })
}

// freeName returns name, or else the first of name_2, name_3 and so on that is not taken.
func freeName(name string, taken func(string) bool) string {
	free := name
	for n := 2; taken(free); n++ {
		free = name + "_" + strconv.Itoa(n)
	}
	return free
}
