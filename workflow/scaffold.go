package workflow

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"opera/internal/diag"
	"opera/internal/disk"
	"opera/workflow/scaffold"
)

// A ScaffoldOrder says what to write a service for.
type ScaffoldOrder = scaffold.Order

// A Draft is the service that was written, and what a user should know of it.
type Draft = scaffold.Draft

// ErrWhichInventory is wrapped by the error of a ScaffoldOrder that must name its inventory.
var ErrWhichInventory = scaffold.ErrWhichInventory

// CreateFile writes a new file, and never over one.
func CreateFile(file, text string) error { return scaffold.Create(file, text) }

// Scaffold writes the service for a playbook into its repository. It also returns what would stop that from being deployed now.
func Scaffold(ctx context.Context, order ScaffoldOrder, name string, options Options) (*Draft, []Problem, error) {
	file := filepath.Join(order.Dir, name)
	if disk.Exists(file) {
		return nil, nil, scaffold.Exists(file)
	}
	draft, err := scaffold.Make(ctx, order)
	if err != nil {
		return nil, nil, err
	}
	faults := func() []Problem {
		_, err := Validate(ctx, Validation{Source: Source{Path: file}}, options)
		if err == nil {
			return nil
		}
		return slices.DeleteFunc(diag.AsError(err).Problems, func(p Problem) bool { return p.Severity != diag.SeverityError })
	}
	if err := scaffold.Create(file, draft.Playbook); err != nil {
		return nil, nil, err
	}
	// What stops a Playbook node too, such as a missing password, says nothing against the others.
	common := faults()
	if draft.Roles == "" {
		return draft, common, nil
	}
	if err := os.WriteFile(file, []byte(draft.Roles), 0o666); err != nil {
		return nil, nil, err
	}
	own := faults()
	if len(own) == 0 || len(common) > 0 || !draft.HasInventory {
		return draft, own, nil
	}
	draft.Roles, draft.Obstacle = "", own[0].Summary
	return draft, nil, os.WriteFile(file, []byte(draft.Playbook), 0o666)
}
