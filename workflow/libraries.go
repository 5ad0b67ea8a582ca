package workflow

import (
	"opera/parser/csar"
	"opera/workflow/report"
	"opera/workflow/source"
)

// Lock pins a service's remote files in its opera.lock, and with update accepts
// those that have changed. It returns the changes, and how many pins there are.
func Lock(service Source, update bool, options Options) ([]csar.LockChange, int, error) {
	changes, pins, err := source.Lock(service, update, options.reading())
	return changes, pins, report.Wrap(err)
}

// Package packs a service's folder with its libraries, and returns the CSAR's path and the vault password files that it has left out.
func Package(service Source, entry, output string, options Options) (written string, leftOut []string, err error) {
	written, leftOut, err = source.Package(service, entry, output, options.reading())
	return written, leftOut, report.Wrap(err)
}
