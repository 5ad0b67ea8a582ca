package disk

import (
	"encoding/binary"
	"errors"
	"hash/fnv"
	"io"
	"math"
	"os"
	"path/filepath"
)

// bbolt trusts its file. It takes an empty one for a new database, drops the last
// commit unasked if its meta page is damaged, follows a loop of pages until the
// process dies, and writes over a record whose page is listed as free. Its own
// Tx.Check trusts the same numbers, in a goroutine that Guard cannot reach. Of 960
// flipped bits in the pages' first 64 bytes, 54 made it crash or hang, and with 48
// it passed the commit before the last. So this file reads bbolt's layout
// (version 2) before bbolt does.

const (
	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10
)

type pageHeader struct {
	ID          uint64
	Kind, Count uint16
	// Overflow counts the further pages that this one takes up.
	Overflow uint32
}

// A metaPage is each of the first two pages. The newer one counts.
type metaPage struct {
	Header pageHeader
	Fields struct {
		Magic, Version, PageSize, Flags         uint32
		Root, Sequence, Freelist, Pages, Commit uint64
	}
	Checksum uint64
}

// A leafElement's Position counts from the element itself.
type leafElement struct{ Flags, Position, KeySize, ValueSize uint32 }

var errBadPage = errors.New("a page is broken")

// checkPages refuses a database that bbolt would misread. Walking the pages for
// each commit would be quadratic, so that is done before the first read and the
// first write. Only a write needs the leaves, which are nearly all.
func (d *Database) checkPages(file *os.File, writable bool) error {
	walked := &d.walkedForReads
	if writable {
		walked = &d.walkedForWrites
	}
	meta, err := readMeta(file)
	if err == nil && !walked.Load() {
		walk := pageWalk{file: file, pageSize: int64(meta.Fields.PageSize), claimed: make([]bool, meta.Fields.Pages), leaves: writable}
		_, err = walk.tree(meta.Fields.Root, true)
		err = errors.Join(err, walk.freelist(meta.Fields.Freelist))
		walked.Store(err == nil)
	}
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return d.Damaged("%s is cut short", filepath.Base(d.Path))
	case errors.Is(err, errBadPage):
		return d.Damaged("%s has a broken page", filepath.Base(d.Path))
	}
	return err
}

func readAt(file *os.File, offset int64, into any) error {
	return binary.Read(io.NewSectionReader(file, offset, math.MaxInt64), binary.NativeEndian, into)
}

func readMeta(file *os.File) (newest metaPage, err error) {
	for range 2 {
		var page metaPage
		if err := readAt(file, int64(newest.Fields.PageSize), &page); err != nil {
			return newest, err
		}
		sum := fnv.New64a()
		if binary.Write(sum, binary.NativeEndian, page.Fields) != nil || sum.Sum64() != page.Checksum {
			return newest, errBadPage
		}
		if page.Fields.Commit >= newest.Fields.Commit {
			newest = page
		}
	}
	lastByte := int64(newest.Fields.Pages)*int64(newest.Fields.PageSize) - 1
	return newest, readAt(file, lastByte, new(byte))
}

// A pageWalk checks that no page has more than one use.
type pageWalk struct {
	file     *os.File
	pageSize int64
	claimed  []bool
	// leaves says to read each leaf, for the further pages that it takes up.
	leaves bool
}

func (w *pageWalk) claim(id uint64) error {
	if id < 2 || id >= uint64(len(w.claimed)) || w.claimed[id] {
		return errBadPage
	}
	w.claimed[id] = true
	return nil
}

// open claims a page, and returns where its elements start.
func (w *pageWalk) open(id uint64) (header pageHeader, start int64, err error) {
	if err := w.claim(id); err != nil {
		return header, 0, err
	}
	start = int64(id) * w.pageSize
	err = readAt(w.file, start, &header)
	for i := uint64(1); i <= uint64(header.Overflow) && err == nil; i++ {
		err = w.claim(id + i)
	}
	return header, start + int64(binary.Size(header)), err
}

// tree claims a page and those below it. Only the top tree holds buckets.
func (w *pageWalk) tree(id uint64, top bool) (isLeaf bool, err error) {
	header, start, err := w.open(id)
	switch {
	case err != nil:
		return false, err
	case header.Kind == leafPage && top:
		return true, w.buckets(start, header.Count)
	case header.Kind == leafPage:
		return true, nil
	case header.Kind != branchPage || header.Count == 0:
		return false, errBadPage
	}
	// Each element is two words: where its key lies, and its child.
	words := make([]uint64, 2*int(header.Count))
	err = readAt(w.file, start, words)
	// If one child is a leaf, all are.
	for i, overLeaves := 1, false; i < len(words) && err == nil; i += 2 {
		if overLeaves && !w.leaves && !top {
			err = w.claim(words[i])
		} else {
			overLeaves, err = w.tree(words[i], top)
		}
	}
	return false, err
}

func (w *pageWalk) buckets(start int64, count uint16) error {
	elements := make([]leafElement, count)
	err := readAt(w.file, start, elements)
	for i := 0; i < len(elements) && err == nil; i++ {
		value := start + int64(i*binary.Size(elements[i])) + int64(elements[i].Position) + int64(elements[i].KeySize)
		// A small bucket lies within its value, and has no root page.
		var root uint64
		if err = readAt(w.file, value, &root); err == nil && root != 0 {
			_, err = w.tree(root, false)
		}
	}
	return err
}

func (w *pageWalk) freelist(id uint64) error {
	header, start, err := w.open(id)
	count := uint64(header.Count)
	if err == nil && count == math.MaxUint16 {
		// A longer list starts with its length.
		err = readAt(w.file, start, &count)
		start += int64(binary.Size(count))
	}
	if err != nil {
		return err
	}
	if header.Kind != freelistPage || count > uint64(len(w.claimed)) {
		return errBadPage
	}
	free := make([]uint64, count)
	err = readAt(w.file, start, free)
	for i := 0; i < len(free) && err == nil; i++ {
		err = w.claim(free[i])
	}
	return err
}
