package queue

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"filippo.io/age"

	"opera/daemon/records"
)

func TestATailGetsEachEventOnceHoweverTheFileGrows(t *testing.T) {
	identity, _ := age.GenerateX25519Identity()
	events := []string{`{"a":1}`, `{"b":"` + strings.Repeat("long", 40_000) + `"}`, `{"c":3}`}
	for _, key := range []string{"", identity.String()} {
		folder := records.Open(t.TempDir(), key)
		var whole bytes.Buffer
		writer, err := newEventWriter(&whole, folder)
		for _, event := range events {
			err = errors.Join(err, writer.write([]byte(event)))
		}
		reader := tail{path: filepath.Join(folder.Dir(), "events"), folder: folder}
		var got []string
		for _, size := range []int{0, 2, 7, 41, 70_000, whole.Len() - 1, whole.Len()} {
			err = errors.Join(err, os.WriteFile(reader.path, whole.Bytes()[:size], 0o600), reader.catchUp(func(_ int, event json.RawMessage) error {
				got = append(got, string(event))
				return nil
			}))
		}
		if err != nil || !slices.Equal(got, events) || bytes.Contains(whole.Bytes(), []byte("longlong")) != (key == "") {
			t.Errorf("with a key: %t; got %d events, %v", key != "", len(got), err)
		}
	}
}
