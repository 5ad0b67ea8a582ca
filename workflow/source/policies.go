package source

import (
	"slices"

	"opera/internal/addr"
)

const protectPolicy = "opera.policies.Protect"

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
