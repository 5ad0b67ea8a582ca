package queue

import (
	"bufio"
	"encoding/base64"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"opera/daemon/records"
	"opera/internal/disk"
)

// Encrypt converts the results, orders and events that were written without an
// age key. It must come before Start.
func (q *Queue) Encrypt() error {
	if err := q.file.Update(func(tx *records.Tx) error { return results.Edit(tx, q.file.Reseal) }); err != nil {
		return err
	}
	if err := q.file.EncryptFiles(q.ordersDir()); err != nil {
		return err
	}
	return q.convertEvents('{', func(plain *os.File) disk.Fill { return disk.From(plain) })
}

// ReframeEvents converts the encrypted events of format 1. Their first line is a
// sealed key, the others are encrypted with that, and all are in base64.
func (q *Queue) ReframeEvents() error {
	const ageFileInBase64 = 'Y'
	return q.convertEvents(ageFileInBase64, func(old *os.File) disk.Fill {
		return func(w io.Writer) error {
			lines := bufio.NewReader(old)
			var key []byte
			sealed, whole := readBase64Line(lines)
			if !whole {
				return nil
			}
			if err := q.file.Unseal(old.Name(), sealed, &key); err != nil || len(key) != 32 {
				return err
			}
			// The events end at a line that is half written or damaged, as they did for a reader.
			for codec := disk.NewCodec([32]byte(key)); ; {
				sealed, _ := readBase64Line(lines)
				event, intact := codec.Open(sealed, "")
				if !intact {
					return nil
				}
				if err := (eventWriter{w}).write(event); err != nil {
					return err
				}
			}
		}
	})
}

func readBase64Line(lines *bufio.Reader) (data []byte, whole bool) {
	line, readErr := lines.ReadString('\n')
	data, err := base64.StdEncoding.DecodeString(line)
	return data, readErr == nil && err == nil
}

// convertEvents encrypts the plain content of each file of events that starts with first.
func (q *Queue) convertEvents(first byte, plain func(*os.File) disk.Fill) error {
	return disk.EachFile(filepath.Join(q.file.Dir(), "events"), func(path string, _ fs.FileInfo) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		if found, _ := firstByte(file); found != first {
			return nil
		}
		codec, err := q.file.Codec()
		if err != nil {
			return err
		}
		return q.file.WriteFile(path, codec.Encoded(plain(file)))
	})
}
