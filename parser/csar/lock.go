package csar

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// LockName is the file at a service's root that says what each remote file must be.
const LockName = "opera.lock"

const (
	lockHeader   = "# Written by `opera lock`. Commit it with the service.\n"
	maxLockBytes = 16 << 20

	commitPin = "commit"
	digestPin = "sha256"
)

var lockLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\S.*?)\s+(?:(commit):([0-9a-f]{40}|[0-9a-f]{64})|(sha256):([0-9a-f]{64}))$`)
})

// Locking says how a source treats its lock.
type Locking uint8

const (
	// Obey refuses what differs from a lock, and what that does not list.
	Obey Locking = iota
	// Extend refuses only what differs.
	Extend
	// Renew refuses nothing, and uses no packed copy.
	Renew
)

// A pin names the content of a git repository or a URL. Its zero value allows any.
type pin struct{ kind, id string }

func (p pin) String() string { return p.kind + ":" + p.id }

func (p pin) short() string { return fmt.Sprintf("%s %.12s", p.kind, p.id) }

func (p pin) check(found pin) error {
	if p == (pin{}) || p == found {
		return nil
	}
	return fmt.Errorf("has changed since %s was written, from %s to %s; review the change, and accept it with `opera lock --update`",
		LockName, p.short(), found.short())
}

// A lock holds pins by URL, or by git+URL#REF. It is nil where there is no such file.
type lock map[string]pin

func (s *Source) readLock() (lock, error) {
	text, err := s.readText(LockName, maxLockBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	pins := lock{}
	for number, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		match := lockLine().FindStringSubmatch(line)
		if match == nil || pins[match[1]] != (pin{}) {
			return nil, fmt.Errorf("line %d of %s is damaged, as by a merge; correct it, or write the file anew with `opera lock --update`", number+1, s.Display(LockName))
		}
		pins[match[1]] = pin{match[2] + match[4], match[3] + match[5]}
	}
	return pins, nil
}

func (l lock) text() []byte {
	text := bytes.NewBufferString(lockHeader)
	for _, name := range slices.Sorted(maps.Keys(l)) {
		fmt.Fprintln(text, name, l[name])
	}
	return text.Bytes()
}

// locked returns what a URL or repository must be.
func (r *remote) locked(name string) (pin, error) {
	if r.locking == Renew {
		return pin{}, nil
	}
	pins, err := r.lock()
	if err == nil && pins != nil && pins[name] == (pin{}) && r.locking == Obey {
		err = fmt.Errorf("is not in %s; add it with `opera lock`", LockName)
	}
	return pins[name], err
}

// pins returns those of all that has been fetched.
func (r *remote) pins() (lock, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	pins := lock{}
	for origin, c := range r.checkouts {
		if c.err == nil {
			pins[origin.String()] = pin{commitPin, c.commit}
		}
	}
	for location, file := range r.files {
		digest, err := file.digest()
		if err != nil {
			return nil, fileError(withoutQuery(location), err)
		}
		pins[location] = digest
	}
	return pins, nil
}

// A LockChange is a URL or repository whose pin is new, different or gone. Old or New may be empty.
type LockChange struct{ Name, Old, New string }

// WriteLock pins all that has been fetched, and returns how many pins the lock then holds. Those
// of other files stay where the source is a bare template, since its neighbours share the lock.
func (s *Source) WriteLock() (changes []LockChange, count int, err error) {
	if s.Kind == Archive {
		return nil, 0, fmt.Errorf("%s is an archive, which cannot be changed; lock the folder that it is packed from", s.Root)
	}
	pins, err := s.remote.pins()
	if err != nil {
		return nil, 0, err
	}
	maps.Copy(pins, s.installed)
	old, oldErr := s.remote.lock()
	if oldErr != nil && s.options.Locking != Renew {
		return nil, 0, oldErr
	}
	for name, earlier := range old {
		if _, used := pins[name]; !used && s.Kind == Template && !strings.HasPrefix(name, installedPrefix) {
			pins[name] = earlier
		} else if !used {
			changes = append(changes, LockChange{Name: withoutQuery(name), Old: earlier.short()})
		}
	}
	for name, now := range pins {
		if earlier, known := old[name]; !known {
			changes = append(changes, LockChange{Name: withoutQuery(name), New: now.short()})
		} else if earlier != now {
			changes = append(changes, LockChange{withoutQuery(name), earlier.short(), now.short()})
		}
	}
	slices.SortFunc(changes, func(a, b LockChange) int { return strings.Compare(a.Name, b.Name) })
	if changes == nil && oldErr == nil {
		return nil, len(pins), nil
	}
	return changes, len(pins), os.WriteFile(filepath.Join(s.Root, LockName), pins.text(), 0o666)
}
