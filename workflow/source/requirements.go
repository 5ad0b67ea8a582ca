package source

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"opera/internal/ansiblecfg"
	"opera/workflow/source/galaxy"
)

// require puts into the source, and into its project, what its requirements.yml asks for.
// fresh says that this is to be deployed or pinned. A stored copy has it already.
func (s *Service) require(fresh bool) {
	if s.source == nil {
		return
	}
	order := galaxy.Order{Source: s.source, Folders: galaxy.FoldersOf(s.files.Config()), Fresh: fresh, Forbidden: s.NoCode.Forbid("ansible-galaxy")}
	if s.earlier != nil {
		order.Deployed = s.earlier
	}
	s.required = galaxy.Provide(cmp.Or(s.reading, context.Background()), order)
	s.Problems, s.refusal = append(s.Problems, s.required.Problems...), cmp.Or(s.refusal, s.required.Refusal)
	project := &s.files.Project
	project.Roles, project.Collections = append(project.Roles, s.required.Roles...), append(project.Collections, s.required.Collections...)
	for _, folder := range slices.Concat([]string{galaxy.Folder}, s.required.Roles, s.required.Collections) {
		s.files.Offer(folder)
	}
}

// requiredCollections copies the installed collections into a folder, and returns the variable
// that has Ansible find them there, since one may hold an inventory's plugin.
func (s *Service) requiredCollections(scratch string) ([]string, error) {
	files, _ := s.source.List(galaxy.Folder + "/collections") // most have none
	if files == nil {
		return nil, nil
	}
	for _, file := range files {
		if err := galaxy.CopyOut(s.source, file, scratch); err != nil {
			return nil, err
		}
	}
	others := s.files.Config().Collections()
	if set := cmp.Or(os.Getenv("ANSIBLE_COLLECTIONS_PATH"), os.Getenv("ANSIBLE_COLLECTIONS_PATHS")); set != "" {
		others = []string{set}
	} else if others == nil {
		others = ansiblecfg.DefaultCollections
	}
	return []string{"ANSIBLE_COLLECTIONS_PATH=" + strings.Join(append([]string{filepath.Join(scratch, galaxy.Folder, "collections")}, others...), ":")}, nil
}
