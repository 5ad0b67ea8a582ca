package state

import (
	"archive/tar"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"opera/internal/diag"
	"opera/internal/disk"
)

// maxRecordsSize bounds an entry of an archive that is held in memory.
const maxRecordsSize = 2 << 30

// Import replaces the state by an archive from Export or Reset. It refuses to
// go over a deployment that has nodes. A bad archive changes nothing.
func (w *Writer) Import(r io.Reader) error {
	return w.exclusively(func() error {
		if err := w.refuseLiveDeployment(); err != nil {
			return err
		}
		plain, err := w.store.key.Decrypt("the archive", r)
		if err != nil {
			return badArchive(err)
		}
		in := importer{writer: w, logs: &logFolder{dir: w.store.path(tempName, logsName)}, content: map[string]disk.Spooled{}, folders: map[string][]byte{}}
		defer in.discard()
		all, err := in.read(tar.NewReader(plain))
		if err != nil {
			return badArchive(err)
		}
		return in.install(all)
	})
}

// badArchive blames the archive, unless its reader or the disk is known to be at fault.
func badArchive(cause error) error {
	kind := diag.KindOf(cause)
	if kind == diag.Internal && !isDiskFull(cause) {
		kind = diag.Invalid
	}
	return diag.Errorf(kind, "the archive cannot be imported, and nothing was changed: %w", cause)
}

func (w *Writer) refuseLiveDeployment() error {
	return w.store.View(func(r *Reader) error {
		if r.tables != nil && r.tables.header.Counts[entityTable] > 0 {
			return diag.Errorf(diag.Refused, "%s holds a deployment that has nodes", w.store.dir).With(diag.Undeploy, diag.OtherState)
		}
		return nil
	})
}

// An importer holds an archive in temporary files until all of it is checked.
type importer struct {
	writer *Writer
	logs   *logFolder
	// content holds the spooled files by digest.
	content map[string]disk.Spooled
	// folders holds the nodes' folders, packed, by id.
	folders map[string][]byte
}

func (in *importer) read(archive *tar.Reader) (snapshot, error) {
	format, err := readFormat(archive)
	if err != nil {
		return snapshot{}, err
	}
	for {
		header, err := archive.Next()
		switch {
		case err != nil:
			err = fmt.Errorf("it is cut short or damaged (%w)", err)
		case header.Typeflag != tar.TypeReg:
			err = fmt.Errorf("its entry %q is not a file", header.Name)
		case strings.HasPrefix(header.Name, filesPrefix):
			err = in.readContent(header, archive)
		case strings.HasPrefix(header.Name, foldersPrefix):
			err = in.readFolder(header, archive)
		case strings.HasPrefix(header.Name, logsPrefix):
			err = in.readLog(header, archive)
		case strings.HasPrefix(header.Name, recordsPrefix):
			return in.readRecords(format, header, archive)
		default:
			err = fmt.Errorf("it has an unknown entry, %q", header.Name)
		}
		if err != nil {
			return snapshot{}, err
		}
	}
}

func readFormat(archive *tar.Reader) (format int, err error) {
	if header, err := archive.Next(); err == nil && header.Name == formatEntry {
		text, _ := io.ReadAll(io.LimitReader(archive, 16))
		format, _ = strconv.Atoi(string(text))
	}
	if format > Format {
		return 0, newer("it", format)
	}
	if format < 1 {
		return 0, errors.New("it is not an exported state")
	}
	return format, nil
}

func (in *importer) readContent(header *tar.Header, r io.Reader) error {
	spooled, err := in.writer.spool(in.writer.codec, r)
	if err != nil {
		return fmt.Errorf("its entry %q: %w", header.Name, err)
	}
	if header.Name != filesPrefix+spooled.Digest || in.has(spooled.Digest) {
		spooled.Discard()
		return fmt.Errorf("its entry %q is damaged", header.Name)
	}
	in.content[spooled.Digest] = spooled
	return nil
}

func (in *importer) readFolder(header *tar.Header, r io.Reader) error {
	id, digest, _ := strings.Cut(strings.TrimPrefix(header.Name, foldersPrefix), "/")
	packed, err := io.ReadAll(io.LimitReader(r, maxRecordsSize))
	if err != nil || !isFolderID(id) || digest != disk.Digest(packed) {
		return fmt.Errorf("its entry %q is damaged", header.Name)
	}
	in.folders[id] = packed
	return nil
}

func (in *importer) has(digest string) bool { return in.content[digest].File != nil }

func (in *importer) readLog(header *tar.Header, r io.Reader) error {
	var entry LogEntry
	if err := json.Unmarshal([]byte(header.PAXRecords[logRecord]), &entry); err != nil {
		return fmt.Errorf("its entry %q is damaged", header.Name)
	}
	file, err := in.logs.create(in.writer.codec, entry)
	if err != nil {
		return err
	}
	return errors.Join(disk.From(r)(in.writer.codec.Writer(file)), file.Close())
}

func (in *importer) readRecords(format int, header *tar.Header, r io.Reader) (snapshot, error) {
	if header.Size > maxRecordsSize {
		return snapshot{}, fmt.Errorf("its records are larger than the limit of %d GiB", maxRecordsSize>>30)
	}
	data, err := io.ReadAll(r)
	var records exportedRecords
	if err != nil || header.Name != recordsPrefix+disk.Digest(data) || json.Unmarshal(data, &records) != nil ||
		records.Deployment == nil || slices.Contains(records.Revisions, nil) || slices.Contains(records.Runs, nil) {
		return snapshot{}, errors.New("its records are cut short or damaged")
	}
	all := snapshot{deployment: records.Deployment, revisions: records.Revisions, runs: records.Runs}
	for _, exported := range records.Entities {
		exported.Entity.Spec = exported.Spec
		all.entities = append(all.entities, &exported.Entity)
	}
	if format == 1 {
		if all, err = upgradeExport(all, data); err != nil {
			return snapshot{}, fmt.Errorf("its records are damaged (%w)", err)
		}
	}
	// Whatever was running when the archive was made is not running here.
	for _, run := range all.runs {
		run.interrupt()
	}
	for _, entity := range all.entities {
		entity.interrupt()
	}
	return all, all.check(in.has)
}

func (in *importer) install(all snapshot) error {
	w := in.writer
	for _, spooled := range in.content {
		if err := w.receive(spooled); err != nil {
			return err
		}
	}
	if err := w.publishContent(); err != nil {
		return err
	}
	for id, packed := range in.folders {
		if err := w.store.folder(id).Unpack(packed); err != nil {
			return err
		}
		if _, err := w.store.closeFolder(w.codec, id); err != nil {
			return err
		}
	}
	// The old logs go first, so that they never pass for those of imported runs.
	if err := os.RemoveAll(w.logs.dir); err != nil {
		return err
	}
	if err := w.replaceDatabase(all.writeTo); err != nil {
		return err
	}
	if disk.Exists(in.logs.dir) {
		if err := os.Rename(in.logs.dir, w.logs.dir); err != nil {
			return err
		}
	}
	return w.sweepContent()
}

func (in *importer) discard() {
	for _, spooled := range in.content {
		spooled.Discard()
	}
	os.RemoveAll(in.logs.dir)
}
