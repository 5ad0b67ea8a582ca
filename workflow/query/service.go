package query

import "opera/workflow/report"

// A Service is a template or a deployment as a user sees it. Secrets in it are
// masked.
type Service struct {
	Summary
	Nodes     []Node            `json:"nodes"`
	Inputs    []Input           `json:"inputs,omitempty"`
	Workflows []string          `json:"workflows,omitempty"`
	Triggers  []string          `json:"triggers,omitempty"`
	LeftOver  []report.LeftOver `json:"left_over,omitempty"`
	// Warnings are a template's.
	Warnings []report.Problem `json:"warnings,omitempty"`
}

// An Input is one of a service's inputs.
type Input struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Type        string `json:"type,omitempty"`
	// Kind is string, integer, float, boolean, list or map, or empty for any.
	Kind     string `json:"kind,omitempty"`
	Required bool   `json:"required,omitempty"`
	Secret   bool   `json:"secret,omitempty"`
	// Given says that a user gave Value, which later changes then keep.
	Given bool `json:"given,omitempty"`
	// Choices are the only values that it may have, if it lists them and is no secret.
	Choices []any `json:"choices,omitempty"`
	// Value is the one in use, or the default.
	Value any `json:"value"`
	// References lists what Value is resolved from for each run. A command's text is left out, since it may hold a token.
	References []string `json:"references,omitempty" doc:"Such as \"!env REGION\" or \"!command\". To send the input replaces them."`
	// Fields names those that a secret Value has and its type declares, so that one can be changed alone.
	Fields []string `json:"fields,omitempty"`
	// Default is what a preview's Given input would be without that.
	Default any `json:"default,omitempty"`
}

// A Node is one instance.
type Node struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Template string `json:"template"`
	Type     string `json:"type"`
	// State is empty in a template.
	State string `json:"state,omitempty"`
	// Trouble names the operation that failed or was interrupted.
	Trouble string `json:"trouble,omitempty"`
	// Kept lists the accepted differences from what is wanted.
	Kept []string `json:"kept,omitempty"`
	// Protected says that a policy forbids deleting it.
	Protected bool `json:"protected,omitempty"`
	// Host is the machine that it is on or, for a Compute, that it is.
	Host string `json:"host"`
	// Metadata is the template's own, such as Winery's x, y and displayName.
	Metadata     map[string]string `json:"metadata,omitempty"`
	Requirements []Requirement     `json:"requirements,omitempty"`

	// The rest is filled in only for a node that was asked for by name.

	Values   []Value                   `json:"values,omitempty"`
	Deploy   []report.PlannedOperation `json:"deploy,omitempty"`
	Undeploy []report.PlannedOperation `json:"undeploy,omitempty"`
}

// A Requirement is a node's need, and the node that meets it.
type Requirement struct {
	Name string `json:"name"`
	// Target is an instance's ID, and TargetName what to call it.
	Target       string `json:"target"`
	TargetName   string `json:"target_name"`
	Capability   string `json:"capability,omitempty"`
	Relationship string `json:"relationship"`
	Hosts        bool   `json:"hosts,omitempty"`
	Automatic    bool   `json:"automatic,omitempty"`
}

// A Value is what the template wanted beside what the operations returned.
type Value struct {
	Name   string `json:"name"`
	Wanted any    `json:"wanted"`
	Got    any    `json:"got"`
}
