package value

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// CheckSchema says why values cannot be checked against a schema, or returns nil.
func CheckSchema(text string) error {
	_, err := readSchema(text)
	return err
}

func readSchema(text string) (*jsonschema.Resolved, error) {
	var schema jsonschema.Schema
	if json.Unmarshal([]byte(text), &schema) != nil {
		return nil, errors.New("it is no JSON Schema")
	}
	schema.Schema = "" // the library refuses older drafts by name, but reads their common keywords
	// The library would follow a cycle of references without end.
	plain, err := json.Marshal(&schema)
	if err != nil || strings.Contains(string(plain), `"$ref"`) || strings.Contains(string(plain), `"$dynamicRef"`) {
		return nil, errors.New("it has a $ref")
	}
	return schema.Resolve(nil)
}

func fitsSchema(args []any) (any, error) {
	text, source, ok := both(args[0], args[1], String)
	if !ok {
		return nil, needs("a string of JSON", args[0])
	}
	schema, err := readSchema(source)
	if err != nil {
		return nil, err
	}
	var document any
	return json.Unmarshal([]byte(text), &document) == nil && schema.Validate(document) == nil, nil
}
