package value

import (
	"slices"
	"strings"
	"unicode"
)

// secretWords may end a longer word, as in PGPASSWORD.
var secretWords = [...]string{
	"password", "passwd", "pwd", "passphrase", "secret", "credential", "token",
	"privatekey", "apikey", "accesskey", "secretkey",
}

// aboutWords end a name that describes a secret without holding it.
var aboutWords = [...]string{
	"type", "name", "length", "count", "enabled", "required", "ttl", "expiry", "lifetime", "timeout", "policy",
}

// SensitiveName tells whether a name, in snake, kebab or camel case, is that of
// a password, passphrase, secret, credential, token, or private, API or access
// key. The name of something about one, such as token_type, is not, and pass or
// pw counts only as the last word.
func SensitiveName(name string) bool {
	lower := strings.ToLower(name)
	if !slices.ContainsFunc([]string{"pass", "pw", "secret", "credential", "token", "key"},
		func(stem string) bool { return strings.Contains(lower, stem) }) {
		return false
	}
	words := splitWords(name)
	if len(words) == 0 || slices.Contains(aboutWords[:], words[len(words)-1]) {
		return false
	}
	if last := words[len(words)-1]; last == "pass" || last == "dbpass" || last == "pw" {
		return true
	}
	for i, word := range words {
		if i > 0 {
			word = words[i-1] + word
		}
		word = strings.TrimSuffix(word, "s")
		if slices.ContainsFunc(secretWords[:], func(secret string) bool { return strings.HasSuffix(word, secret) }) {
			return true
		}
	}
	return false
}

// splitWords breaks a name into its words of letters, in lower case.
func splitWords(name string) []string {
	var spaced strings.Builder
	runes := []rune(name)
	for i, r := range runes {
		startsWord := i > 0 && unicode.IsUpper(r) &&
			(unicode.IsLower(runes[i-1]) || i+1 < len(runes) && unicode.IsLower(runes[i+1]))
		if startsWord {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}
