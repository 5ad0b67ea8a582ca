package xopera

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
)

// testdata/deployed is as xOpera 0.7.0 left it after deploying two nodes.
func TestRead(t *testing.T) {
	got, err := Read("testdata/deployed")
	if err != nil {
		t.Fatal(err)
	}
	if got.RootFile != "service.yaml" || got.CSAR != "" || !strings.Contains(string(got.Inputs), `"size": 3`) {
		t.Errorf("got %+v", got)
	}
	want := Instance{State: "started", Attributes: map[string]any{
		"size":  map[string]any{"get_input": "size"},
		"ratio": 2.0,
		"disks": []any{map[string]any{"id": int64(9007199254740993)}},
	}}
	if !reflect.DeepEqual(got.Instances["app_0"], want) {
		t.Errorf("got %#v, want %#v", got.Instances["app_0"], want)
	}
	if got.Instances["db_0"].Attributes["size"] != int64(2) || got.Instances["app_0--db_0"].State != "initial" {
		t.Errorf("got %#v", got.Instances)
	}
}

func folder(t *testing.T, files map[string]string) string {
	dir, contents := t.TempDir(), fstest.MapFS{}
	for name, text := range files {
		contents[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(dir, contents); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestNoDeployment(t *testing.T) {
	for _, dir := range []string{"testdata/absent", t.TempDir()} {
		if got, err := Read(dir); got != nil || err != nil {
			t.Errorf("%s: got %v, %v", dir, got, err)
		}
	}
}

func TestCSARIsFoundAfterAMove(t *testing.T) {
	dir := folder(t, map[string]string{"root_file": "/old/.opera/csars/csar/defs/a.yaml", "csars/csar/defs/a.yaml": "", "inputs": "null"})
	got, err := Read(dir)
	if err != nil || got.CSAR != filepath.Join(dir, "csars/csar") || string(got.Inputs) != "{}" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestDamageNamesTheFile(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"root_file: no such file": {"instances/a_0": `{"state": {"is_set": true, "data": "started"}}`},
		"root_file is empty":      {"root_file": ""},
		"a_0 is damaged":          {"root_file": "a.yaml", "instances/a_0": ""},
		"it has no state":         {"root_file": "a.yaml", "instances/a_0": "{}"},
		"inputs is not":           {"root_file": "a.yaml", "inputs": "[1]"},
	} {
		if _, err := Read(folder(t, files)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
