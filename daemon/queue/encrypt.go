package queue

import (
	"cmp"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"opera/daemon/records"
)

// Encrypt converts the results, orders and events that were written without an
// age key. It must come before Start.
func (q *Queue) Encrypt() error {
	if err := q.file.Update(func(tx *records.Tx) error { return results.Edit(tx, q.file.Reseal) }); err != nil {
		return err
	}
	for pattern, convert := range map[string]func(string) error{"queue/*": q.encryptOrder, "events/*/*": q.encryptEvents} {
		names, _ := fs.Glob(os.DirFS(q.file.Dir()), pattern) // Only a bad pattern fails.
		for _, name := range names {
			if err := convert(filepath.Join(q.file.Dir(), name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (q *Queue) encryptOrder(path string) error {
	order, err := os.ReadFile(path)
	if err := cmp.Or(err, q.file.Reseal(&order)); err != nil {
		return err
	}
	return q.file.WriteFile(path, func(w io.Writer) error {
		_, err := w.Write(order)
		return err
	})
}

func (q *Queue) encryptEvents(path string) error {
	return q.file.WriteFile(path, func(file io.Writer) error {
		w, err := newEventWriter(file, q.file)
		if err != nil {
			return err
		}
		reader := tail{path: path, folder: q.file}
		return reader.catchUp(func(_ int, event json.RawMessage) error { return w.write(event) })
	})
}
