package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

var (
	jsonAgain         = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	pythonQuotes      = strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	shellDoubleQuotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")
)

// spellings lists the ways in which programs commonly print a string.
func spellings(secret string) []string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(secret) // a string always encodes
	escaped := quoted.String()[1 : quoted.Len()-2]
	forms := []string{
		secret, escaped, asciiOnly(escaped),
		jsonAgain.Replace(escaped),
		pythonQuotes.Replace(secret),
		strings.ReplaceAll(secret, `'`, `'"'"'`),
		strings.ReplaceAll(secret, `'`, `'\''`),
		strings.ReplaceAll(secret, `'`, `''`),
		shellDoubleQuotes.Replace(secret),
	}
	forms = slices.Concat(forms, inURLs(secret), inBase64(secret))
	// Logs are masked a line at a time.
	for line := range strings.Lines(secret) {
		forms = append(forms, strings.TrimSpace(line))
	}
	return forms
}

// inURLs allows for encoders that differ on spaces and slashes.
func inURLs(secret string) []string {
	query := url.QueryEscape(secret)
	strict := strings.ReplaceAll(query, "+", "%20")
	return []string{query, strict, strings.ReplaceAll(strict, "%2F", "/"), url.PathEscape(secret)}
}

// inBase64 also finds a secret within a longer text that was encoded, such as a
// login. For each of its three alignments, that is the characters which depend on
// no byte around it.
func inBase64(secret string) []string {
	forms := []string{base64.StdEncoding.EncodeToString([]byte(secret))}
	for before := range 3 {
		encoded := base64.StdEncoding.EncodeToString(append(make([]byte, before), secret...))
		const bits, bitsPerCharacter = 8, 6
		first, end := (before*bits+bitsPerCharacter-1)/bitsPerCharacter, (before+len(secret))*bits/bitsPerCharacter
		forms = append(forms, encoded[first:end])
	}
	return forms
}

// asciiOnly escapes other characters as Python's JSON does.
func asciiOnly(text string) string {
	var escaped []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < utf8.RuneSelf {
			escaped = append(escaped, byte(unit))
		} else {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return string(escaped)
}
