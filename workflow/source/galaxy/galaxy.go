// Package galaxy has ansible-galaxy install what a service's requirements.yml asks
// for, and mounts that in the source as Folder. From there on it is a part of the
// source like any other: it is stored with the revision, packed, and sent to workers.
//
// The first of these that fits the requirements and the lock is taken: what is
// packed into the source, what is deployed, and a new installation. The cache stands
// in for the last where the lock vouches for it, where nothing is deployed from it,
// or where ansible-galaxy cannot do its work.
package galaxy

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"opera/internal/diag"
	"opera/internal/disk"
	"opera/parser/csar"
)

const (
	// Folder holds the folders rolesName and collectionsName.
	Folder          = "opera.galaxy"
	rolesName       = "roles"
	collectionsName = "collections"
)

// Folders are those of a source in which Ansible looks for roles and collections.
type Folders struct{ Roles, Collections []string }

// An Order says for which source to install, and what may stand in for that.
type Order struct {
	Source *csar.Source
	// Folders are the service's own.
	Folders Folders
	// Deployed is the stored copy of the last revision, or nil.
	Deployed csar.Lister
	// Fresh says that what is installed will be deployed or pinned.
	Fresh bool
	// Forbidden, unless nil, is why ansible-galaxy may not run.
	Forbidden error
}

// A Mount is what has been put into a source. Its zero value is nothing.
type Mount struct {
	// Folders are those to search before any others.
	Folders
	Problems diag.List
	// Refusal is the Order's Forbidden, if that is among the Problems.
	Refusal error

	order        Order
	requirements *requirements
	locked       map[string]string
	archives     []*csar.Source
}

// Close must wait until the source is no longer read.
func (m *Mount) Close() {
	for _, archive := range m.archives {
		archive.Close()
	}
}

// Provide puts into the source what its requirements ask for.
func Provide(ctx context.Context, order Order) Mount {
	m := Mount{order: order}
	source := order.Source
	m.requirements = readRequirements(source, &m.Problems)
	isLocking := source.Options().Locking != csar.Obey
	var found *installation
	if m.requirements != nil && !m.Problems.HasErrors() && (isLocking || !m.requirements.areMet(source, order.Folders)) && m.readLock(isLocking) {
		found = m.find(ctx)
	}
	if found == nil {
		source.Hide(Folder)
		return m
	}
	m.Folders = found.arrange(source, order.Folders)
	if found.files != source {
		source.Mount(Folder, found.files, found.folder)
	}
	source.PinInstalls(found.pins)
	return m
}

func (m *Mount) readLock(isLocking bool) (ok bool) {
	locked, err := m.order.Source.LockedInstalls()
	switch {
	case err != nil:
		m.Problems.Errorf(m.requirements.at(), "%v", err)
	case locked[keyPin] == m.requirements.key:
		m.locked = locked
	case locked != nil && !isLocking:
		m.Problems.Errorf(m.requirements.at(), "these requirements are not those in %s", csar.LockName).Hint("pin them with `opera lock`")
	}
	return !m.Problems.HasErrors()
}

func (m *Mount) fits(found *installation) bool {
	return found != nil && found.pins[keyPin] == m.requirements.key && found.differences(m.locked) == nil
}

func (m *Mount) find(ctx context.Context) *installation {
	options, at := m.order.Source.Options(), m.requirements.at()
	for _, files := range []csar.Lister{m.order.Source, m.order.Deployed} {
		if files == nil || options.Locking == csar.Renew {
			continue
		}
		if found := installationIn(files, Folder); m.fits(found) {
			return found
		}
	}
	cached := m.open(cachePath(m.requirements.key))
	switch {
	case m.fits(cached) && (m.locked != nil || !m.order.Fresh || options.Offline || m.order.Forbidden != nil):
		return cached
	case options.Offline:
		m.Problems.Errorf(at, "these requirements %v", csar.ErrOffline)
		return nil
	case m.order.Forbidden != nil:
		m.Refusal = m.order.Forbidden
		m.refuse("", m.Refusal)
		return nil
	}
	installed, err := m.install(ctx)
	switch {
	case err != nil && m.fits(cached) && options.Locking == csar.Obey && ctx.Err() == nil:
		m.Problems.Warnf(at, "ansible-galaxy failed, so what it installed earlier for the same requirements is used").Hint("%v", err)
		return cached
	case err != nil:
		m.refuse("ansible-galaxy cannot install these requirements: ", err)
	case !m.fits(installed):
		m.Problems.Errorf(at, "%s has changed since %s was written", strings.Join(installed.differences(m.locked), " and "), csar.LockName).
			Hint("review the change, and accept it with `opera lock --update`")
	default:
		return installed
	}
	return nil
}

func (m *Mount) refuse(prefix string, err error) {
	problem := m.Problems.Errorf(m.requirements.at(), "%s%v", prefix, err)
	for _, remedy := range diag.AsError(err).Remedies {
		problem.Hint("%s", remedy.Text)
	}
}

// open returns the installation in a tar file, or nil.
func (m *Mount) open(file string) *installation {
	archive, err := csar.OpenFiles(file)
	if err != nil {
		return nil
	}
	m.archives = append(m.archives, archive)
	_ = os.Chtimes(file, time.Time{}, time.Now()) // at worst it is swept early
	return installationIn(archive, ".")
}

func (m *Mount) install(ctx context.Context) (*installation, error) {
	scratch, err := disk.NewScratch()
	if err != nil {
		return nil, err
	}
	defer scratch.Remove()
	in := func(name string) string { return filepath.Join(scratch.Dir, name) }
	i := &installer{requirements: m.requirements, source: m.order.Source, project: in("project"), target: in("target"), temporary: in("temporary")}
	if err := i.run(ctx); err != nil {
		return nil, err
	}
	for _, warning := range i.warnings {
		m.Problems.Warnf(m.requirements.at(), "ansible-galaxy: %s", warning)
	}
	if err := errors.Join(writePins(i.target, i.key), pack(i.target, in("packed.tar"))); err != nil {
		return nil, err
	}
	installed := m.open(in("packed.tar"))
	if installed == nil {
		return nil, errors.New("what it installed is past the limits of an archive")
	}
	// A daemon's account may have no cache, and needs none.
	if file := cachePath(i.key); file != "" && m.fits(installed) && pack(i.target, file) == nil {
		sweep(filepath.Dir(file))
	}
	return installed, nil
}
