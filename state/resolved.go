package state

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
)

// Resolved is what a deployment knows of the inputs that are looked up for each run.
// It holds none of their secrets.
type Resolved struct {
	// Key keys the hashes.
	Key []byte `json:"key,omitempty"`
	// Secrets holds the secrets that records may stand for, by the JSON of their paths.
	Secrets map[string]Secret `json:"secrets,omitempty"`
	// Reads lists the outputs of a daemon's other deployments that this one uses.
	Reads []Read `json:"reads,omitempty"`
}

// A Secret is an input, or a part of one, that is resolved and not stored.
type Secret struct {
	// Input is the topology.Input that last gave it, without a value.
	Input json.RawMessage `json:"input"`
	// Hashes are those of its newest values, and Dropped counts the ones before.
	// A value's version is its place among all of them, from 1.
	Hashes  []string `json:"hashes"`
	Dropped int      `json:"dropped,omitempty"`
}

// keptHashes bounds the hashes of a secret that is new on every run.
const keptHashes = 20

// Version returns that of the value with a hash, or zero if there has been none.
func (s Secret) Version(hash string) int64 {
	if i := slices.Index(s.Hashes, hash); i >= 0 {
		return int64(s.Dropped + i + 1)
	}
	return 0
}

// With returns s with a version for a hash.
func (s Secret) With(hash string) Secret {
	if s.Version(hash) == 0 {
		s.Hashes = append(slices.Clip(s.Hashes), hash)
	}
	if len(s.Hashes) > keptHashes {
		s.Hashes, s.Dropped = s.Hashes[1:], s.Dropped+1
	}
	return s
}

// A Read is an output that an input is resolved from.
type Read struct {
	Input      string `json:"input"`
	Deployment string `json:"deployment"`
	Output     string `json:"output"`
	// Hash is that of the output as it was applied, or empty if it has yet to be.
	Hash string `json:"hash,omitempty"`
}

// Hash returns the keyed hash of an encoded value. It makes the key if there is none.
func (r *Resolved) Hash(encoded []byte) string {
	if r.Key == nil {
		r.Key = make([]byte, sha256.Size)
		rand.Read(r.Key)
	}
	mac := hmac.New(sha256.New, r.Key)
	mac.Write(encoded)
	return hex.EncodeToString(mac.Sum(nil))
}

// Expect adds the reads that a run is about to apply.
func (r *Resolved) Expect(reads []Read) {
	for _, read := range reads {
		read.Hash = ""
		if !slices.ContainsFunc(r.Reads, func(known Read) bool { known.Hash = ""; return known == read }) {
			r.Reads = append(slices.Clip(r.Reads), read)
		}
	}
}
