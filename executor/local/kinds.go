package local

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"opera/executor"
	"opera/executor/internal/ssh"
)

// A kind says how operations of one executor.Kind are run.
type kind struct {
	run func(*Executor, context.Context, executor.Operation, executor.Contents, *ssh.Route, func(executor.Line)) executor.Result
	// modes are those that it has besides Apply.
	modes      []executor.Mode
	hasPrimary bool
	// reachesAbove allows files above the working folder.
	reachesAbove bool
}

// kinds is the one place where a kind of operation is registered. Workers run through it too.
var kinds = map[executor.Kind]kind{
	executor.Playbook:  {run: (*Executor).runPlaybook, hasPrimary: true, reachesAbove: true, modes: []executor.Mode{executor.Check, executor.Diff, executor.SyntaxCheck}},
	executor.Shell:     {run: (*Executor).runInShell, hasPrimary: true},
	executor.Python:    {run: (*Executor).runInShell, hasPrimary: true},
	executor.Terraform: {run: (*Executor).runTerraform, hasPrimary: true, reachesAbove: true, modes: []executor.Mode{executor.Check, executor.Diff}},
	executor.Delivery:  {run: (*Executor).runInShell},
}

// kindOf refuses an operation that contradicts itself or reaches outside its folder.
func kindOf(op executor.Operation) (kind, error) {
	k, isKnown := kinds[op.Kind]
	if !isKnown {
		return k, fmt.Errorf("an operation of the kind %q cannot be run", op.Kind)
	}
	if op.Mode != executor.Apply && !slices.Contains(k.modes, op.Mode) {
		return k, fmt.Errorf("a %s operation cannot be run in %s mode", op.Kind, op.Mode)
	}
	for _, file := range op.Files {
		if levels, rest := file.Above(); !filepath.IsLocal(rest) || levels > 0 && !k.reachesAbove {
			return k, fmt.Errorf("the file %q lies outside the operation's folder", file.Path)
		}
	}
	if k.hasPrimary && !slices.ContainsFunc(op.Files, func(file executor.File) bool { return file.Path == op.Primary }) {
		return k, fmt.Errorf("%q is not among the operation's files", op.Primary)
	}
	return k, nil
}

func (e *Executor) runInShell(ctx context.Context, op executor.Operation, contents executor.Contents, route *ssh.Route, watch func(executor.Line)) executor.Result {
	return e.scripts.Run(ctx, op, contents, route, watch)
}

func (e *Executor) runPlaybook(ctx context.Context, op executor.Operation, contents executor.Contents, route *ssh.Route, watch func(executor.Line)) executor.Result {
	return e.inStagedFolder(ctx, op, contents, watch, func(folder string) executor.Result {
		reads := e.observer.observe(folder, op.Files)
		result := e.playbooks.Run(ctx, op, folder, route, watch)
		result.Read = reads()
		return result
	})
}

// inStagedFolder runs an operation in a fresh folder of its files, and keeps what it leaves there.
func (e *Executor) inStagedFolder(ctx context.Context, op executor.Operation, contents executor.Contents, watch func(executor.Line), run func(folder string) executor.Result) executor.Result {
	private, err := e.watchdog.Folder("work-")
	if err != nil {
		return executor.Refused(err)
	}
	defer e.watchdog.Discard(private)
	folder, err := stage(ctx, private, op, contents)
	if err != nil {
		return executor.Refused(err)
	}
	return e.keepingStates(op, private, folder, func() executor.Result {
		return keepingLeavings(op, private, folder, watch, func() executor.Result { return run(folder) })
	})
}
