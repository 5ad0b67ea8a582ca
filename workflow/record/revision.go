package record

import (
	"maps"
	"slices"
	"strings"

	"opera/internal/addr"
	"opera/parser/csar"
	"opera/state"
	"opera/topology"
)

// SameRevision reports whether two revisions have the same source, inputs and counts.
// A new opera stores a revision anew, which is then no step to roll back.
func (r *Records) SameRevision(earlier, later *state.Revision) bool {
	if earlier.Digest == later.Digest {
		return true
	}
	return maps.Equal(earlier.Counts, later.Counts) && maps.EqualFunc(earlier.Gaps, later.Gaps, slices.Equal) && SameFiles(earlier, later) &&
		slices.EqualFunc(r.InputsOf(earlier), r.InputsOf(later), func(a, b topology.Input) bool { return a.Name == b.Name && sameButForRotation(a.Value, b.Value) })
}

// SameFiles reports whether two revisions were made from the same source.
func SameFiles(earlier, later *state.Revision) bool {
	// Format 1 stored no modes or folders, and may have passed over files.
	partial := !slices.ContainsFunc(earlier.Files, func(file state.File) bool { return file.Mode != 0 })
	was, is := ownFiles(earlier), ownFiles(later)
	if partial {
		maps.DeleteFunc(is, func(location string, _ state.File) bool { return was[location].Location == "" })
	}
	return maps.EqualFunc(was, is, func(a, b state.File) bool { return a.Digest == b.Digest && (partial || a.Mode == b.Mode) })
}

func ownFiles(revision *state.Revision) map[string]state.File {
	files := map[string]state.File{}
	for _, file := range revision.Files {
		if !strings.HasPrefix(file.Location, csar.BuiltinRoot) {
			files[file.Location] = file
		}
	}
	return files
}

// gapsOf lists, in order, the indexes that scaling has made a template leave out.
func (r *Records) gapsOf(template addr.Template) []int {
	if last := r.LastRevision(); last != nil {
		return last.Gaps[string(template)]
	}
	return nil
}
