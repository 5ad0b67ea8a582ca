package source

import (
	"opera/parser"
	"opera/parser/csar"
	"opera/topology"
	"opera/workflow/source/bundle"
	"opera/workflow/source/vault"
)

// Lock pins what a service reads from elsewhere in its opera.lock. With update it
// accepts what has changed. It returns the changes, and how many pins there are.
func Lock(source Source, update bool, options Options) (changes []csar.LockChange, pins int, err error) {
	reading := csar.Options{ProfilePaths: source.ProfilePaths, Builtin: options.Builtin, Locking: csar.Extend}
	if update {
		reading.Locking = csar.Renew
	}
	opened, err := csar.Open(source.Path, reading)
	if err != nil {
		return nil, 0, err
	}
	s := newService(opened, source, options)
	defer s.Close()
	if _, err := s.fetchLibraries(); err != nil {
		return nil, 0, err
	}
	return opened.WriteLock()
}

// Package packs a service's folder, with all that it reads from elsewhere, and
// returns the CSAR's path and the vault password files that it has left out. entry and output may be empty.
func Package(source Source, entry, output string, options Options) (written string, leftOut []string, err error) {
	opened, err := csar.OpenFolder(source.Path, entry, csar.Options{ProfilePaths: source.ProfilePaths, Builtin: options.Builtin, Offline: source.Offline})
	if err != nil {
		return "", nil, err
	}
	s := newService(opened, source, options)
	defer s.Close()
	leftOut = vault.Find(opened).Locations(false)
	for _, location := range leftOut {
		opened.Hide(location)
	}
	needed, err := s.fetchLibraries()
	if err != nil {
		return "", nil, err
	}
	written, err = opened.Package(output, needed)
	return written, leftOut, err
}

// fetchLibraries reads, and lists, all that any deployment may need from outside the
// service's root. The service's faults count only where they could hide some of that.
func (s *Service) fetchLibraries() (needed []string, err error) {
	options := s.parserOptions(false)
	// No secret names a file, so whoever locks or packs needs no vault password.
	options.Decrypt = leaveEncrypted
	s.require(true)
	definitions, problems := parser.Parse(s.source, s.Entry, options)
	imported, complete := definitions.Imported()
	for _, location := range imported {
		if csar.IsLibrary(location) {
			needed = append(needed, location)
		}
		for _, folder := range bundle.LibraryRoles(location) {
			s.files.Offer(folder)
		}
	}
	for _, file := range definitions.NamedFiles() {
		if csar.IsLibrary(file.Location) {
			s.files.FindFile(topology.File{Location: file.Location, At: file.Position}, file.IsPlaybook, &s.Problems)
		}
	}
	if needed = append(needed, s.files.Needed()...); len(needed) > 0 || !complete {
		s.Problems = append(problems, s.Problems...)
	}
	_, err = s.Verdict(nil)
	return needed, err
}
