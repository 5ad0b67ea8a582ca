package run

import (
	"context"
	"fmt"
	"strings"

	"opera/executor"
	"opera/internal/value"
	"opera/state"
	"opera/topology"
	"opera/workflow/record"
)

// A node is given a folder with the intent of each operation, so that what a killed one
// wrote is found again. It keeps that only if it has a use for it.

// namesFolder reports whether an operation's files or inputs name the node's folder.
func namesFolder(call *record.Call) bool {
	named := call.Stage().Mentions(executor.FolderInput)
	for _, input := range call.Inputs {
		input.Walk(func(part topology.Expr) {
			named = named || value.Any(part.Value, func(v any) bool {
				text, _ := value.String(v)
				return strings.Contains(text, executor.FolderInput)
			})
		})
	}
	return named
}

// lendFolder settles whose folder an operation gets. A relationship has that of its node, if it names it.
func (l *loop) lendFolder(launched *launch) error {
	attempt, folder := launched.attempt, &launched.operation.Folder
	if launched.operation.Kind == executor.Delivery && !attempt.Continues {
		return nil
	}
	holder := attempt.Record
	if folder.Named = namesFolder(attempt.Call); folder.Named && attempt.Call.Spec.Node == nil {
		holder = l.Records.Owner(attempt.Call, holder)
	}
	switch {
	case holder == nil:
	case attempt.Purpose == record.Checking:
		if !l.Foresight.Remakes(holder.Address.Node) || record.Undoes(attempt.Call.Name) {
			launched.copyOf = holder.Folder
		}
	default:
		for _, earlier := range holder.SharingFolder() {
			fork, err := l.Writer.ForkFolder(earlier.Folder)
			if err != nil {
				return fmt.Errorf("the node's folder cannot be copied for what is left over: %w", err)
			}
			earlier.SetFolder(fork)
		}
		if holder.Folder == "" {
			holder.SetFolder(state.NewFolderID())
		}
		launched.holder, folder.ID = holder, holder.Folder
	}
	return nil
}

// runWithFolder runs in the operation's goroutine.
func (l *loop) runWithFolder(ctx context.Context, launched *launch) executor.Result {
	operation := launched.operation
	var err error
	if id := operation.Folder.ID; id != "" {
		operation.Folder.Path, err = l.Writer.OpenFolder(id)
	} else if launched.copyOf != "" {
		operation.Folder.Packed, err = l.Store.PackFolder(launched.copyOf)
	}
	if err != nil {
		refusal := executor.Refused(fmt.Errorf("the node's folder cannot be opened: %w", err))
		refusal.Failure.Unsettled = operation.Continues
		return refusal
	}
	result := Guarded(ctx, l.Executor, operation, launched.files.Contents(), func(line executor.Line) { l.watch(launched, line) })
	if id := operation.Folder.ID; id != "" {
		launched.usedFolder, err = l.Writer.CloseFolder(id)
		result.LoseFolder(err)
	}
	return result
}

// takeFolderBack frees a node of a folder that it has no use for. After a failure, a worker may hold its content.
func (l *launch) takeFolderBack() {
	if l.holder != nil && l.result.Failure == nil && !l.usedFolder && !l.operation.Folder.Named {
		l.holder.SetFolder("")
	}
}
