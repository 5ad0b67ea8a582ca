package yamldoc

import (
	"encoding/hex"
	"regexp"
	"strings"
	"sync"
)

// The library scans YAML 1.1, and refuses or misreads a few characters that 1.2
// allows. Each is replaced by a stand-in that the library takes for a letter, and
// put back in the scalars. That needs no knowledge of the quotes and blocks around it.

// The stand-ins are noncharacters, which Unicode keeps for such uses.
const (
	standInQuestion  = "\ufdd0"
	standInColon     = "\ufdd1"
	standInBackslash = "\ufdd2" // before a slash
	// The line breaks of YAML 1.1 that are ordinary characters in 1.2.
	standInNextLine, standInLine, standInParagraph = "\ufdd3", "\ufdd4", "\ufdd5"

	standIns = "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4\ufdd5"
	// anchorMark stands around the hexadecimal bytes of an anchor's name, which
	// the library wants in ASCII letters and digits.
	anchorMark = "--anchor--"
	blanks     = " \t\r\n"
)

var (
	hideBreaks = strings.NewReplacer("\u0085", standInNextLine, "\u2028", standInLine, "\u2029", standInParagraph)
	unhide     = strings.NewReplacer(standInQuestion, "?", standInColon, ":", standInBackslash, `\`,
		standInNextLine, "\u0085", standInLine, "\u2028", standInParagraph, "\u2029")
	oddAnchor = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[&*][\w-]*[^\w\s,\[\]{}"'\\:-][^\s,\[\]{}"'\\:]*`)
	})
	markedAnchor = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(anchorMark + `[0-9a-f]+` + anchorMark) })
)

// disguised returns text with stand-ins, each in the column of its character.
func disguised(text string) string {
	var out strings.Builder
	copied := 0
	for at := range len(text) {
		if c := text[at]; c != '?' && c != ':' && c != '/' {
			continue
		}
		if index, standIn := standInAt(text, at); standIn != "" {
			out.WriteString(text[copied:index])
			out.WriteString(standIn)
			copied = index + 1
		}
	}
	hidden := text
	if copied > 0 {
		hidden = out.String() + text[copied:]
	}
	if strings.Contains(text, "\u0085") || strings.Contains(text, "\u2028") || strings.Contains(text, "\u2029") {
		hidden = hideBreaks.Replace(hidden)
	}
	if hidden == text || strings.ContainsAny(text, standIns) || strings.Contains(strings.ToLower(text), "fdd") && escapedStandIn().MatchString(text) {
		return text
	}
	return hidden
}

var escapedStandIn = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\\u(0000)?fdd[0-5]`) })

// standInAt returns the byte to replace for the ?, : or / at an index, and its stand-in if it needs one.
func standInAt(text string, at int) (index int, standIn string) {
	before := text[:at]
	separated := at+1 == len(text) || strings.IndexByte(blanks+",[]{}", text[at+1]) >= 0
	switch text[at] {
	case '/':
		if backslashes := at - len(strings.TrimRight(before, `\`)); backslashes%2 == 1 {
			return at - 1, standInBackslash
		}
	case '?':
		// An explicit key starts an entry, and a blank follows it.
		if !separated || !endsInOneOf(strings.TrimRight(before, " \t"), "\r\n-?:[{,") {
			return at, standInQuestion
		}
	case ':':
		// After a quoted or bracketed key, the colon needs no blank.
		if !separated && endsInOneOf(before, blanks+"[{,") && !endsInOneOf(strings.TrimRight(before, blanks), `"']}`) {
			return at, standInColon
		}
	}
	return at, ""
}

// endsInOneOf also holds for an empty text.
func endsInOneOf(text, characters string) bool {
	return text == "" || strings.IndexByte(characters, text[len(text)-1]) >= 0
}

// withPlainAnchors spells the names of anchors and aliases in letters and digits.
func withPlainAnchors(text string) string {
	if strings.Contains(text, anchorMark) {
		return text
	}
	return oddAnchor().ReplaceAllStringFunc(text, func(name string) string {
		return name[:1] + anchorMark + hex.EncodeToString([]byte(name[1:])) + anchorMark
	})
}

// revealed returns a part of the text as it was written.
func (b *builder) revealed(text string, doubleQuoted bool) string {
	if b.markedAnchors {
		text = markedAnchor().ReplaceAllStringFunc(text, func(marked string) string {
			name, _ := hex.DecodeString(strings.ReplaceAll(marked, anchorMark, "")) // withPlainAnchors wrote it.
			return string(name)
		})
	}
	if !b.disguised || strings.IndexByte(text, standIns[0]) < 0 {
		return text
	}
	if doubleQuoted {
		text = strings.ReplaceAll(text, standInBackslash, "")
	}
	return unhide.Replace(text)
}
