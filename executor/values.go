package executor

import (
	"fmt"

	"opera/internal/value"
)

// Values maps names to values of package value, whose codec is their JSON form.
type Values map[string]any

// MarshalJSON implements json.Marshaler.
func (v Values) MarshalJSON() ([]byte, error) { return value.Encode(map[string]any(v)), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (v *Values) UnmarshalJSON(data []byte) error {
	decoded, err := value.Decode(data)
	if err != nil || decoded == nil {
		return err
	}
	values, ok := decoded.(map[string]any)
	if !ok {
		return fmt.Errorf("expected named values, found %s", value.Kind(decoded))
	}
	*v = values
	return nil
}
