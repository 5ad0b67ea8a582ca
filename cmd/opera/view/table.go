package view

import "strings"

// A table is rows of cells whose columns line up.
type table [][]span

// maxColumnWidth keeps one very long cell from pushing every row to the right.
const maxColumnWidth = 48

func newTable(headings ...string) table {
	var row []span
	for _, heading := range headings {
		row = append(row, faint(heading))
	}
	return table{row}
}

func (t *table) add(cells ...span) { *t = append(*t, cells) }

func (s *Stream) table(indent string, rows table) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], min(width(cell.text), maxColumnWidth))
		}
	}
	for _, row := range rows {
		line := indent
		for i, cell := range row {
			line += s.paint(cell) + strings.Repeat(" ", max(0, widths[i]-width(cell.text))+2)
		}
		_, _ = s.Write([]byte(strings.TrimRight(line, " ") + "\n"))
	}
}
