// Package xopera reads the files that xOpera keeps in its instance folder, so
// that opera can take a live deployment over. It never writes.
package xopera

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"opera/internal/diag"
)

// A Deployment is what xOpera recorded.
type Deployment struct {
	// RootFile is the service template's path as xOpera got it: absolute, or
	// relative to the folder in which xOpera ran.
	RootFile string
	// CSAR is the folder into which xOpera unpacked a CSAR. It stays right when the
	// instance folder has moved, and is empty unless RootFile belongs to that CSAR.
	CSAR string
	// Inputs is a JSON object of the inputs that were given.
	Inputs json.RawMessage
	// Instances holds the nodes (db_0) and relationships (app_0--db_0) by ID.
	Instances map[string]Instance
}

// An Instance is one node or relationship.
type Instance struct {
	// State is a TOSCA node state. A relationship's is always initial.
	State string
	// Attributes holds the properties and attributes that have a value, but for
	// tosca_name, tosca_id and state. A value is nil, bool, int64, float64,
	// string, []any or map[string]any. xOpera leaves functions unevaluated.
	Attributes map[string]any
}

// Read returns the deployment that xOpera wrote in dir, or nil if there is none.
func Read(dir string) (*Deployment, error) {
	deployment, err := read(dir)
	if err != nil {
		return nil, diag.Errorf(diag.Refused, "cannot read xOpera's state in %s: %w", dir, err).Advise("Mend that file if you can.").With(diag.OtherState)
	}
	return deployment, nil
}

func read(dir string) (*Deployment, error) {
	instances, err := readInstances(filepath.Join(dir, "instances"))
	if err != nil {
		return nil, err
	}
	rootFile, err := os.ReadFile(filepath.Join(dir, "root_file"))
	if errors.Is(err, fs.ErrNotExist) && len(instances) == 0 {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	d := &Deployment{RootFile: strings.TrimRight(string(rootFile), "\r\n"), Instances: instances}
	if d.RootFile == "" {
		return nil, errors.New("root_file is empty")
	}
	if _, entry, found := strings.Cut(d.RootFile, "/csars/csar/"); found {
		csar := filepath.Join(dir, "csars", "csar")
		if _, err := os.Stat(filepath.Join(csar, entry)); err == nil {
			d.CSAR = csar
		}
	}
	d.Inputs, err = readInputs(filepath.Join(dir, "inputs"))
	return d, err
}

func readInputs(path string) (json.RawMessage, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return json.RawMessage("{}"), nil
	}
	if err != nil {
		return nil, err
	}
	var inputs map[string]json.RawMessage
	if err := json.Unmarshal(data, &inputs); err != nil {
		return nil, fmt.Errorf("%s is not a JSON object (%w)", path, err)
	}
	if inputs == nil {
		return json.RawMessage("{}"), nil
	}
	return data, nil
}

func readInstances(dir string) (map[string]Instance, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	instances := map[string]Instance{}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if instances[entry.Name()], err = parseInstance(data); err != nil {
			return nil, fmt.Errorf("%s is damaged (%w)", path, err)
		}
	}
	return instances, nil
}

func parseInstance(data []byte) (Instance, error) {
	var stored map[string]struct {
		IsSet bool `json:"is_set"`
		Data  any  `json:"data"`
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&stored); err != nil {
		return Instance{}, err
	}
	instance := Instance{Attributes: map[string]any{}}
	for name, attribute := range stored {
		switch {
		case name == "state":
			instance.State, _ = attribute.Data.(string)
		case name != "tosca_name" && name != "tosca_id" && attribute.IsSet:
			instance.Attributes[name] = withNumbers(attribute.Data)
		}
	}
	if instance.State == "" {
		return Instance{}, errors.New("it has no state")
	}
	return instance, nil
}

// withNumbers turns each json.Number into an int64 or a float64, as Python
// wrote it. One that neither can hold keeps its digits, as a string.
func withNumbers(value any) any {
	switch value := value.(type) {
	case json.Number:
		if integer, err := value.Int64(); err == nil {
			return integer
		}
		if float, err := value.Float64(); err == nil && strings.ContainsAny(value.String(), ".eE") {
			return float
		}
		return value.String()
	case []any:
		for i, item := range value {
			value[i] = withNumbers(item)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = withNumbers(item)
		}
	}
	return value
}
