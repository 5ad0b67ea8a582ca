package local

import (
	"os"
	"path/filepath"
	"strings"
	"sync"

	"opera/internal/disk"
)

// keyFile returns the path of a host's private key. One that is given as text gets a file,
// the same each time so that its connections are used again.
func (e *Executor) keyFile(key string) (string, error) {
	if !strings.HasPrefix(strings.TrimSpace(key), "-----BEGIN ") {
		return key, nil
	}
	write, _ := e.keyFiles.LoadOrStore(key, sync.OnceValues(func() (string, error) {
		folder, err := e.watchdog.Folder("key-")
		if err != nil {
			return "", err
		}
		path := filepath.Join(folder, "key")
		return path, os.WriteFile(path, []byte(strings.ReplaceAll(strings.TrimSpace(key), "\r", "")+"\n"), disk.FileMode)
	}))
	return write.(func() (string, error))()
}
