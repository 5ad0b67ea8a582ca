package state

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strconv"

	"opera/internal/diag"
	"opera/internal/disk"
)

// The entries of an export, in their order. The records come last and are
// named by their digest, so an archive that is cut short or changed shows it.
const (
	formatEntry   = "opera-state-format"
	filesPrefix   = "files/"
	foldersPrefix = "nodes/"
	logsPrefix    = "logs/"
	recordsPrefix = "records/"
	// logRecord is the PAX record that holds a log's LogEntry.
	logRecord = "OPERA.log"
)

// exportedRecords is the JSON form of a snapshot.
type exportedRecords struct {
	Deployment *Deployment      `json:"deployment"`
	Revisions  []*Revision      `json:"revisions"`
	Runs       []*Run           `json:"runs"`
	Entities   []exportedEntity `json:"entities"`
}

type exportedEntity struct {
	Entity
	Spec []byte `json:"spec"`
}

// Export writes the whole deployment, with its content and logs, as a tar
// archive. If there is a key, that is encrypted with age.
func (s *Store) Export(w io.Writer) error {
	all, err := s.snapshot()
	if err != nil {
		return err
	}
	if all.deployment == nil {
		return diag.Errorf(diag.NotFound, "there is no deployment in %s to export", s.dir)
	}
	return s.key.Encrypted(func(w io.Writer) error { return s.writeArchive(w, all) })(w)
}

func (s *Store) writeArchive(w io.Writer, all snapshot) error {
	archive := tar.NewWriter(w)
	if err := addEntry(archive, tar.Header{Name: formatEntry}, []byte(strconv.Itoa(Format))); err != nil {
		return err
	}
	sizes := contentSizes(all.revisions)
	for _, digest := range slices.Sorted(maps.Keys(sizes)) {
		if err := archive.WriteHeader(&tar.Header{Name: filesPrefix + digest, Mode: disk.FileMode, Size: sizes[digest]}); err != nil {
			return err
		}
		err := s.copyContent(archive, digest)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, tar.ErrWriteTooLong) {
			return s.damaged("its copy of the content %s is missing or has changed", digest)
		}
		if err != nil {
			return err
		}
	}
	if err := s.addFolders(archive, all.entities); err != nil {
		return err
	}
	if err := s.addLogs(archive); err != nil {
		return err
	}
	if err := addRecords(archive, all); err != nil {
		return err
	}
	return archive.Close()
}

// addFolders names each by its id and the digest of its packed content.
func (s *Store) addFolders(archive *tar.Writer, entities []*Entity) error {
	for _, entity := range entities {
		if entity.Folder == "" {
			continue
		}
		packed, err := s.PackFolder(entity.Folder)
		if err == nil && packed != nil {
			err = addEntry(archive, tar.Header{Name: foldersPrefix + entity.Folder + "/" + disk.Digest(packed)}, packed)
		}
		if err != nil {
			return fmt.Errorf("the folder of %s: %w", entity.Address, err)
		}
	}
	return nil
}

func (s *Store) addLogs(archive *tar.Writer) error {
	entries, err := s.Logs(0)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		// A log that a run has just pruned, or a damaged one, is no reason to
		// leave the deployment behind.
		text, err := s.ReadLog(entry)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, disk.ErrBadFrame) {
			continue
		}
		if err != nil {
			return err
		}
		described, err := marshal(entry)
		if err != nil {
			return err
		}
		header := tar.Header{
			Name:       fmt.Sprintf("%s%d/%s", logsPrefix, entry.Run, logName(entry.Number)),
			PAXRecords: map[string]string{logRecord: string(described)},
		}
		if err := addEntry(archive, header, text); err != nil {
			return err
		}
	}
	return nil
}

func addRecords(archive *tar.Writer, all snapshot) error {
	records := exportedRecords{Deployment: all.deployment, Revisions: all.revisions, Runs: all.runs}
	for _, entity := range all.entities {
		records.Entities = append(records.Entities, exportedEntity{*entity, entity.Spec})
	}
	data, err := marshal(records)
	if err != nil {
		return err
	}
	return addEntry(archive, tar.Header{Name: recordsPrefix + disk.Digest(data)}, data)
}

func addEntry(archive *tar.Writer, header tar.Header, data []byte) error {
	header.Mode, header.Size = disk.FileMode, int64(len(data))
	if err := archive.WriteHeader(&header); err != nil {
		return err
	}
	_, err := archive.Write(data)
	return err
}
