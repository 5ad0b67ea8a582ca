package workflow

import (
	"encoding/json"
	"reflect"
)

// Desired is a service with its inputs.
type Desired struct {
	// Source is empty to read the recorded one again.
	Source Source `json:"-"`
	Inputs Inputs `json:"inputs,omitzero"`
}

// Choices steer what a change does to single nodes.
type Choices struct {
	Target  []string `json:"target,omitempty"`
	Replace []string `json:"replace,omitempty"`
	// Rerun may also hold "all".
	Rerun []string `json:"rerun,omitempty"`
	Keep  []string `json:"keep,omitempty"`
}

// Consent says what this one run may delete.
type Consent struct {
	AllowDelete AllowDelete `json:"allow_delete,omitzero"`
	// Approved is the ID of a Plan for this same request. It consents to that
	// plan, and the run is refused as Stale if the plan is now another.
	Approved string `json:"approved,omitempty"`
}

// OnFailure says what a change does after an operation has failed.
type OnFailure struct {
	Rollback bool `json:"rollback,omitempty"`
}

// Execution says how operations are run.
type Execution struct {
	// Workers of zero means the default: 10, and one at a time on each host.
	Workers   int  `json:"workers,omitempty" minimum:"0"`
	Retries   int  `json:"retries,omitempty" minimum:"0"`
	KeepGoing bool `json:"keep_going,omitempty"`
	// Relocate lets operations run elsewhere than on the workers, or their machine, that ran the earlier ones.
	Relocate bool `json:"relocate,omitempty"`
}

// Caller is a part of every request.
type Caller struct {
	// By says who asked, for the history and the lock.
	By string `json:"-"`
	// Wait queues behind a run that holds the lock.
	Wait bool `json:"wait,omitempty"`
	// Booking is set by a daemon.
	Booking Booking `json:"-"`
}

// A RequestPart is what Part can find in a request.
type RequestPart interface {
	Desired | Source | Inputs | Choices | Consent | AllowDelete | OnFailure | Execution | Caller
}

// Part returns a part of a request, or nil if its command takes no such thing.
func Part[T RequestPart](request Request) *T {
	field := reflect.ValueOf(request).Elem().FieldByName(reflect.TypeFor[T]().Name())
	if !field.IsValid() {
		return nil
	}
	return field.Addr().Interface().(*T)
}

// PartOrZero returns a copy of a part, which is empty if the command has none.
func PartOrZero[T RequestPart](request Request) (part T) {
	if found := Part[T](request); found != nil {
		part = *found
	}
	return part
}

// AllowDelete consents to deleting or replacing all nodes, or the named ones.
// In JSON it is true, or a list of names.
type AllowDelete struct {
	All   bool
	Nodes []string
}

// IsZero reports whether it allows nothing.
func (a AllowDelete) IsZero() bool { return !a.All && len(a.Nodes) == 0 }

// MarshalJSON implements json.Marshaler.
func (a AllowDelete) MarshalJSON() ([]byte, error) {
	if a.All || a.IsZero() {
		return json.Marshal(a.All)
	}
	return json.Marshal(a.Nodes)
}

// UnmarshalJSON implements json.Unmarshaler.
func (a *AllowDelete) UnmarshalJSON(data []byte) error {
	if *a = (AllowDelete{}); json.Unmarshal(data, &a.All) != nil && json.Unmarshal(data, &a.Nodes) != nil {
		return invalidRequest(`"allow_delete" must be true, false or a list of names`)
	}
	return nil
}
