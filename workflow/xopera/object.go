package xopera

import (
	"bytes"
	"encoding/json"
	"fmt"

	"opera/workflow/report"
)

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
		members = append(members, fmt.Appendf(nil, "%s:%s", report.JSON(f.key), value))
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}
