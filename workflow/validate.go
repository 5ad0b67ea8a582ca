package workflow

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"opera/executor"
	"opera/topology"
	"opera/workflow/record"
	"opera/workflow/report"
	"opera/workflow/run"
	"opera/workflow/source"
	"opera/workflow/source/bundle"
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
	s, err := source.Open(validation.Source, validation.Standard, options.reading())
	if err != nil {
		return nil, report.Wrap(err)
	}
	defer s.Close()
	if validation.Standard {
		s.Parse(true)
	} else {
		s.Build(validation.Inputs, topology.Options{UnknownInputs: validation.Inputs == nil})
		s.Check(validation.Executors && !s.Problems.HasErrors())
	}
	if validation.Executors && !validation.Standard && !s.Problems.HasErrors() {
		checkSyntax(ctx, s, options.Executor)
	}
	warnings, err = s.Verdict(validation.Inputs)
	return warnings, report.Wrap(err)
}

// checkSyntax has Ansible read each distinct playbook, and run none.
func checkSyntax(ctx context.Context, s *source.Service, by executor.Executor) {
	files := s.Capture()
	if s.Problems.HasErrors() {
		return
	}
	records := record.New(nil)
	wanted := records.Want(s.Graph, files, 0)
	calls := distinctPlaybooks(wanted)
	failures := make([]*executor.Failure, len(calls))
	lender := &source.Lender{Path: s.Root()}
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for i, call := range calls {
		// What is not known before a run is left out; a syntax check seldom needs it.
		inputs, _ := records.Toward(wanted).Values(call.Inputs)
		operation := executor.Operation{
			Kind: executor.Playbook, Mode: executor.SyntaxCheck, Primary: call.Stage().Primary, Files: call.Stage().Files,
			Inputs: inputs, Host: executor.Host{Address: executor.LocalAddress},
		}
		lender.Describe(&operation, call.Stage(), call.Operation)
		operation.Project.Vault, _ = (&source.Vaults{Service: s}).Passwords(0) // Ansible says so if it misses one
		group.Go(func() error {
			failures[i] = run.Guarded(ctx, by, operation, files.Contents(), func(executor.Line) {}).Failure
			return nil
		})
	}
	_ = group.Wait() // failures are collected above
	for i, failure := range failures {
		if failure != nil {
			s.Problems.Errorf(calls[i].Primary.At, "the playbook %s does not pass Ansible's syntax check", calls[i].Primary.Location).
				Hint("%s", records.Secrets.Text(failure.Message))
		}
	}
}

func distinctPlaybooks(wanted *record.Wanted) (calls []*record.Call) {
	seen := map[*bundle.Stage]bool{}
	for _, node := range wanted.Nodes {
		for _, spec := range append([]*record.Spec{node}, node.Links...) {
			for _, call := range spec.Calls() {
				if isPlaybook(call) && !seen[call.Stage()] {
					seen[call.Stage()], calls = true, append(calls, call)
				}
			}
		}
	}
	return calls
}

func isPlaybook(call *record.Call) bool { return call.Kind == string(executor.Playbook) }
