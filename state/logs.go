package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"opera/internal/disk"
)

// indexName is the file that lists a run's logs, one LogEntry a line. The logs
// themselves are numbered, so no node's name reaches the file system.
const indexName = "index"

// A LogEntry names the log of one attempt at an operation.
type LogEntry struct {
	Run       int    `json:"run"`
	Node      string `json:"node"`
	Operation string `json:"operation"`
	// Number counts the run's logs from 1.
	Number int `json:"number"`
}

func logName(number int) string { return strconv.Itoa(number) + ".log" }

// A logFolder creates logs, in a folder for each run.
type logFolder struct {
	dir string
	mu  sync.Mutex
	// last holds the newest log's number, by run.
	last map[int]int
}

// CreateLog starts the log of one attempt at an operation.
func (w *Writer) CreateLog(run int, node, operation string) (*LogFile, error) {
	c, err := w.currentCodec()
	if err != nil {
		return nil, err
	}
	file, err := w.logs.create(c, LogEntry{Run: run, Node: node, Operation: operation})
	if err != nil {
		return nil, w.store.explainWrite(err)
	}
	return &LogFile{codec: c, path: file.Name(), staging: w.store.staging, file: file}, nil
}

func (f *logFolder) create(c disk.Codec, entry LogEntry) (*os.File, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	dir := filepath.Join(f.dir, strconv.Itoa(entry.Run))
	if err := os.MkdirAll(dir, disk.DirMode); err != nil {
		return nil, err
	}
	if f.last == nil {
		f.last = map[int]int{}
	}
	for {
		f.last[entry.Run]++
		entry.Number = f.last[entry.Run]
		path := filepath.Join(dir, logName(entry.Number)+c.Suffix())
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, disk.FileMode)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if err := appendToIndex(c, dir, entry); err != nil {
			file.Close()
			return nil, err
		}
		return file, nil
	}
}

func appendToIndex(c disk.Codec, dir string, entry LogEntry) error {
	index, err := os.OpenFile(filepath.Join(dir, indexName+c.Suffix()), os.O_WRONLY|os.O_CREATE|os.O_APPEND, disk.FileMode)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(c.Writer(index)).Encode(entry), index.Close())
}

// A LogFile is one operation's log. Each Write can be read at once. It is safe
// for concurrent use.
type LogFile struct {
	codec   disk.Codec
	path    string
	staging disk.Staging

	mu sync.Mutex
	// file is nil once the log is closed.
	file *os.File
}

func (l *LogFile) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file == nil {
		return 0, fs.ErrClosed
	}
	return l.codec.Writer(l.file).Write(data)
}

// Rewrite replaces all that was written by what edit makes of it, as when a
// secret is learnt late. It works after Close too, until the Writer is closed.
func (l *LogFile) Rewrite(edit func(string) string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	old, err := l.codec.ReadFile(l.path)
	if err != nil {
		return err
	}
	text := edit(string(old))
	if text == string(old) {
		return nil
	}
	err = l.staging.WriteFile(l.path, l.codec.Encoded(disk.Bytes([]byte(text))))
	if err != nil || l.file == nil {
		return err
	}
	l.file.Close()
	l.file, err = os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND, 0)
	return err
}

// Close ends the log. A second call does nothing.
func (l *LogFile) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	file := l.file
	if file == nil {
		return nil
	}
	l.file = nil
	return file.Close()
}

// Logs lists a run's logs, or with run 0 those of all runs, in order of creation.
func (s *Store) Logs(run int) ([]LogEntry, error) {
	runs, err := s.loggedRuns()
	if err != nil {
		return nil, err
	}
	var entries []LogEntry
	for _, number := range runs {
		if run != 0 && run != number {
			continue
		}
		index, err := s.readLogFile(number, indexName)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for line := range bytes.Lines(index) {
			// A line may be half written, by a run that is alive or one that died.
			var entry LogEntry
			if json.Unmarshal(line, &entry) == nil {
				entries = append(entries, entry)
			}
		}
	}
	return entries, nil
}

// ReadLog returns what has been written so far to a log that Logs listed.
func (s *Store) ReadLog(entry LogEntry) ([]byte, error) {
	return s.readLogFile(entry.Run, logName(entry.Number))
}

// loggedRuns returns the numbers of the runs that have logs, oldest first.
func (s *Store) loggedRuns() ([]int, error) {
	entries, err := disk.ReadDir(s.path(logsName))
	var runs []int
	for _, entry := range entries {
		if run, err := strconv.Atoi(entry.Name()); err == nil {
			runs = append(runs, run)
		}
	}
	slices.Sort(runs)
	return runs, err
}

func (s *Store) readLogFile(run int, name string) (data []byte, err error) {
	current, err := s.dataKey.Codec()
	if err != nil {
		return nil, err
	}
	path := s.path(logsName, strconv.Itoa(run), name)
	for _, c := range current.Readable() {
		if data, err = c.ReadFile(path + c.Suffix()); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the log %s: %w", path, err)
	}
	return data, nil
}
