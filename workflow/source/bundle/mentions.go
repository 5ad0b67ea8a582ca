package bundle

import (
	"io"
	"maps"
	"path"
	"slices"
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
	// parts holds the words within the names, once hasWord has needed them.
	parts      map[string]bool
	references []reference
	// anyName says that any of the names may be a variable, as in a template with delimiters of its own.
	anyName bool
	// anyVariable says that a variable is looked up by a computed name. anyFile says
	// that a file is looked for by one, and anyFolder that files are by a pattern.
	anyVariable, anyFile, anyFolder bool
	// groups holds those of the inventory whose hosts are asked for, and anyGroup says that any may be.
	groups   map[string]bool
	anyGroup bool
	// otherHosts says that the variables of another host may be read, and anyHost that those of all are.
	otherHosts, anyHost bool
}

func newMentions() *mentions {
	return &mentions{words: map[string]bool{}, names: map[string]bool{}, groups: map[string]bool{}}
}

func (m *mentions) add(other *mentions) {
	maps.Copy(m.words, other.words)
	maps.Copy(m.names, other.names)
	m.references = append(m.references, other.references...)
	m.anyVariable = m.anyVariable || other.anyVariable
	m.anyName = m.anyName || other.anyName
	m.anyFile = m.anyFile || other.anyFile
	m.anyFolder = m.anyFolder || other.anyFolder
	maps.Copy(m.groups, other.groups)
	m.anyGroup, m.otherHosts, m.anyHost = m.anyGroup || other.anyGroup, m.otherHosts || other.otherHosts, m.anyHost || other.anyHost
}

// A scan is one way of reading one content.
type scan struct {
	digest string
	as     language
}

type language int

const (
	asScript language = iota
	asYAML
	// asTemplate is any other file of a playbook. Without Jinja it is mere data.
	asTemplate
)

func (s *Stage) languageOf(file *placed) language {
	switch folder := path.Base(path.Dir(file.Path)); {
	case s.kind != playbook:
		return asScript
	case file.Path == s.Primary, isYAML(file.Path), folder == "tasks", folder == "handlers":
		return asYAML
	}
	return asTemplate
}

func (s *Stage) mentionsOf(file *placed) *mentions {
	key := scan{file.Digest, s.languageOf(file)}
	if m := s.bundle.scanned[key]; m != nil {
		return m
	}
	m := newMentions()
	if text, err := s.bundle.text(file); err != nil {
		m.anyVariable, m.anyFile = true, true
	} else {
		m.scan(text, key.as)
	}
	s.bundle.scanned[key] = m
	return m
}

// text returns a file's content, or nothing if that is data.
func (b *Bundle) text(file *placed) (string, error) {
	if file.Size > maxScanned && path.Ext(file.Path) != ".j2" {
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

func (m *mentions) scan(text string, as language) {
	has := func(word string) bool { return strings.Contains(text, word) }
	eachToken(text, ".-+", func(name string) { note(m.names, strings.TrimRight(name, ".")) })
	isPlugin := has("ansible.plugins") || has("pass_context")
	m.anyVariable = strings.HasPrefix(text, "$ANSIBLE_VAULT;") || isPlugin && pluginScope().MatchString(text)
	m.anyName = has("_start_string") || has("#jinja2:")
	if as == asTemplate && !isPlugin && !has("{{") && !has("{%") {
		return
	}
	values := text
	if as == asYAML {
		m.references = referencesIn(text)
		m.anyName = m.anyName || slices.ContainsFunc(m.references, reference.hasOddName)
		values = jinjaOrProse().ReplaceAllStringFunc(text, func(match string) string {
			if strings.HasSuffix(match, "}") {
				return match
			}
			return " "
		})
	}
	eachToken(values, "", func(word string) { note(m.words, word) })
	m.scanInventory(values)
	m.anyVariable = m.anyVariable || as != asScript && namesAnyVariable(text)
	m.anyFile = has("{{") && slices.ContainsFunc([]string{"first_found", "ignore missing", "is exists", "is file", "errors="}, has)
	m.anyFolder = has("fileglob") || has("filetree")
}

// note copies a token, which would keep its whole text in memory.
func note(set map[string]bool, token string) {
	if !set[token] {
		set[strings.Clone(token)] = true
	}
}

// hasOddName reports a file of tasks that is not known for YAML by its name.
func (r reference) hasOddName() bool {
	return (r.kind == toYAML || r.kind == toPlaybook) && !isYAML(r.rest) && path.Ext(r.rest) != ""
}

func namesAnyVariable(text string) bool {
	has := func(word string) bool { return strings.Contains(text, word) }
	return has("varnames") || has("merge_variables") || has("with_vars") ||
		(has(".j2") || has("template'") || has(`template"`)) && outsideTemplate().MatchString(text) ||
		(has("vars") || has("var:") || has("var=")) && (computedVariable().MatchString(text) || wholeScope().MatchString(text))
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

// hasWord reports whether a word is part of any name.
func (m *mentions) hasWord(word string) bool {
	if m.parts == nil {
		m.parts = map[string]bool{}
		for name := range m.names {
			eachToken(name, "", func(part string) { m.parts[part] = true })
		}
	}
	return m.parts[word]
}

// hasName reports whether a file's name occurs. Of one with spaces or the like,
// each part must.
func (m *mentions) hasName(name string) bool {
	found := true
	eachToken(name, ".-+", func(part string) { found = found && m.names[strings.TrimRight(part, ".")] })
	return found
}
