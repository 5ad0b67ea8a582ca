package contracttest

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"opera/executor"
)

func readsAreObserved(t *testing.T, e executor.Executor, host executor.Host) {
	const command = `test -d empty && ls -l private | grep -q '^-r-x------' && cp 'a copy' private/../copied && mv moved away && ls listed`
	for _, sample := range []*Sample{NewSample(executor.Shell, "run.sh", command), Tasks(`- debug: {msg: "{{ lookup('pipe', command) }}"}`)} {
		sample.Host, sample.Inputs = host, executor.Values{"command": command}
		for _, folder := range []string{"empty", "listed", "private"} {
			sample.Add(folder, "").Folder = true
		}
		for _, name := range []string{"a copy", "listed/unread", "moved", "unread"} {
			sample.Add(name, "text")
		}
		sample.Add("private/key", "text").Mode = 0o500
		want := &executor.Reads{Paths: []string{sample.Primary, "listed", "private", "a copy", "moved"}}
		if got := sample.Run(t, e).Succeeded().Read; !reflect.DeepEqual(got, want) {
			t.Errorf("%s read %+v, want %+v", sample.Primary, got, want)
		}
	}
}

func deliveryRemovesFiles(t *testing.T, e executor.Executor, host executor.Host) {
	dir := t.TempDir()
	sample := NewSample(executor.Delivery, "not delivered", "")
	sample.Host, sample.Primary = host, ""
	for _, name := range []string{"site", "site/full", "site/old", "site/full/kept", "site/old/it's gone"} {
		file := sample.Add(name, "")
		file.Folder, file.Mode, file.DeployPath = len(sample.Files) <= 4, 0o751, dir+name[len("site"):]
	}
	want := &executor.Reads{Made: []string{"site/full", "site/old"}}
	if got := sample.Run(t, e).Succeeded().Read; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if info, err := os.Stat(dir); err != nil || info.Mode().Perm() == 0o751 {
		t.Errorf("a folder that was there has changed: %v, %v", info, err)
	}

	sample.Files = nil
	sample.Remove = []string{dir + "/old/it's gone", dir + "/old/", dir + "/absent", dir + "/full/", dir + "/full", dir + "/*/*"}
	sample.Run(t, e).Succeeded()
	if left, _ := filepath.Glob(dir + "/*"); len(left) != 1 || !exists(dir+"/full/kept") {
		t.Errorf("left %q", left)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
