package bundle

import (
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"opera/internal/value"
	"opera/topology"
)

const (
	// maxScanned is the size above which a file is taken for data, not text to read.
	maxScanned = 1 << 20
	// shortDigest is how many hex digits of a file's digest a fingerprint keeps.
	shortDigest = 20
)

// Usage is the part of its files and inputs that an operation depends on.
type Usage struct {
	// Files holds short digests by staged path. The primary's path is "".
	Files map[string]string
	// Inputs are in order of name.
	Inputs []string
}

// Usage works out what the operation uses: its listed files, and the inputs
// and other files that its primary names, directly or through what it pulls
// in. Where that cannot be told, it is all of them.
func (s *Stage) Usage(inputs map[string]topology.Expr) *Usage {
	t := &trace{stage: s, inputs: map[string]string{}, used: map[string]bool{}, mentions: newMentions()}
	var key strings.Builder
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		t.inputs[name] = s.telling(inputs[name])
		key.WriteString(name + "\x00" + t.inputs[name] + "\x00")
	}
	usage := s.usages[key.String()]
	if usage == nil {
		usage = t.run()
		s.usages[key.String()] = usage
	}
	return usage
}

// unknownText stands for an input whose value only a run will tell.
const unknownText = "\x01"

// telling returns those strings of an input that could name a staged file or,
// through Jinja, another input.
func (s *Stage) telling(input topology.Expr) string {
	var texts []string
	var collect func(any)
	collect = func(v any) {
		switch v := v.(type) {
		case string:
			if hasJinja(v) || s.hasName(path.Base(v)) || s.delivered[v] != "" {
				texts = append(texts, v)
			}
		case value.Jinja, value.Spliced:
			collect(value.Plain(v))
		case []any:
			for _, item := range v {
				collect(item)
			}
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(v)) {
				collect(v[key])
			}
		}
	}
	input.Walk(func(part topology.Expr) {
		if collect(part.Value); part.Ref != nil {
			texts = append(texts, unknownText)
		}
	})
	return strings.Join(texts, "\n")
}

// hasName reports whether any staged file or folder is called name.
func (s *Stage) hasName(name string) bool {
	if s.names == nil {
		s.names = map[string]bool{}
		for staged := range s.placed {
			for part := range strings.SplitSeq(staged, "/") {
				s.names[part] = true
			}
		}
	}
	return s.names[name]
}

// A trace follows what a primary file pulls in, until nothing new turns up.
type trace struct {
	stage *Stage
	// inputs holds the telling text of each input.
	inputs map[string]string
	used   map[string]bool
	*mentions
}

func (t *trace) run() *Usage {
	if t.stage.kind != delivery {
		t.use(t.stage.Primary)
		for t.followInputs(); t.followFiles(); {
			t.followInputs()
		}
	}
	usage := &Usage{Files: map[string]string{}}
	for name, file := range t.stage.placed {
		if name == t.stage.Primary {
			name = ""
		}
		if file.listed || t.used[file.Path] {
			usage.Files[name] = file.Digest[:shortDigest] + file.DeployPath
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.inputs)) {
		if t.usesInput(name) {
			usage.Inputs = append(usage.Inputs, name)
		}
	}
	return usage
}

func (t *trace) usesInput(name string) bool {
	// Ansible itself reads the variables that start with ansible_.
	return t.anyInput || t.words[name] || strings.HasPrefix(name, "ansible_") || wordPattern().FindString(name) != name
}

// followInputs reads the values of the inputs in use, which may name more.
func (t *trace) followInputs() {
	for role := range t.roles {
		if !t.stage.hasName(role) {
			t.anyInput = true // a role from elsewhere may read any variable
		}
	}
	for known := -1; known != len(t.words); {
		known = len(t.words)
		for name, text := range t.inputs {
			if t.usesInput(name) {
				t.template(text)
				t.addNames(text)
			}
			if t.commandWords[name] {
				t.command(text)
			}
		}
	}
	for name := range t.pathVariables {
		text, isInput := t.inputs[name]
		if !isInput || hasJinja(text) || strings.Contains(text, unknownText) {
			t.anyFile = true
		}
		for line := range strings.Lines(text) {
			t.paths[path.Base(strings.TrimSpace(line))] = true
		}
	}
}

func (t *trace) followFiles() (found bool) {
	for _, file := range t.stage.Files {
		if !t.used[file.Path] && t.isPulledIn(file.Path) {
			t.use(file.Path)
			found = true
		}
	}
	return found
}

// isPulledIn applies Ansible's rules of search to a staged path.
func (t *trace) isPulledIn(staged string) bool {
	if t.anyFile || t.isArgument(staged) {
		return true
	}
	parts := strings.Split(staged, "/")
	for onHost, name := range t.stage.delivered {
		// What a create unpacks from there is the artifact, whatever it is called.
		if name == staged && t.isNamed(onHost) {
			return true
		}
	}
	role := slices.IndexFunc(parts[:len(parts)-1], func(part string) bool { return t.roles[part] })
	switch {
	case role >= 0:
		parts = parts[role+1:]
		if len(parts) > 1 && (stem(parts[1]) == "main" || parts[0] == "meta") && parts[0] != "files" && parts[0] != "templates" {
			return true
		}
	case parts[0] == "roles":
		return false
	}
	switch folder := parts[0]; {
	case folder == "ansible.cfg", folder == "group_vars", folder == "host_vars", folder == "collections",
		strings.HasSuffix(folder, "_plugins"):
		return true
	case folder == "library", folder == "module_utils":
		return slices.ContainsFunc(parts[1:], func(part string) bool { return t.modules[stem(part)] })
	}
	name := parts[len(parts)-1]
	return t.isNamed(name) || t.paths[stem(name)] || slices.ContainsFunc(parts, func(part string) bool { return t.paths[part] })
}

func stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// use adds a file and notes what it mentions.
func (t *trace) use(staged string) {
	t.used[staged] = true
	file := t.stage.placed[staged]
	if file.Size > maxScanned && staged != t.stage.Primary {
		return
	}
	text, err := t.read(file.Digest)
	extension := path.Ext(staged)
	switch {
	case err != nil:
		t.anyFile, t.anyInput = true, true
	case t.stage.kind != playbook:
		t.script(text)
	case staged == t.stage.Primary, extension == ".yml", extension == ".yaml":
		t.yaml(text, staged == t.stage.Primary)
	case extension == ".py":
		t.plugin(text)
	default:
		t.template(text)
	}
}

func (t *trace) read(digest string) (string, error) {
	content, err := t.stage.bundle.contents.Open(digest)
	if err != nil {
		return "", err
	}
	defer content.Close()
	text, err := io.ReadAll(content)
	return string(text), err
}
