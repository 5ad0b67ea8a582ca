// Package terraform applies and destroys a module with tofu or terraform.
//
// Every operation initialises a fresh copy of the module and saves a plan. Only that
// plan is applied, and only if it destroys nothing but what the operation may. Unless
// the module names a backend, the program writes its state straight into the node's
// folder. The inputs and results are those of opera.nodes.Terraform.
package terraform

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"opera/executor"
	"opera/executor/internal/process"
)

// VariablesInput holds the module's variables.
const VariablesInput = "variables"

// A session is one operation on one copy of a module.
type session struct {
	op       executor.Operation
	ctx      context.Context
	env      process.Env
	watchdog *process.Watchdog
	watch    func(executor.Line)
	// program is a path. module is the folder that it runs in, and scratch one for its other files.
	program, module, scratch string
	hasBackend, touched      bool
	result                   executor.Result
}

// Run runs op, whose files are staged in folder.
func Run(ctx context.Context, op executor.Operation, folder string, env process.Env, watchdog *process.Watchdog, watch func(executor.Line)) executor.Result {
	program, err := findProgram(env, op.Inputs["program"])
	if err != nil {
		return executor.Result{Failure: &executor.Failure{Cause: executor.Missing, Message: err.Error(), Untouched: true}}
	}
	scratch, err := watchdog.Folder("terraform-")
	if err != nil {
		return executor.Refused(err)
	}
	defer watchdog.Discard(scratch)
	s := &session{
		op: op, ctx: ctx, watchdog: watchdog, watch: watch, program: program, module: filepath.Join(folder, op.Primary), scratch: scratch,
		env: env.With("TF_DATA_DIR="+filepath.Join(scratch, "data"), "TF_IN_AUTOMATION=1", "TF_INPUT=0", "CHECKPOINT_DISABLE=1", executor.FolderInput+"="+op.Folder.Path),
	}
	if err := s.run(); err != nil {
		s.result.Failure = &executor.Failure{Cause: executor.Failed, Message: err.Error(), Untouched: !s.touched}
		if errors.Is(err, errUnconsented) {
			s.result.Failure.Cause = executor.Unconsented
		}
	}
	return s.result
}

func findProgram(env process.Env, named any) (string, error) {
	names, missing := []string{"tofu", "terraform"}, "neither tofu nor terraform is on the PATH"
	if name, isNamed := named.(string); isNamed {
		names, missing = []string{name}, name+" is not on the PATH"
	}
	for _, name := range names {
		if path, found := env.LookPath(name); found {
			return path, nil
		}
	}
	if names[0] == "terraform" {
		return "", fmt.Errorf("%s; install it as https://developer.hashicorp.com/terraform/install says", missing)
	}
	return "", fmt.Errorf("%s; install OpenTofu with `brew install opentofu`, `conda install -c conda-forge opentofu`, or as https://opentofu.org/docs/intro/install/ says", missing)
}

var errUnconsented = errors.New("to which nobody has consented; an update shows that and asks")

func (s *session) destroys() bool { return s.op.Inputs["action"] == "destroy" }

func (s *session) run() error {
	before, err := s.prepare()
	if err != nil {
		return err
	}
	planned, err := s.plan()
	if err != nil || s.op.Mode != executor.Apply {
		return err
	}
	s.result.Plan.Found = s.op.Inputs[executor.IdentityInput] == nil && before.listsSomething()
	unasked := slices.DeleteFunc(slices.Clone(s.result.Plan.Destroys), func(name string) bool { return slices.Contains(s.op.MayDestroy, name) })
	if len(unasked) > 0 && !s.destroys() {
		return fmt.Errorf("it would destroy %s, %w", strings.Join(unasked, ", "), errUnconsented)
	}
	if !s.destroys() {
		s.report(before, planned.secrets())
	}
	s.touched = true
	_, err = s.call("apply", s.withState("-no-color", "-lock-timeout=1m", planName(s.scratch))...)
	if s.destroys() {
		return err
	}
	s.ctx = context.WithoutCancel(s.ctx) // a result is never thrown away
	return s.conclude(err, planned.secrets())
}

// report returns at once which state is the node's, and the secrets that the log may come to show.
func (s *session) report(now state, secrets []any) {
	s.result.Outputs = executor.Values{"lineage": now.identity(), "secrets": mergeSecrets(s.op.Inputs["secrets"], secrets)}
	s.watch(executor.Line{Kind: executor.ResultsLine, Results: s.result.Outputs})
}

// conclude reads what an apply has left. The outputs of one that failed are only searched for secrets.
func (s *session) conclude(failure error, secrets []any) error {
	after, err := s.readState()
	var outputs outputs
	if err == nil {
		err = s.callForJSON(&outputs, "output", s.withState("-json")...)
	}
	if err != nil {
		return errors.Join(failure, err)
	}
	s.result.Outputs = executor.Values{"lineage": after.identity(), "secrets": mergeSecrets(s.op.Inputs["secrets"], append(secrets, outputs.secrets()...))}
	if failure == nil {
		s.result.Outputs["outputs"] = outputs.values()
	} else if tainted := after.tainted(); tainted != nil {
		s.result.Plan.HalfMade = true
		return fmt.Errorf("%w\nThe next apply replaces what is half made (%s), which needs your consent", failure, strings.Join(tainted, ", "))
	}
	return failure
}
