package reference

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// ManPages returns a page of section 1 for each command, by file name.
func ManPages(root *cobra.Command, version string) map[string][]byte {
	pages := map[string][]byte{}
	for _, cmd := range commands(root) {
		pages[pageName(cmd)+".1"] = manPage(cmd, version)
	}
	return pages
}

func manPage(cmd *cobra.Command, version string) []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, ".TH %s 1 \"\" \"%s %s\"\n", strings.ToUpper(pageName(cmd)), cmd.Root().Name(), version)
	fmt.Fprintf(&out, ".SH NAME\n%s \\- %s\n", roff(pageName(cmd)), roff(cmd.Short))
	fmt.Fprintf(&out, ".SH SYNOPSIS\n%s\n.SH DESCRIPTION\n", roff(cmd.UseLine()))
	for _, paragraph := range paragraphs(cmd) {
		if isPreformatted(paragraph) {
			fmt.Fprintf(&out, ".PP\n.nf\n%s\n.fi\n", roff(paragraph))
		} else {
			fmt.Fprintf(&out, ".PP\n%s\n", roff(paragraph))
		}
	}
	out.WriteString(".SH OPTIONS\n")
	for _, flag := range flags(cmd) {
		fmt.Fprintf(&out, ".TP\n\\fB%s\\fR\n%s\n", roff(flag.spelling), roff(flag.meaning))
	}
	fmt.Fprintf(&out, ".SH EXAMPLES\n.nf\n%s\n.fi\n", roff(example(cmd)))
	related := commands(cmd)[1:]
	if cmd.HasParent() {
		related = append(related, cmd.Parent())
	}
	out.WriteString(".SH SEE ALSO\n")
	for _, other := range related {
		fmt.Fprintf(&out, ".BR %s (1)\n", roff(pageName(other)))
	}
	return out.Bytes()
}

// roff escapes text, and keeps a line that starts with a dot from being a request.
func roff(text string) string {
	return strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "\n.", "\n\\&.").Replace("\n" + text)[1:]
}
