package workflow

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// EncodeRequest writes a request as one flat JSON object with its "command".
// Its Source, By, Booking and Inputs.Untrusted are left out: no sender may set those.
func EncodeRequest(request Request) json.RawMessage {
	fields, _ := json.Marshal(request) // Its types cannot fail.
	separator := ","
	if len(fields) == len("{}") {
		separator = ""
	}
	return fmt.Appendf(nil, `{"command":%q%s%s`, request.Command(), separator, fields[1:])
}

// DecodeRequest reads and checks what EncodeRequest wrote. It refuses, as Invalid,
// a field that the command does not take, unless extras says where to put it.
func DecodeRequest(data []byte, extras map[string]any) (Request, error) {
	var given map[string]json.RawMessage
	if json.Unmarshal(data, &given) != nil {
		return nil, invalidRequest("a request must be a JSON object")
	}
	request, title, err := emptyRequestFor(given)
	if err != nil {
		return nil, err
	}
	delete(given, "command")
	places := map[string]any{}
	maps.Copy(places, extras)
	fields := reflect.ValueOf(request).Elem()
	for _, field := range reflect.VisibleFields(fields.Type()) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		if options == "" && (given[name] == nil || string(given[name]) == "null") {
			return nil, invalidRequest("%s needs %q", title, name)
		}
		places[name] = fields.FieldByIndex(field.Index).Addr().Interface()
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if places[name] == nil {
			return nil, invalidRequest("%s takes no %.40q; it takes %s", title, name, strings.Join(slices.Sorted(maps.Keys(places)), ", "))
		}
		if err := decodeField(name, given[name], places[name]); err != nil {
			return nil, err
		}
	}
	if err := request.Check(); err != nil {
		return nil, err
	}
	return request, nil
}

// emptyRequestFor chooses the type of a request, and says what to call it.
func emptyRequestFor(given map[string]json.RawMessage) (request Request, title string, err error) {
	var command Command
	_ = json.Unmarshal(given["command"], &command) // What is no string is no command.
	if command == Update && given["saved_plan"] != nil {
		return &ApplyRequest{}, "the update with a saved plan", nil
	}
	var commands []string
	for _, request := range EmptyRequests() {
		if request.Command() == command {
			return request, string(command), nil
		}
		commands = append(commands, string(request.Command()))
	}
	slices.Sort(commands)
	return nil, "", invalidRequest("there is no command %.40q; choose from %s", command, strings.Join(slices.Compact(commands), ", "))
}

// decodeField never quotes the value that it refuses, which may be a secret.
func decodeField(name string, data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return invalidRequest("%q has a value of the wrong type", strings.TrimSuffix(name+"."+mismatch.Field, "."))
	} else if err != nil {
		return invalidRequest("%q cannot be read: %.200s", name, strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}
