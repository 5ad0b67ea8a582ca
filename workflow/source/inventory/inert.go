package inventory

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"opera/parser/csar"
)

// copyInert copies a source as plain data: with no link for Ansible to follow out of
// it, and no program or plugin for it to find.
func copyInert(source *csar.Source, into string) error {
	entries, err := source.List(".")
	if err := cmp.Or(err, os.Mkdir(into, 0o700)); err != nil {
		return err
	}
	for _, entry := range entries {
		if slices.Contains([]string{".py", ".pyc", ".so"}, filepath.Ext(entry.Location)) {
			continue
		}
		content, err := source.Open(entry.Location)
		if err != nil {
			continue // It leads outside, which taking the source's files reports.
		}
		if err := cmp.Or(writeCopy(filepath.Join(into, entry.Location), content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func writeCopy(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Close())
}

// refusePaths refuses a host or group whose name is a path. Ansible would read its variables from there.
func (p *Programs) refusePaths(sources []string, playbooks string) error {
	if !filepath.IsLocal(cmp.Or(playbooks, ".")) {
		return fmt.Errorf("%s lies outside the service", playbooks)
	}
	listed, err := p.export(sources)
	if err != nil {
		return err
	}
	for _, group := range listed.groups {
		for _, member := range slices.Concat(group.Hosts, group.Children) {
			if strings.Contains(string(member), "/") || member == ".." {
				return fmt.Errorf("%.80q is named like a path, which a plan that runs no code does not follow", member)
			}
		}
	}
	return nil
}
