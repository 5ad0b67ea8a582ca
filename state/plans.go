package state

import (
	"fmt"
	"io/fs"
	"os"
	"slices"

	"opera/internal/disk"
)

// SavePlan keeps a saved plan's private record. It needs no lock. Only the
// newest few are kept.
func (s *Store) SavePlan(id string, data []byte) error {
	// Without the key of an encrypted state the plan would be stored plain.
	if _, err := s.dataKey.Codec(); err != nil {
		return err
	}
	sealed, err := s.key.Seal(data)
	if err != nil {
		return err
	}
	return s.explainWrite(s.savePlan(id, sealed))
}

func (s *Store) savePlan(id string, data []byte) error {
	if err := s.createFolder(); err != nil {
		return err
	}
	if err := s.stagingIn(plansName).WriteFile(s.planPath(id), disk.Bytes(data)); err != nil {
		return err
	}
	return s.prunePlans()
}

// Plan returns what SavePlan stored, or an error that is fs.ErrNotExist.
func (s *Store) Plan(id string) ([]byte, error) {
	data, err := os.ReadFile(s.planPath(id))
	if err != nil {
		return nil, fmt.Errorf("the saved plan is not in %s: %w", s.dir, err)
	}
	return s.key.Unseal("the saved plan", data)
}

func (s *Store) planPath(id string) string { return s.path(plansName, disk.Digest([]byte(id))) }

func (s *Store) prunePlans() error {
	var plans []fs.FileInfo
	err := disk.EachFile(s.path(plansName), func(_ string, info fs.FileInfo) error {
		plans = append(plans, info)
		return nil
	})
	if err != nil {
		return err
	}
	slices.SortFunc(plans, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, plan := range allButLast(plans, keptPlans) {
		if err := os.RemoveAll(s.path(plansName, plan.Name())); err != nil {
			return err
		}
	}
	return nil
}
