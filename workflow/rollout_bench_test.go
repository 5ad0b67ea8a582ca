package workflow

import (
	"context"
	"fmt"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"opera/executor"
	"opera/playbooks"
)

type idle struct{}

func (idle) Run(context.Context, executor.Operation, executor.Contents, func(executor.Line)) executor.Result {
	return executor.Result{Read: &executor.Reads{}}
}

const fleet = `tosca_definitions_version: tosca_simple_yaml_1_3
imports: [ opera, types.yaml ]
relationship_types:
  Balances:
    derived_from: tosca.relationships.DependsOn
    interfaces:
      Configure:
        inputs: { who: { value: { get_attribute: [ TARGET, tosca_id ] } } }
        operations: { add_target: add.yaml, remove_target: remove.yaml }
node_types:
  App:
    derived_from: Part
    interfaces:
      Health: { type: opera.interfaces.Health, operations: { check: start.yaml } }
topology_template:
  node_templates:
    app:
      type: App
      properties: { %s }
      capabilities: { scalable: { properties: { default_instances: 1000, max_instances: 1000 } } }
    balancer:
      type: Part
      requirements: [ uses: { node: app, relationship: Balances } ]
  policies:
    - release: { type: opera.policies.Rollout, targets: [ app ], properties: { %s } }
`

// BenchmarkRollout compares the processor time of a rollout over 1,000 instances
// behind a balancer with that of their first deploy.
func BenchmarkRollout(b *testing.B) {
	for _, row := range []struct{ name, change, policy string }{
		{"in place", "greeting: hi", ""},
		{"one by one", "greeting: hi", "batch: 1"},
		{"canary", "greeting: hi", "canary: 1"},
		{"replaced", "size: 2", ""},
		{"created first", "size: 2", "create_first: true"},
	} {
		b.Run(row.name, func(b *testing.B) {
			var deploying, rolling time.Duration
			for b.Loop() {
				r := newRig(b)
				r.Deployment = Open(filepath.Join(r.dir, ".opera"), Options{Builtin: playbooks.FS, Executor: idle{}, noSync: true})
				r.write("service.yaml", fmt.Sprintf(fleet, "", row.policy))
				began := processorTime(b)
				r.must(asking{Command: Deploy, Workers: byDefault})
				deployed := processorTime(b)
				r.write("service.yaml", fmt.Sprintf(fleet, row.change, row.policy))
				if r.must(asking{Command: Update, Workers: byDefault, AllowDelete: AllowDelete{All: true}}).Waiting != nil {
					r.must(asking{Command: Promote, Workers: byDefault})
				}
				deploying, rolling = deploying+deployed-began, rolling+processorTime(b)-deployed
			}
			b.ReportMetric(deploying.Seconds()/float64(b.N), "deploy-cpu-s")
			b.ReportMetric(rolling.Seconds()/float64(b.N), "rollout-cpu-s")
			b.ReportMetric(rolling.Seconds()/deploying.Seconds(), "ratio")
		})
	}
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
