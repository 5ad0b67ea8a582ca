package temporal

import "io"

// A stream reads files end to end, with one open at a time.
type stream struct {
	digests []string
	open    func(digest string) (io.ReadCloser, error)

	left []string
	file io.ReadCloser
	// chunk is the last one read, kept in case its reply was lost. It stops at end.
	chunk []byte
	end   int64
}

// chunkAt only goes forward. A new coordinator catches up with a transfer by reading on.
func (s *stream) chunkAt(offset int64) ([]byte, error) {
	for s.chunk == nil || s.end-int64(len(s.chunk)) < offset && len(s.chunk) > 0 {
		chunk, err := io.ReadAll(io.LimitReader(s, maxPayload))
		if err != nil {
			return nil, err
		}
		s.chunk, s.end = chunk, s.end+int64(len(chunk))
	}
	return s.chunk, nil
}

func (s *stream) Read(p []byte) (int, error) {
	if s.file == nil {
		if len(s.left) == 0 {
			return 0, io.EOF
		}
		file, err := s.open(s.left[0])
		if err != nil {
			return 0, err
		}
		s.file, s.left = file, s.left[1:]
	}
	n, err := s.file.Read(p)
	if err == io.EOF {
		s.close()
		return n, nil
	}
	return n, err
}

func (s *stream) close() {
	if s != nil && s.file != nil {
		s.file.Close()
		s.file = nil
	}
}
