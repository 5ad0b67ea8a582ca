package executor

// Terraform applies or destroys the module whose folder is Primary.
const Terraform Kind = "terraform"

// Plans reports whether operations of this kind make a Plan before they act. In
// Check and Diff mode that is all they do.
func (k Kind) Plans() bool { return k == Terraform }

// IdentityInput tells which thing an operation that Plans acts on.
const IdentityInput = "identity"

// A Plan is what an operation says that it would do.
type Plan struct {
	// Summary is one line, and Text all of it.
	Summary string `json:"summary"`
	Text    string `json:"text,omitempty"`
	// Destroys names what it would delete or replace, and Makes what it would add.
	Destroys []string `json:"destroys,omitempty"`
	Makes    []string `json:"makes,omitempty"`
	// Remakes holds those of the operation's Machines that it may make anew, and whether it is sure to.
	Remakes map[string]bool `json:"remakes,omitempty"`
	// HalfMade says that it failed and left something which the next would replace.
	HalfMade bool `json:"half_made,omitempty"`
	// Found says that this is its first, and starts from things that exist.
	Found bool `json:"found,omitempty"`
	// Outputs holds the results that it would return, less the entries that are not known yet.
	Outputs Values `json:"outputs,omitempty"`
}

const (
	// Unconsented is the Cause if the Plan destroys more than MayDestroy names. Nothing was done.
	Unconsented Cause = "unconsented"
	// Missing is the Cause if the program that makes the Plan is not installed.
	Missing Cause = "missing"
)
