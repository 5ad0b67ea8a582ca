// Package diag describes problems in a user's files: what is wrong, where, and
// what to do about it. An Error is a whole refusal or failure, whose remedies are
// data.
//
// Functions collect diagnostics in a List instead of
// stopping at the first. A Report is the form that is printed or sent as JSON;
// its source lines never show a secret.
package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// MaxShown is how many diagnostics of each severity Tidy keeps.
const MaxShown = 200

// maxSummary cuts short, in bytes, a summary that quotes an absurdly long name.
const maxSummary = 1000

// Severity says whether a problem stops the work.
type Severity string

// The severities.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
)

// A Diagnostic is one problem.
type Diagnostic struct {
	Severity Severity
	Summary  string // what is wrong, in one line
	Remedy   string // what to do about it; may be empty
	// Remedies say the same as data, for a front end that has better words.
	Remedies []Remedy
	Position Position
	Related  []Related
	// Sensitive hides the value on the source line, whatever its key is called.
	Sensitive bool

	alike int  // see CountAlike
	late  bool // found after so many others that a suggestion is not worth its cost
}

// Related points to another place that helps to understand a problem.
type Related struct {
	Note     string
	Position Position
}

// Hint sets the remedy.
func (d *Diagnostic) Hint(format string, args ...any) *Diagnostic {
	d.Remedy, d.Remedies = fmt.Sprintf(format, args...), nil
	return d
}

// With says as data what the last Hint said.
func (d *Diagnostic) With(offers ...Offer) *Diagnostic {
	d.Remedies = appendOffers(d.Remedies, offers)
	return d
}

const moreAlike = " (and %d more like it)"

// CountAlike says how many more problems of its kind the diagnostic stands for.
func (d *Diagnostic) CountAlike(more int) {
	if d.alike > 0 {
		d.Summary = strings.TrimSuffix(d.Summary, fmt.Sprintf(moreAlike, d.alike))
	}
	if d.alike = more; more > 0 {
		d.Summary += fmt.Sprintf(moreAlike, more)
	}
}

// See adds a related place, unless it is unknown.
func (d *Diagnostic) See(at Position, note string) *Diagnostic {
	if at.File != nil {
		d.Related = append(d.Related, Related{Note: note, Position: at})
	}
	return d
}

// A List holds diagnostics. Its zero value is ready to use.
type List []*Diagnostic

// Errorf adds an error and returns it, so that a remedy can be attached.
func (l *List) Errorf(at Position, format string, args ...any) *Diagnostic {
	return l.add(SeverityError, at, fmt.Sprintf(format, args...))
}

// Warnf adds a warning and returns it, so that a remedy can be attached.
func (l *List) Warnf(at Position, format string, args ...any) *Diagnostic {
	return l.add(SeverityWarning, at, fmt.Sprintf(format, args...))
}

func (l *List) add(severity Severity, at Position, summary string) *Diagnostic {
	if len(summary) > maxSummary {
		summary = strings.ToValidUTF8(summary[:maxSummary], "") + "…"
	}
	d := &Diagnostic{Severity: severity, Summary: summary, Position: at, late: len(*l) > 2*MaxShown}
	*l = append(*l, d)
	return d
}

// HasErrors reports whether the list holds more than warnings.
func (l List) HasErrors() bool {
	return slices.ContainsFunc(l, func(d *Diagnostic) bool { return d.Severity == SeverityError })
}

// Err returns the list as an error, or nil if it holds only warnings.
func (l List) Err() error {
	if !l.HasErrors() {
		return nil
	}
	return l
}

// Error gives each error on one line, without its source.
func (l List) Error() string {
	var lines []string
	for _, d := range l {
		if d.Severity != SeverityError {
			continue
		}
		line := d.Summary
		if d.Position.File != nil {
			line = d.Position.String() + ": " + line
		}
		if d.Remedy != "" {
			line += " (" + d.Remedy + ")"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// Tidy returns the list without repeats, warnings before errors, each in order
// of position. Past MaxShown of a severity, one last entry says so.
func (l List) Tidy() List {
	return append(l.tidy(SeverityWarning), l.tidy(SeverityError)...)
}

func (l List) tidy(severity Severity) List {
	type identity struct {
		summary string
		at      Position
	}
	var kept List
	seen := map[identity]bool{}
	for _, d := range l {
		if id := (identity{d.Summary, d.Position}); d.Severity == severity && !seen[id] {
			seen[id] = true
			kept = append(kept, d)
		}
	}
	slices.SortStableFunc(kept, func(a, b *Diagnostic) int { return comparePositions(a.Position, b.Position) })
	if len(kept) > MaxShown {
		kept = kept[:MaxShown]
		kept.add(severity, Position{}, fmt.Sprintf("there are more %ss, past the limit of %d that are shown", severity, MaxShown))
	}
	return kept
}

// comparePositions orders by file and place, with unknown positions last.
func comparePositions(a, b Position) int {
	switch {
	case a.File == b.File:
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	case a.File == nil:
		return 1
	case b.File == nil:
		return -1
	}
	return cmp.Compare(a.File.Location, b.File.Location)
}
