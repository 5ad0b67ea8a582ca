package explain

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// A page is an explanation in the making.
type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

// section writes rows in columns under a heading, or nothing if there are none.
func (p *page) section(heading string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	p.line("\n%s", heading)
	columns := tabwriter.NewWriter(p, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(columns, "\t", strings.Join(strings.Fields(cell), " "))
		}
		fmt.Fprintln(columns)
	}
	_ = columns.Flush() // a Builder's writes do not fail
}
