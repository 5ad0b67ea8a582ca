package csar

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

const (
	tarMagicOffset = 257
	// maxTarHeaderBytes bounds what may stand between the contents of two tar entries.
	maxTarHeaderBytes = 64 << 10
	zipEncrypted      = 1
)

// openArchive reads the index of a zip, tar or tar.gz file, told apart by content.
func openArchive(name string) (*archive, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	a := &archive{file: file, entries: map[string]archiveEntry{}, links: map[string]string{}}
	if err = a.read(); err == nil {
		err = a.finish()
	}
	if err != nil {
		a.close()
		return nil, err
	}
	return a, nil
}

func (a *archive) read() error {
	info, err := a.file.Stat()
	if err != nil {
		return err
	}
	a.packed = info.Size()
	head := make([]byte, 512)
	if _, err := a.file.ReadAt(head, 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	switch {
	case bytes.HasPrefix(head, []byte("PK\x03\x04")), bytes.HasPrefix(head, []byte("PK\x05\x06")):
		return a.readZip()
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return a.readTarGz()
	case bytes.HasPrefix(head[tarMagicOffset:], []byte("ustar\x00")), bytes.HasPrefix(head[tarMagicOffset:], []byte("ustar  \x00")):
		return a.readTar(tar.NewReader(a.file).Next, func() error { return nil })
	}
	return errNoArchive
}

func damaged(err error) error {
	return fmt.Errorf("is damaged or cut short (%w); pack or download it again", err)
}

func (a *archive) readZip() error {
	reader, err := zip.NewReader(a.file, a.packed)
	if err != nil {
		return damaged(err)
	}
	for _, file := range reader.File {
		if err := a.addZipEntry(file); err != nil {
			return err
		}
	}
	return nil
}

func (a *archive) addZipEntry(file *zip.File) error {
	// The zip reader fails as soon as an entry yields more than its declared size.
	size, mode := int64(file.UncompressedSize64), file.Mode()
	name, err := a.admit(file.Name, size)
	switch {
	case name == "":
		return err
	case file.Flags&zipEncrypted != 0:
		return errors.New("is protected by a password; unpack it yourself and give the folder")
	case mode.IsDir() || strings.HasSuffix(file.Name, `\`):
		return a.add(name, archiveEntry{mode: fs.ModeDir | zipPermissions(file, 0o755)})
	case mode&fs.ModeSymlink != 0:
		target, err := readStart(file.Open, maxNameBytes)
		if err != nil {
			return damaged(err)
		}
		return a.addLink(name, path.Dir(name), string(target))
	}
	return a.add(name, archiveEntry{size, zipPermissions(file, 0o644), file.Open})
}

// zipPermissions returns usual for an entry from Windows or Java, for which the
// zip reader makes up permissions that let everyone write.
func zipPermissions(file *zip.File, usual fs.FileMode) fs.FileMode {
	const unix, macOS = 3, 19
	if creator := file.CreatorVersion >> 8; creator != unix && creator != macOS {
		return usual
	}
	return cmp.Or(file.Mode().Perm(), usual)
}

// readTarGz unpacks into a spool, since gzip cannot be read out of order.
func (a *archive) readTarGz() error {
	packed := a.file
	unpacked, err := gzip.NewReader(packed)
	if err != nil {
		return damaged(err)
	}
	spool, err := newSpool()
	if err != nil {
		return err
	}
	defer packed.Close()
	a.file = spool

	limited := &io.LimitedReader{R: unpacked}
	reader := tar.NewReader(limited)
	next := func() (*tar.Header, error) {
		limited.N = maxTarHeaderBytes
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			// The checksum is only compared at the end of the stream.
			_, err = io.Copy(io.Discard, limited)
			return nil, cmp.Or(err, io.EOF)
		}
		if err == nil {
			a.unpacked += maxTarHeaderBytes - limited.N
			limited.N = header.Size
		}
		return header, err
	}
	buffer := make([]byte, 256<<10)
	return a.readTar(next, func() error {
		_, err := io.CopyBuffer(sparseWriter{spool}, reader, buffer)
		if _, full := errors.AsType[*fs.PathError](err); err != nil && !full {
			return damaged(err)
		}
		return err
	})
}

// readTar indexes a tar. After next, a.file stands where the entry's contents
// start, or where store will put them.
func (a *archive) readTar(next func() (*tar.Header, error), store func() error) error {
	for {
		header, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return damaged(err)
		}
		if err := a.addTarEntry(header); err != nil {
			return err
		}
		if err := store(); err != nil {
			return err
		}
	}
}

func (a *archive) addTarEntry(header *tar.Header) error {
	if header.Typeflag == tar.TypeXGlobalHeader {
		return a.account(0)
	}
	name, err := a.admit(header.Name, header.Size)
	switch {
	case name == "" || strings.HasPrefix(path.Base(name), "._"): // macOS's counterpart of __MACOSX
		return err
	case header.Typeflag == tar.TypeDir:
		return a.add(name, archiveEntry{mode: fs.ModeDir | header.FileInfo().Mode().Perm()})
	case header.Typeflag == tar.TypeSymlink:
		return a.addLink(name, path.Dir(name), header.Linkname)
	case header.Typeflag == tar.TypeLink:
		return a.addLink(name, ".", header.Linkname)
	case header.Typeflag != tar.TypeReg || isSparse(header):
		return fmt.Errorf("the entry %q is a pipe, device or sparse file; pack ordinary files only", name)
	}
	offset, err := a.file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	size := header.Size
	return a.add(name, archiveEntry{size, header.FileInfo().Mode().Perm(), func() (io.ReadCloser, error) {
		return io.NopCloser(io.NewSectionReader(a.file, offset, size)), nil
	}})
}

// A sparseWriter leaves a hole for a run of zeros, which is what bombs and disk images are made of.
type sparseWriter struct{ file *os.File }

func (w sparseWriter) Write(data []byte) (int, error) {
	hole := 0
	if len(data) > 1 && bytes.Count(data, []byte{0}) == len(data) {
		hole = len(data) - 1 // the last byte gives the file its length
		if _, err := w.file.Seek(int64(hole), io.SeekCurrent); err != nil {
			return 0, err
		}
	}
	written, err := w.file.Write(data[hole:])
	return hole + written, err
}

func isSparse(header *tar.Header) bool {
	return header.PAXRecords["GNU.sparse.major"] != "" || header.PAXRecords["GNU.sparse.map"] != ""
}

// readStart returns at most the first limit bytes of a file.
func readStart(open func() (io.ReadCloser, error), limit int64) ([]byte, error) {
	file, err := open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}
