// Package secret hides sensitive values in whatever is shown or logged.
//
// A value is hidden by what it is called and by what it holds. The second way
// also finds a secret inside a longer text, such as a URL or a failed command.
package secret

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"opera/internal/value"
)

// Hidden stands in for a secret.
const Hidden = value.Hidden

// A secret shorter than minSearched is hidden only where it is a whole word, and
// one shorter than minWord only as a whole value: to blank every "1" in a log
// would give it away and ruin the log.
const (
	minSearched = 4
	minWord     = 2
)

// A Masker knows the secrets of one deployment. Its zero value is ready, and it
// is safe for concurrent use.
type Masker struct {
	mu    sync.Mutex
	known map[string]bool
	// fresh holds those that are not yet among forms or words.
	fresh []string
	forms forms
	// short finds the words, which are the secrets that are looked for only as such. It is nil without any.
	words []string
	short *regexp.Regexp
}

// Learn takes note of the secrets in v: all of it if it is marked or has a
// sensitive name, and otherwise the parts under sensitive keys. It reports
// whether any of them is new.
func (m *Masker) Learn(name string, marked bool, v any) (learnt bool) {
	marked = marked || value.SensitiveName(name)
	switch v := v.(type) {
	case nil, bool, value.Withheld:
	case []any:
		for _, item := range v {
			learnt = m.Learn("", marked, item) || learnt
		}
	case map[string]any:
		for key, item := range v {
			// These keys of a Credential hold words such as "password" and "ssh".
			if key != "token_type" && key != "protocol" {
				learnt = m.Learn(key, marked, item) || learnt
			}
		}
	default:
		return marked && m.add(fmt.Sprint(v))
	}
	return learnt
}

func (m *Masker) add(secret string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if secret == "" || m.known[secret] {
		return false
	}
	if m.known == nil {
		m.known = map[string]bool{}
	}
	m.known[secret], m.fresh = true, append(m.fresh, secret)
	return true
}

// Text hides the known secrets in a text.
func (m *Masker) Text(text string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.spellFresh()
	if text = m.forms.hideIn(text); m.short == nil {
		return text
	}
	// A match takes up the character after it, which the next may need before it.
	for range 2 {
		text = m.short.ReplaceAllString(text, "${1}"+Hidden+"${2}")
	}
	return text
}

// spellFresh makes the secrets that have been learnt since the last text ready to be searched for.
func (m *Masker) spellFresh() {
	words := len(m.words)
	for _, secret := range m.fresh {
		if len(secret) >= minSearched {
			for _, form := range spellings(secret) {
				if len(form) >= minSearched {
					m.forms.add(form)
				}
			}
		} else if len(secret) >= minWord && utf8.ValidString(secret) {
			m.words = append(m.words, regexp.QuoteMeta(secret))
		}
	}
	if m.fresh = nil; len(m.words) > words {
		m.short = regexp.MustCompile(`(^|[^\pL\pN])(?:` + strings.Join(m.words, "|") + `)([^\pL\pN]|$)`)
	}
}

// Value returns a copy of v with its secrets hidden.
func (m *Masker) Value(name string, marked bool, v any) any {
	if v != nil && (marked || value.SensitiveName(name)) {
		return Hidden
	}
	switch v := v.(type) {
	case nil, bool:
		return v
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = m.Value("", false, item)
		}
		return items
	case map[string]any:
		entries := make(map[string]any, len(v))
		for key, item := range v {
			entries[m.Text(key)] = m.Value(key, false, item)
		}
		return entries
	case value.Withheld:
		return m.Value("", false, value.Blank(v))
	case string, value.Jinja, value.Spliced:
		if !m.Knows(v) {
			return m.Text(fmt.Sprint(v))
		}
		return Hidden
	default:
		if text := fmt.Sprint(v); m.Text(text) != text {
			return Hidden
		}
		return v
	}
}

// Knows reports whether v is, as a whole, one of the secrets.
func (m *Masker) Knows(v any) bool {
	if withheld, is := v.(value.Withheld); is {
		return withheld.IsSecret()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.known[fmt.Sprint(v)]
}
