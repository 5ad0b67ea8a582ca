package record

import (
	"testing"

	"opera/state"
)

func TestARevisionOfFormat1HasTheSameFilesAsItsSourceReadAgain(t *testing.T) {
	old := &state.Revision{Files: []state.File{{Location: "service.yaml", Digest: "a"}}}
	again := func(digest string) *state.Revision {
		return &state.Revision{Files: []state.File{{Location: "service.yaml", Digest: digest, Mode: 0o644}, {Location: "files", Folder: true, Mode: 0o755}}}
	}
	if !SameFiles(old, again("a")) || SameFiles(old, again("b")) {
		t.Errorf("unchanged: %v, edited: %v", SameFiles(old, again("a")), SameFiles(old, again("b")))
	}
}
