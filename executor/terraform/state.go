package terraform

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"opera/executor"
	"opera/internal/disk"
	"opera/internal/value"
)

const (
	stateName = "terraform.tfstate"
	// unwritten stands for the lineage of a state that an apply was about to begin.
	unwritten = "new"
)

// A state is what opera reads of one.
type state struct {
	Lineage   string
	Encrypted string `json:"encrypted_data"`
	Resources []struct {
		Module, Type, Name string
		Instances          []struct{ Status string }
	}
}

func (s state) identity() string { return cmp.Or(s.Lineage, unwritten) }

func (s state) listsSomething() bool { return len(s.Resources) > 0 || s.Encrypted != "" }

func (s state) tainted() (names []string) {
	for _, resource := range s.Resources {
		if slices.ContainsFunc(resource.Instances, func(instance struct{ Status string }) bool { return instance.Status == "tainted" }) {
			name := resource.Type + "." + resource.Name
			if resource.Module != "" {
				name = resource.Module + "." + name
			}
			names = append(names, name)
		}
	}
	return names
}

func stateIn(path string) (found state, text []byte, err error) {
	if text, err = os.ReadFile(path); errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 {
		return found, nil, nil
	} else if err == nil {
		err = json.Unmarshal(text, &found)
	}
	if err != nil {
		err = fmt.Errorf("its %s cannot be read (%w); %[1]s.backup beside it may hold the one before", stateName, err)
	}
	return found, text, err
}

func (s *session) statePath() string { return filepath.Join(s.op.Folder.Path, stateName) }

// withState puts the place of the state before a command's arguments.
func (s *session) withState(arguments ...string) []string {
	if s.hasBackend {
		return arguments
	}
	return append([]string{"-state=" + s.statePath()}, arguments...)
}

func (s *session) readState() (now state, err error) {
	if s.hasBackend {
		return now, s.callForJSON(&now, "state pull")
	}
	now, _, err = stateIn(s.statePath())
	return now, err
}

// prepare initialises the module, and returns its state if that is the node's.
func (s *session) prepare() (now state, err error) {
	if err := s.takeBroughtState(); err != nil {
		return now, err
	}
	arguments := []string{"-no-color"}
	settings, _ := s.op.Inputs["backend_config"].(map[string]any)
	if len(settings) > 0 {
		path, err := s.writeValues("backend.json", settings)
		if err != nil {
			return now, err
		}
		arguments = append(arguments, "-backend-config="+path)
	}
	variables, _ := s.op.Inputs[VariablesInput].(map[string]any)
	// OpenTofu may need these as early as in init, and reads such a file for every command.
	path, err := s.writeValues("variables.json", variables)
	if err == nil {
		err = os.Symlink(path, filepath.Join(s.module, variablesName))
	}
	if err == nil {
		_, err = s.call("init", arguments...)
	}
	if err != nil {
		return now, err
	}
	if s.hasBackend = disk.Exists(filepath.Join(s.env.Get("TF_DATA_DIR"), stateName)); !s.hasBackend && len(settings) > 0 {
		return now, errors.New("it has a backend_config, but its module names no backend")
	}
	if now, err = s.readState(); err != nil {
		return now, err
	}
	return now, s.recognise(now)
}

// variablesName comes last among the files that are read unasked, so it wins.
const variablesName = "~opera.auto.tfvars.json"

func (s *session) writeValues(name string, values map[string]any) (path string, err error) {
	text, err := json.Marshal(value.Plain(values))
	if err != nil {
		return "", fmt.Errorf("its values cannot be written as JSON: %w", err)
	}
	if len(values) == 0 {
		text = []byte("{}")
	}
	path = filepath.Join(s.scratch, name)
	return path, os.WriteFile(path, text, disk.FileMode)
}

// takeBroughtState deals with the state that a run by hand has left in the module's folder.
func (s *session) takeBroughtState() error {
	path := filepath.Join(s.module, stateName)
	brought, text, err := stateIn(path)
	if err != nil || !slices.ContainsFunc(s.op.Files, func(file executor.File) bool {
		return file.Path == s.op.Primary+"/"+stateName && file.Digest == disk.Digest(text)
	}) {
		return err
	}
	own, _, err := stateIn(s.statePath())
	switch {
	case err != nil:
		return err
	case own.Lineage != "", s.op.Inputs[executor.IdentityInput] != nil, !brought.listsSomething(), s.destroys():
	case s.op.Inputs["adopt_state"] == true:
		err = os.WriteFile(s.statePath(), text, disk.FileMode)
	default:
		return fmt.Errorf("its module holds a %s that lists resources, which would be made a second time; "+
			"give the node `adopt_state: true` to take them over, or move that file away", stateName)
	}
	return errors.Join(err, os.Remove(path))
}

// recognise refuses a state other than the one that the node was made with.
func (s *session) recognise(now state) error {
	known, _ := s.op.Inputs[executor.IdentityInput].(string)
	switch {
	case known == "" && s.destroys() && s.hasBackend && now.listsSomething():
		return fmt.Errorf("opera never applied its module, so it leaves alone what the backend lists (lineage %s); update the node first, or forget it", now.Lineage)
	case known == "" || known == unwritten || known == now.Lineage:
		return nil
	case s.hasBackend && disk.Exists(s.statePath()):
		return fmt.Errorf("its module now names a backend, but its state (lineage %s) is in the node's folder, below state.d/nodes; "+
			"copy it over with `%s state push FILE`", known, filepath.Base(s.program))
	}
	return fmt.Errorf("the state that lists what it has made (lineage %s) is not where its module looks now; "+
		"bring it back, move it with `%s init -migrate-state`, or forget the node to start anew", known, filepath.Base(s.program))
}
