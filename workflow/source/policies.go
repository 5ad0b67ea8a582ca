package source

import (
	"slices"
	"time"

	"opera/internal/addr"
	"opera/internal/value"
	"opera/workflow/plan"
	"opera/workflow/record"
)

const (
	protectPolicy = "opera.policies.Protect"
	rolloutPolicy = "opera.policies.Rollout"
)

// Rollouts returns the Rollout policies by the templates that they apply to.
func (s *Service) Rollouts() map[addr.Template]plan.Rollout {
	rollouts := map[addr.Template]plan.Rollout{}
	for _, policy := range s.Graph.Policies {
		if !slices.Contains(policy.Types, rolloutPolicy) {
			continue
		}
		get := func(name string) any { return record.Constant(policy.Properties[name]) }
		number := func(name string) int {
			n, _ := get(name).(int64)
			return int(n)
		}
		duration := func(name string) time.Duration {
			text, _ := value.String(get(name))
			seconds, _ := value.BuiltinUnits("scalar-unit.time").Parse(text) // its type has checked it
			return time.Duration(seconds.Amount * float64(time.Second))
		}
		for _, template := range policy.Targets {
			rollouts[template] = plan.Rollout{
				Batch: number("batch"), Canary: number("canary"), Pause: duration("pause"), Deadline: duration("deadline"),
				CreateFirst: get("create_first") == true, Revert: get("on_failure") == "revert",
			}
		}
	}
	return rollouts
}

// Protected lists, in order, the templates whose nodes a policy keeps from being deleted.
func (s *Service) Protected() (templates []addr.Template) {
	for _, policy := range s.Graph.Policies {
		if slices.Contains(policy.Types, protectPolicy) {
			templates = append(templates, policy.Targets...)
		}
	}
	slices.Sort(templates)
	return slices.Compact(templates)
}
