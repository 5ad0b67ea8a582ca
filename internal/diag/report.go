package diag

// A Report is a diagnostic that stands alone: it carries its source lines, with
// secrets blanked, and can be sent as JSON.
type Report struct {
	Severity Severity `json:"severity"`
	Summary  string   `json:"summary"`
	Remedy   string   `json:"remedy,omitempty"`
	Remedies []Remedy `json:"remedies,omitempty"`
	Excerpt
	Related []Excerpt `json:"related,omitempty"`
}

// An Excerpt is a position with the text of its line.
type Excerpt struct {
	Note   string `json:"note,omitempty"`
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
	Length int    `json:"length,omitempty"`
	Source string `json:"source,omitempty"`
	// Skipped counts the characters cut from the start of a very long line.
	Skipped int `json:"skipped,omitempty"`
}

// maxSourceWidth is how many characters of a line an excerpt keeps.
const maxSourceWidth = 160

// Reports returns the tidied list in its stand-alone form.
func (l List) Reports() []Report {
	reports := []Report{}
	for _, d := range l.Tidy() {
		report := Report{Severity: d.Severity, Summary: d.Summary, Remedy: d.Remedy, Remedies: d.Remedies, Excerpt: excerpt(d.Position, d.Sensitive)}
		for _, related := range d.Related {
			e := excerpt(related.Position, d.Sensitive)
			e.Note = related.Note
			report.Related = append(report.Related, e)
		}
		reports = append(reports, report)
	}
	return reports
}

func excerpt(at Position, sensitive bool) Excerpt {
	if at.File == nil {
		return Excerpt{}
	}
	e := Excerpt{File: at.File.Location, Line: int(at.Line), Column: int(at.Column), Length: int(at.Length)}
	if len(at.File.Line(e.Line)) == maxLine {
		return e // What is cut off might tell that the rest is a secret.
	}
	source := []rune(maskedLine(at, sensitive))
	if len(source) > maxSourceWidth {
		e.Skipped = min(max(0, e.Column-maxSourceWidth/2), len(source)-maxSourceWidth)
		source = source[e.Skipped : e.Skipped+maxSourceWidth]
	}
	e.Source = string(source)
	return e
}
