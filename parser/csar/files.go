package csar

import (
	"io"
	"io/fs"
)

// Files gives access to all that a service reads. A location is one of:
//
//	types/db.yaml           a clean slash path below the service's root ("." is the root)
//	https://host/db.yaml    a URL
//	git+URL#REF:/db.yaml    a path in a git repository
//	profiles:0/db.yaml      a path below the first --profile-path folder
//	builtin:/types.yaml     a path in opera's built-in library
//
// Since every read passes through here, a recording of the reads is a complete
// copy of the service, which can stand in for it later.
type Files interface {
	// Open streams a file. The error of a missing one wraps fs.ErrNotExist.
	Open(location string) (io.ReadCloser, error)
	// List returns the file at location or, for a folder, every file below it
	// in order of location. The error of a missing one wraps fs.ErrNotExist.
	List(location string) ([]Entry, error)
	// Authorize sets the credential sent with requests for URLs below base.
	Authorize(base string, credential Credential)
}

// An Entry is a file that List found, or a folder.
type Entry struct {
	Location string
	Size     int64
	// Mode has no permissions where the source knows none.
	Mode fs.FileMode
}

// A Credential logs in to a repository: with a User by HTTP basic
// authentication, otherwise with Token as a bearer token.
type Credential struct {
	User  string
	Token string
}
