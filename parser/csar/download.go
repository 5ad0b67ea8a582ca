package csar

import (
	"errors"
	"io"
	"os"
	"sync"
)

// A spooledURL spools a download as far as its readers have asked, so that one
// who gives up on an endless file, as the parser does, stops the transfer too.
type spooledURL struct {
	open func() (io.ReadCloser, error)

	mutex sync.Mutex
	body  io.ReadCloser
	spool *os.File
	size  int64
	err   error // io.EOF once complete
}

// ReadAt implements io.ReaderAt.
func (s *spooledURL) ReadAt(buffer []byte, offset int64) (int, error) {
	if err := s.fill(offset + int64(len(buffer))); err != nil {
		return 0, err
	}
	return s.spool.ReadAt(buffer, offset)
}

// fill returns once the spool holds want bytes or the whole file.
func (s *spooledURL) fill(want int64) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for s.err == nil && s.size < want {
		s.err = s.advance()
	}
	if s.err == io.EOF { //nolint:errorlint // A wrapped EOF is a dropped connection.
		return nil
	}
	return s.err
}

func (s *spooledURL) advance() (err error) {
	if s.body == nil {
		if s.body, err = s.open(); err != nil {
			return explainDownload(err)
		}
		s.spool, err = newSpool()
		return err
	}
	copied, err := io.CopyN(s.spool, s.body, 64<<10)
	if s.size += copied; err == nil || errors.Is(err, io.EOF) {
		return err
	}
	return explainDownload(err)
}

func (s *spooledURL) close() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.err = os.ErrClosed
	if s.body != nil {
		s.body.Close()
	}
	if s.spool == nil {
		return nil
	}
	return s.spool.Close()
}
