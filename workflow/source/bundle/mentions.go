package bundle

import (
	"io"
	"maps"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxScanned is the size above which a file is taken for data, which names nothing.
const maxScanned = 16 << 20

// mentions holds what occurs in the texts that an operation read. It errs towards
// too much: that runs an operation needlessly, while too little would miss a change.
type mentions struct {
	// words are the possible variables, and names the possible file names.
	words, names map[string]bool
	references   []reference
	// oddJinja says that a template has delimiters of its own, so that any name may be a variable.
	oddJinja bool
	// anyVariable says that a variable is looked up by a computed name. anyFile says
	// that a file is looked for by one, and anyFolder that files are by a pattern.
	anyVariable, anyFile, anyFolder bool
}

func newMentions() *mentions { return &mentions{words: map[string]bool{}, names: map[string]bool{}} }

func (m *mentions) add(other *mentions) {
	maps.Copy(m.words, other.words)
	maps.Copy(m.names, other.names)
	m.references = append(m.references, other.references...)
	m.anyVariable = m.anyVariable || other.anyVariable
	m.oddJinja = m.oddJinja || other.oddJinja
	m.anyFile = m.anyFile || other.anyFile
	m.anyFolder = m.anyFolder || other.anyFolder
}

// A scan is one way of reading one content.
type scan struct {
	digest string
	asYAML bool
}

func (s *Stage) mentionsOf(file *placed) *mentions {
	key := scan{file.Digest, s.kind == playbook && (file.Path == s.Primary || isYAML(file.Path))}
	if m := s.bundle.scanned[key]; m != nil {
		return m
	}
	m := newMentions()
	if text, err := s.bundle.text(file); err != nil {
		m.anyVariable, m.anyFile = true, true
	} else {
		m.scan(text, key.asYAML)
	}
	s.bundle.scanned[key] = m
	return m
}

// text returns a file's content, or nothing if that is data.
func (b *Bundle) text(file *placed) (string, error) {
	if file.Size > maxScanned {
		return "", nil
	}
	content, err := b.Contents().Open(file.Digest)
	if err != nil {
		return "", err
	}
	defer content.Close()
	var text strings.Builder
	_, err = io.Copy(&text, transform.NewReader(content, unicode.BOMOverride(transform.Nop)))
	if start := text.String()[:min(text.Len(), 512)]; strings.Contains(start, "\x00") && !strings.HasPrefix(start, "#!") {
		return "", err
	}
	return text.String(), err
}

var (
	// jinjaOrProse matches Jinja, or else YAML that names no variable: a title, a
	// comment or a key.
	jinjaOrProse = pattern(`(?ms)\{\{.*?\}\}|\{%.*?%\}|^ *(?:- name: |#)[^{}\n]*|(?:^[ -]*|\{ ?|, )\w+:(?: |\r?$)`)
	// wholeScope matches the uses of vars and hostvars that go on to name no variable.
	wholeScope = pattern(`\b(?:vars|hostvars(?:\[(?:[^\[\]]|\[[^\[\]]*\])*\]|\.\w+)?)` +
		`(?:\s*(?:[|),]|-?[}%]\}|\.\w+\()|\s+(?:if|else|and|or)\b|\['[^']*'[^\]]|\["[^"]*"[^\]])` +
		`|\b(?:vars|hostvars(?:\[(?:[^\[\]]|\[[^\[\]]*\])*\]|\.\w+))\[[^'"]` +
		`|(?m:(?:\bin|\bvar[:=])\s*['"]?(?:vars|hostvars\S*)['" }]*\r?$)`)
	// pluginScope matches how a plugin gets at all variables.
	pluginScope = pattern(`task_vars|variables[\[.]|available_variables|pass_context|get_vars`)
	// outsideTemplate matches one from outside the stage, which may name any variable.
	outsideTemplate  = pattern(`(?:^|[\s'"\[=])~?/[^\s'"]*\.j2\b|template['"]\s*,\s*['"][~/]`)
	computedVariable = pattern(`['"](?:ansible\.builtin\.)?vars['"]\s*,|\bvar[:=]\s*['"]?\S*\{\{`)
)

func (m *mentions) scan(text string, asYAML bool) {
	eachToken(text, ".-+", func(name string) { m.names[name], m.names[strings.TrimRight(name, ".")] = true, true })
	values := text
	if asYAML {
		m.references = referencesIn(text)
		values = jinjaOrProse().ReplaceAllStringFunc(text, func(match string) string {
			if strings.HasSuffix(match, "}") {
				return match
			}
			return " "
		})
	}
	eachToken(values, "", func(word string) { m.words[word] = true })
	has := func(word string) bool { return strings.Contains(text, word) }
	isPlugin := has("ansible.plugins") || has("pass_context")
	m.anyVariable = namesAnyVariable(text) || strings.HasPrefix(text, "$ANSIBLE_VAULT;") || isPlugin && pluginScope().MatchString(text)
	m.oddJinja = has("_start_string")
	m.anyFile = has("{{") && (has("first_found") || has("ignore missing") || has("is exists") || has("is file") || has("errors="))
	m.anyFolder = has("fileglob") || has("filetree")
}

func namesAnyVariable(text string) bool {
	has := func(word string) bool { return strings.Contains(text, word) }
	return has("varnames") || has("merge_variables") || has("with_vars") ||
		(has(".j2") || has("lookup")) && outsideTemplate().MatchString(text) ||
		has("var") && (computedVariable().MatchString(text) || wholeScope().MatchString(text))
}

// eachToken yields the runs of letters, digits, underscores and the bytes in also.
func eachToken(text, also string, yield func(string)) {
	for token := range strings.FieldsFuncSeq(text, func(r rune) bool { return !isWordPart(r) && !strings.ContainsRune(also, r) }) {
		yield(token)
	}
}

func isWordPart(r rune) bool {
	return r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// hasName reports whether a file's name occurs. Of one with spaces or the like,
// each part must.
func (m *mentions) hasName(name string) bool {
	found := true
	eachToken(name, ".-+", func(part string) { found = found && m.names[part] })
	return found
}
