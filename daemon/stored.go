package daemon

import (
	"cmp"
	"context"
	"path/filepath"

	"opera/daemon/api"
	"opera/daemon/audit"
	"opera/daemon/auth"
	"opera/daemon/fleet"
	"opera/daemon/records"
	"opera/daemon/schedule"
	"opera/daemon/source"
	"opera/internal/disk"
)

func (c Config) localData() string { return filepath.Join(c.Local, "daemon") }
func (c Config) data() string      { return cmp.Or(c.Data, c.localData()) }

// Stored is what commands on the daemon's machine can change, whether or not it is running.
type Stored struct {
	Audit     *audit.Trail
	Tokens    *auth.Tokens
	Schedules *schedule.Book

	file    *records.File
	sources *source.Store
	fleet   *fleet.Fleet
}

// OpenStored returns what is stored in the folders of c. It creates nothing.
func OpenStored(c Config) (*Stored, error) {
	data, dataErr := filepath.Abs(c.data())
	localData, localErr := filepath.Abs(c.localData())
	file := records.Open(data, c.Workflow.AgeKey)
	localFile := file
	if localData != data {
		localFile = records.Open(localData, c.Workflow.AgeKey)
	}
	sources := source.Open(file, c.MaxSourceBytes)
	local := fleet.Local{Dir: c.Local}
	if c.Personal != nil {
		local.Service, local.Environment = c.Personal.Service, c.Personal.Environment
	}
	return &Stored{
		Audit: audit.Open(file), Tokens: auth.Open(file), Schedules: schedule.Open(file, localFile),
		file: file, sources: sources, fleet: fleet.Open(file, sources, local, c.Workflow),
	}, cmp.Or(dataErr, localErr)
}

// Dir returns the data folder.
func (s *Stored) Dir() string { return s.file.Dir() }

// WasServed reports whether a daemon has ever started on the data folder.
func (s *Stored) WasServed() bool {
	return disk.Exists(filepath.Join(s.Dir(), disk.LockName))
}

// AddSchedule stores a schedule for a deployment that exists.
func (s *Stored) AddSchedule(ctx context.Context, deployment string, request api.ScheduleRequest, by string) (api.Schedule, error) {
	if err := s.fleet.CheckSchedule(ctx, deployment, request); err != nil {
		return api.Schedule{}, err
	}
	return s.Schedules.Add(deployment, request, schedule.Author{Name: by}, "")
}
