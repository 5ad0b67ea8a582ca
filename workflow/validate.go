package workflow

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"opera/executor"
	"opera/topology"
	"opera/workflow/source/bundle"
	"opera/workflow/world"
)

// A Validation says what to check.
type Validation struct {
	Source Source
	// Inputs of nil are unknown, and not an error.
	Inputs *Inputs
	// Standard judges the text by the OASIS standard alone.
	Standard bool
	// Executors also has Ansible check the syntax of each playbook.
	Executors bool
}

// Validate reports every problem that would stop a deployment.
func Validate(ctx context.Context, validation Validation, options Options) (warnings []Problem, err error) {
	s, err := openService(validation.Source, validation.Standard, options)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if validation.Standard {
		s.parse(true)
		return s.verdict(nil)
	}
	s.build(validation.Inputs, topology.Options{UnknownInputs: validation.Inputs == nil})
	s.check(false)
	if validation.Executors && !s.problems.HasErrors() {
		s.checkSyntax(ctx, options.Executor)
	}
	return s.verdict(validation.Inputs)
}

// checkSyntax has Ansible read each distinct playbook, and run none.
func (s *service) checkSyntax(ctx context.Context, run executor.Executor) {
	s.problems = append(s.problems, s.files.Find(s.graph.Nodes, true)...)
	files, problems := s.files.Capture()
	if s.problems = append(s.problems, problems...); s.problems.HasErrors() {
		return
	}
	w := world.New(nil)
	wanted := w.Want(s.graph, files, 0)
	calls := distinctPlaybooks(wanted)
	failures := make([]*executor.Failure, len(calls))
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for i, call := range calls {
		stage := call.Stage(files)
		// What is not known before a run is left out; a syntax check seldom needs it.
		inputs, _ := operationInputs(call, w.Toward(wanted))
		operation := executor.Operation{
			Kind: executor.Playbook, Mode: executor.SyntaxCheck, Primary: stage.Primary, Files: stage.Files,
			Inputs: inputs, Host: executor.Host{Address: executor.LocalAddress},
		}
		group.Go(func() error {
			failures[i] = runGuarded(ctx, run, operation, files, func(executor.Line) {}).Failure
			return nil
		})
	}
	_ = group.Wait() // failures are collected above
	for i, failure := range failures {
		if failure != nil {
			s.problems.Errorf(calls[i].Primary.At, "the playbook %s does not pass Ansible's syntax check", calls[i].Primary.Location).
				Hint("%s", w.Secrets.Text(failure.Message))
		}
	}
}

func distinctPlaybooks(wanted *world.Wanted) (calls []*world.Call) {
	seen := map[*bundle.Stage]bool{}
	add := func(spec *world.Spec, relationship *topology.Relationship, operations map[string]*topology.Operation) {
		for name, operation := range operations {
			if operation.Kind != string(executor.Playbook) {
				continue
			}
			call := spec.Call(relationship, name, world.Checking)
			if stage := call.Stage(spec.Bundle()); !seen[stage] {
				seen[stage] = true
				calls = append(calls, call)
			}
		}
	}
	for _, spec := range wanted.Specs {
		add(spec, nil, spec.Operations)
		for _, relationship := range spec.Relationships {
			add(spec, relationship, relationship.Operations)
		}
	}
	return calls
}
