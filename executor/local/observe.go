package local

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"opera/executor"
)

// longAgo is the access time of what has not been read. Being before the time of
// the last change, it is renewed by a read even under relatime.
var longAgo = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// An observer learns from access times what an operation reads, whichever program
// does the reading. All its folders lie on one file system.
type observer struct {
	once  sync.Once
	tells bool
}

// observe starts to watch the files in folder. The function that it returns says
// which have been read since, or nil if the file system does not tell.
func (o *observer) observe(folder string, files []executor.File) func() *executor.Reads {
	o.once.Do(func() { o.tells = tellsReads(folder) })
	paths := []string{"."}
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	for _, path := range paths {
		if !o.tells || age(filepath.Join(folder, path)) != nil {
			return func() *executor.Reads { return nil }
		}
	}
	return func() *executor.Reads {
		reads := &executor.Reads{}
		for _, path := range paths {
			if wasRead(filepath.Join(folder, path)) {
				reads.Paths = append(reads.Paths, path)
			}
		}
		return reads
	}
}

func age(path string) error { return os.Chtimes(path, longAgo, time.Time{}) }

// wasRead is also true of a file that has been moved away or linked to.
func wasRead(path string) bool {
	var status unix.Stat_t
	return unix.Lstat(path, &status) != nil || status.Atim.Sec != longAgo.Unix() ||
		status.Mode&unix.S_IFMT != unix.S_IFDIR && status.Nlink > 1
}

// tellsReads tries whether listing a folder and copying a file leave a trace. They
// do not under noatime, nor does a copy where it shares the original's blocks.
func tellsReads(parent string) bool {
	folder, err := os.MkdirTemp(parent, "")
	if err != nil {
		return false
	}
	defer os.RemoveAll(folder)
	original := filepath.Join(folder, "original")
	if errors.Join(os.WriteFile(original, []byte("probe"), 0o600), age(original), age(folder)) != nil || wasRead(original) || wasRead(folder) {
		return false
	}
	_, err = os.ReadDir(folder)
	return errors.Join(err, copyFile(original, filepath.Join(folder, "copy"))) == nil && wasRead(original) && wasRead(folder)
}

// copyFile leaves the work to the kernel, as cp does, and reads no further than the end.
func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.CopyN(target, source, int64(len("probe")))
	return errors.Join(err, target.Close())
}
