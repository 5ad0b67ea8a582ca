package workflow

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// toJSON encodes values of this program's own types, which cannot fail.
func toJSON(v any) json.RawMessage {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

// sameJSON compares two texts that differ at most in how they escape characters.
func sameJSON(a, b json.RawMessage) bool { return bytes.Equal(toJSON(a), toJSON(b)) }

// An object is a JSON object that keeps the order of its keys.
type object []field

type field struct {
	key   string
	value any
}

func (o object) MarshalJSON() ([]byte, error) {
	var members [][]byte
	for _, f := range o {
		value, err := json.Marshal(f.value)
		if err != nil {
			return nil, err
		}
		members = append(members, fmt.Appendf(nil, "%s:%s", toJSON(f.key), value))
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}
