package temporal

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"opera/executor"
)

// protocol goes into every derived name and key, so programs that differ in it
// never meet. A message may gain a field without it, if the zero value is safe.
const protocol = "opera-1"

// maxPayload keeps a message under the 512 KiB at which Temporal begins to warn.
const maxPayload = 480 << 10

// maxOutcome keeps a history under the 50 MB that Temporal allows.
const maxOutcome = 32 << 20

// The labels under which messages are sealed.
const (
	ticketLabel  = "ticket"
	requestLabel = "request"
	pieceLabel   = "piece"
)

// replyLabel ties a reply to its one request, so that a recorded reply is useless.
func replyLabel(sealedRequest []byte) string {
	return fmt.Sprintf("reply %x", sha256.Sum256(sealedRequest))
}

// A ticket is the activity's input. Its seal proves who scheduled it.
type ticket struct {
	Queue string
	// Machine, if set, is the only one whose workers may take it.
	Machine string
	// Grace is how long the operation may go on while its worker cannot reach Temporal.
	Grace time.Duration
}

// A request is a worker's query. It may arrive twice.
type request struct {
	// Claim is the same in all requests of one assignment, and Worker is for people.
	Claim, Worker string
	// Exactly one of these is set.
	Read *read
	Log  *logBatch
}

// A read asks for the bytes from Offset of some files, laid end to end, or with
// no Digests, of the operation's JSON.
type read struct {
	Digests []string
	Offset  int64
}

type reply struct {
	Data []byte
	// End says that no data follows.
	End     bool
	Refusal string
}

// A logBatch holds consecutive entries of the log. First counts those before it.
type logBatch struct {
	First   int
	Entries []logEntry
}

// A logEntry is a line, or a part of a long one that the next entry Continues.
type logEntry struct {
	Kind      executor.LineKind
	Text      []byte
	Continues bool
	// Results is the JSON of a ResultsLine, which has nothing else.
	Results []byte
}

func (e logEntry) size() int { return len(e.Text) + len(e.Results) + entryOverhead }

// An outcome is how an assignment ended.
type outcome struct {
	Result executor.Result
	// Folder is nil unless the node's folder has changed.
	Folder *packedFolder
	// Log is the end of the log, which no request has carried.
	Log logBatch
	// Returned says that the operation is certain not to have begun, and needs another worker.
	Returned bool
	// Elsewhere says that this is since the worker is not on the ticket's Machine.
	Elsewhere bool
}

// A piece is a part of a packed outcome. The last is the activity's result, and
// any before it are signals: both stay in the history for a later coordinator.
type piece struct {
	Index int
	Data  []byte
}

// pieces packs an outcome. Compressed, the largest result fits a history however much JSON
// has had to escape. Only a huge log that does not compress loses its beginning.
func (o outcome) pieces() ([]piece, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(compressor).Encode(o), compressor.Close()); err != nil {
		return nil, err
	}
	if half := (len(o.Log.Entries) + 1) / 2; packed.Len() > maxOutcome && half > 0 {
		o.Log = logBatch{First: o.Log.First + half, Entries: o.Log.Entries[half:]}
		return o.pieces()
	}
	var pieces []piece
	for data := range slices.Chunk(packed.Bytes(), maxPayload) {
		pieces = append(pieces, piece{Index: len(pieces), Data: data})
	}
	return pieces, nil
}

func unpack(packed []byte) (o outcome, err error) {
	plain, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return o, err
	}
	err = json.NewDecoder(plain).Decode(&o)
	return o, err
}
