package diag

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// A Remedy is one thing that a user can do about an error.
type Remedy struct {
	Kind RemedyKind `json:"kind"`
	// Text is a sentence of Advice, or the name that another kind is about.
	Text     string   `json:"text,omitempty"`
	Nodes    []string `json:"nodes,omitempty"`
	Revision int      `json:"revision,omitempty"`
	// Request is the JSON of a whole request, less its source, inputs and
	// notification, which may be secret. Resend says that it needs those again.
	Request json.RawMessage `json:"request,omitempty"`
	Resend  bool            `json:"resend,omitempty"`
}

// A RemedyKind says what a Remedy proposes, and which of its fields are set.
type RemedyKind string

// The kinds of Remedy.
const (
	// Advice has Text that holds for every kind of user, so it names no command or flag.
	Advice RemedyKind = "advice"

	// Retry has the Request that finishes what was begun.
	Retry RemedyKind = "retry"
	// Update has a Request that applies the changes.
	Update RemedyKind = "update"
	// Rollback may have a Revision.
	Rollback RemedyKind = "rollback"
	Undeploy RemedyKind = "undeploy"
	// Deploy is for a place where nothing is deployed.
	Deploy RemedyKind = "deploy"
	// Forget has Nodes that may be gone for good.
	Forget RemedyKind = "forget"

	// AllowDelete and the three choices have the Nodes to name in the same request.
	AllowDelete RemedyKind = "allow_delete"
	Rerun       RemedyKind = "rerun"
	Keep        RemedyKind = "keep"
	Replace     RemedyKind = "replace"
	// Force and Wait are options of the same request.
	Force RemedyKind = "force"
	Wait  RemedyKind = "wait"

	// Replan is to make a new plan, and SeeStatus and SeeHistory to look at those.
	Replan     RemedyKind = "replan"
	SeeStatus  RemedyKind = "see_status"
	SeeHistory RemedyKind = "see_history"

	// Approve has as Text the ID under which a change waits for another token.
	Approve RemedyKind = "approve"

	// NameSource is to say where the service is now.
	NameSource RemedyKind = "name_source"
	// GiveInput has the input's name as Text.
	GiveInput RemedyKind = "give_input"
	// GiveProfile is to make a profile findable.
	GiveProfile RemedyKind = "give_profile"
	// Convert has the name of a service in XML as Text.
	Convert RemedyKind = "convert"
	// ReachWorkers has as Text the Temporal server through which an operation went.
	ReachWorkers RemedyKind = "reach_workers"
	// Relocate is to move a deployment off its workers.
	Relocate RemedyKind = "relocate"
	// CleanState is to set a damaged state aside, and OtherState to use another.
	CleanState RemedyKind = "clean_state"
	OtherState RemedyKind = "other_state"
)

// RemedyKinds lists every kind, so that each wording can be tested for all.
var RemedyKinds = []RemedyKind{
	Advice, Retry, Update, Rollback, Undeploy, Deploy, Forget, AllowDelete, Rerun, Keep, Replace, Force, Wait,
	Replan, SeeStatus, SeeHistory, Approve, NameSource, GiveInput, GiveProfile, Convert, ReachWorkers, Relocate, CleanState, OtherState,
}

// An Offer is a Remedy, or a RemedyKind that needs no data.
type Offer interface{ remedy() Remedy }

func (r Remedy) remedy() Remedy     { return r }
func (k RemedyKind) remedy() Remedy { return Remedy{Kind: k} }

// Of returns a remedy for some nodes.
func (k RemedyKind) Of(nodes ...string) Remedy { return Remedy{Kind: k, Nodes: nodes} }

// Named returns a remedy that is about a name.
func (k RemedyKind) Named(name string) Remedy { return Remedy{Kind: k, Text: name} }

// Advise returns Advice.
func Advise(format string, args ...any) Remedy {
	return Remedy{Kind: Advice, Text: fmt.Sprintf(format, args...)}
}

func appendOffers(remedies []Remedy, offers []Offer) []Remedy {
	remedies = slices.Clip(remedies)
	for _, offer := range offers {
		remedies = append(remedies, offer.remedy())
	}
	return remedies
}

// Sentences puts remedies into words, as alternatives. clause words one that is
// not Advice, in lower case and without a full stop, or returns "" to leave it out.
func Sentences(remedies []Remedy, clause func(Remedy) string) string {
	var sentences, clauses []string
	flush := func() {
		if text := strings.Join(clauses, ", or "); text != "" {
			sentences, clauses = append(sentences, capitalised(text)+"."), nil
		}
	}
	for _, remedy := range remedies {
		if remedy.Kind == Advice {
			flush()
			sentences = append(sentences, capitalised(remedy.Text))
			continue
		}
		if remedy.Kind == Forget {
			flush() // It holds under a condition, so it is no plain alternative.
		}
		if text := clause(remedy); text != "" {
			clauses = append(clauses, text)
		}
	}
	flush()
	return strings.Join(sentences, " ")
}

func capitalised(text string) string {
	if text == "" || text[0] < 'a' || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
