package temporal

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"opera/executor"
)

// filesPerRead bounds the list of digests that each request repeats.
const filesPerRead = 256

// fetch brings the operation from the coordinator, with the files that the cache lacks.
func (a *assignment) fetch(ctx context.Context) (op executor.Operation, files heldFiles, err error) {
	text, err := io.ReadAll(&download{ctx: ctx, assignment: a})
	if err != nil {
		return op, nil, err
	}
	if op, err = decodeOperation(text); err != nil {
		return op, nil, err
	}
	files = heldFiles{}
	if err := a.fetchFiles(ctx, op.Files, files); err != nil {
		a.cache.release(files)
		return op, nil, err
	}
	return op, files, nil
}

// decodeOperation refuses an operation that it would understand only in part.
func decodeOperation(text []byte) (op executor.Operation, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&op); err != nil {
		return op, fmt.Errorf("it does not understand its coordinator; install the same version of opera on both (%w)", err)
	}
	return op, nil
}

func (a *assignment) fetchFiles(ctx context.Context, wanted []executor.File, files heldFiles) error {
	missing := a.cache.hold(wanted, files)
	if len(missing) == 0 {
		return nil
	}
	done, err := a.cache.awaitTurn(ctx, missing)
	if err != nil {
		return err
	}
	defer done()
	for batch := range slices.Chunk(a.cache.hold(missing, files), filesPerRead) {
		source := &download{ctx: ctx, assignment: a}
		for _, file := range batch {
			source.next.Digests = append(source.next.Digests, file.Digest)
		}
		for _, file := range batch {
			if err := a.cache.add(file, source, files); err != nil {
				return fmt.Errorf("cannot fetch %s: %w", file.Path, err)
			}
		}
	}
	return nil
}

// A download reads one of the coordinator's streams, a request at a time.
type download struct {
	ctx        context.Context
	assignment *assignment
	next       read
	unread     reply
}

func (d *download) Read(p []byte) (n int, err error) {
	for len(d.unread.Data) == 0 {
		if d.unread.End {
			return 0, io.EOF
		}
		if d.unread, err = d.assignment.ask(d.ctx, request{Read: &d.next}); err != nil {
			return 0, err
		}
		d.next.Offset += int64(len(d.unread.Data))
	}
	n = copy(p, d.unread.Data)
	d.unread.Data = d.unread.Data[n:]
	return n, nil
}
