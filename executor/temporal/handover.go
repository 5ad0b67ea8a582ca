package temporal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"

	"opera/executor"
)

// A handover is the coordinator's side of the talk with a worker: it gives one
// operation and its files to one assignment, and takes in that assignment's log.
type handover struct {
	op       executor.Operation
	contents executor.Contents

	mu            sync.Mutex
	watch         func(executor.Line)
	claim, worker string
	withdrawn     bool
	// inherited says that an earlier coordinator may have handed the operation out.
	inherited bool
	stream    *stream
	// shown counts the log's entries so far, and line holds an unfinished one.
	shown int
	line  []byte
}

// serve answers a request that has been admitted.
func (h *handover) serve(r request) reply {
	if r.Log != nil {
		h.show(*r.Log)
		return reply{}
	}
	data, err := h.read(*r.Read)
	if err != nil {
		return reply{Refusal: err.Error()}
	}
	return reply{Data: data, End: len(data) < maxPayload}
}

// admit lets in the first assignment that asks, and no other.
func (h *handover) admit(r request) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.claim == "" && !h.withdrawn {
		h.claim, h.worker = r.Claim, r.Worker
		h.emit(executor.NoteLine, "running on the worker "+r.Worker)
	}
	return r.Claim == h.claim
}

// withdraw keeps the operation from all assignments, and reports false if it is too late for that.
func (h *handover) withdraw() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.claim == "" && !h.inherited {
		h.withdrawn = true
	}
	return h.withdrawn
}

// noteQueued takes note that no worker has had the operation.
func (h *handover) noteQueued() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.inherited = false
}

func (h *handover) isClaimed() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.claim != ""
}

func (h *handover) workerName() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.worker == "" {
		return "its worker"
	}
	return "the worker " + h.worker
}

// close ends all use of watch and contents.
func (h *handover) close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.watch, h.claim, h.withdrawn = nil, "", true
	h.stream.close()
}

func (h *handover) say(kind executor.LineKind, text string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.emit(kind, text)
}

func (h *handover) emit(kind executor.LineKind, text string) {
	if h.watch != nil {
		h.watch(executor.Line{Kind: kind, Text: text})
	}
}

// show passes on the entries that are new, as whole lines.
func (h *handover) show(batch logBatch) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if batch.First > h.shown {
		h.emit(executor.NoteLine, fmt.Sprintf("%d lines are left out, which were printed before this run was listening", batch.First-h.shown))
		h.shown, h.line = batch.First, nil
	}
	for _, entry := range batch.Entries[min(h.shown-batch.First, len(batch.Entries)):] {
		h.shown++
		if entry.Results != nil {
			var results executor.Values
			if json.Unmarshal(entry.Results, &results) == nil && h.watch != nil {
				h.watch(executor.Line{Kind: executor.ResultsLine, Results: results})
			}
		} else if h.line = append(h.line, entry.Text...); !entry.Continues {
			h.emit(entry.Kind, string(h.line))
			h.line = nil
		}
	}
}

func (h *handover) read(r read) ([]byte, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.claim == "" {
		return nil, io.ErrClosedPipe
	}
	if h.stream == nil || !slices.Equal(h.stream.digests, r.Digests) {
		h.stream.close()
		h.announce(r.Digests)
		h.stream = &stream{digests: r.Digests, open: h.contents.Open, left: r.Digests}
		if r.Digests == nil {
			text, err := json.Marshal(h.op)
			if err != nil {
				return nil, err
			}
			h.stream.file = io.NopCloser(bytes.NewReader(text))
		}
	}
	return h.stream.chunkAt(r.Offset)
}

// announce explains the pause that large files make.
func (h *handover) announce(digests []string) {
	const noticeable = 4 << 20
	for _, file := range h.op.Files {
		if file.Size >= noticeable && slices.Contains(digests, file.Digest) {
			h.emit(executor.NoteLine, fmt.Sprintf("sending %s (%d MiB), which the worker lacks", file.Path, file.Size>>20))
		}
	}
}
