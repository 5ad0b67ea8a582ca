package csar

import "strings"

// installedPrefix starts the names in a lock of what ansible-galaxy installs.
const installedPrefix = "galaxy:"

// LockedInstalls returns the digests that the lock holds of what ansible-galaxy
// installs, by name. It is nil where anything goes.
func (s *Source) LockedInstalls() (map[string]string, error) {
	if s.options.Locking == Renew {
		return nil, nil
	}
	pins, err := s.remote.lock()
	if pins == nil {
		return nil, err
	}
	digests := map[string]string{}
	for name, pin := range pins {
		if name, isInstalled := strings.CutPrefix(name, installedPrefix); isInstalled {
			digests[name] = pin.id
		}
	}
	return digests, nil
}

// PinInstalls adds such digests to the lock that is written or packed.
func (s *Source) PinInstalls(digests map[string]string) {
	s.installed = lock{}
	for name, digest := range digests {
		s.installed[installedPrefix+name] = pin{digestPin, digest}
	}
}

// Options returns those that the source was opened with.
func (s *Source) Options() Options { return s.options }
