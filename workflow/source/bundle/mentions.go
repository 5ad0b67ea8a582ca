package bundle

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"opera/parser/yamldoc"
)

// mentions gathers what playbooks, templates and scripts name. It errs towards
// too much: that runs an operation needlessly, while too little would miss a
// change.
type mentions struct {
	// words are the possible variables, and names the possible file names.
	words, names map[string]bool
	// paths are the last parts of paths given where a file or folder is expected,
	// and pathVariables the variables that stand for such a path.
	paths, pathVariables map[string]bool
	roles, modules       map[string]bool
	// arguments and globs are what commands may take for paths in the operation's
	// folder, and commandWords the possible variables in commands.
	arguments, globs, commandWords map[string]bool
	// phrases are the texts in which to look for a name with spaces or the like.
	phrases map[string]bool
	// anyInput and anyFile say that what is used cannot be told.
	anyInput, anyFile bool
}

func newMentions() *mentions {
	set := func() map[string]bool { return map[string]bool{} }
	return &mentions{
		words: set(), names: set(), paths: set(), pathVariables: set(), roles: set(), modules: set(),
		arguments: set(), globs: set(), commandWords: set(), phrases: set(),
	}
}

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	wordPattern  = pattern(`[A-Za-z_]\w*`)
	namePattern  = pattern(`[\w.+-]+`)
	jinjaPattern = pattern(`(?s)\{\{.*?\}\}|\{%.*?%\}`)
	// A path whose last part is one variable, such as "files/{{ name }}".
	variablePathPattern = pattern(`(?:^|/)\{\{\s*(\w+)\s*\}\}/?$`)
	// A lookup or include, and its argument if that is one string or one variable.
	pullPattern = pattern(`(?:\b(?:lookup|query|q)\(\s*['"](?:[\w.]+\.)?(?:file|template|fileglob|filetree|first_found|unvault|pipe|lines)['"]\s*,` +
		`|\{%[-+]?\s*(?:include|import|from|extends)\b)\s*(?:['"]([^'"]*)['"]|(\w+))?\s*(\S?)`)
	allVariablesPattern = pattern(`\b(?:vars|varnames)\b|\bhostvars\b(?:\[[^\]]*\])?\s*(?:[|}),]|\[[^'"\]]*\]\s*\[[^'"])`)
	allEnvironPattern   = pattern(`(?m)\b(?:printenv|envsubst|eval)\b|\$\{!|(?:^|[;|&(])\s*(?:env|set|export -p)\s*(?:$|[|>)])` +
		`|\benviron\b(?:[^.\[]|\.(?:items|keys|values|copy)|\[[^'"]|\.get\([^'"])|\bgetenv\([^'"]`)
	// A word of a command that may be a staged path: it is relative, or starts
	// from the playbook's folder or from what a shell works out.
	commandPathPattern  = pattern(`(?:^|[\s"'=(<]|(?:playbook_dir|role_path)\s*\}\}/|\$\{?\w+\}?"?/|\)"?/)([\w.*?+-][\w.*?+/-]*)`)
	freeFormPathPattern = pattern(`\b(?:src|file|dir)=((?:\{\{.*?\}\}|\S)+)`)
)

func hasJinja(text string) bool { return strings.Contains(text, "{{") || strings.Contains(text, "{%") }

func addAll(set map[string]bool, pattern *regexp.Regexp, text string) {
	for _, match := range pattern.FindAllString(text, -1) {
		set[match] = true
	}
}

func (m *mentions) addNames(text string) {
	addAll(m.names, namePattern(), text)
	m.phrases[text] = true
}

func (m *mentions) isNamed(name string) bool {
	if namePattern().FindString(name) == name {
		return m.names[name]
	}
	for phrase := range m.phrases {
		if strings.Contains(phrase, name) {
			return true
		}
	}
	return false
}

// script reads a shell or Python script, whose inputs are its environment.
func (m *mentions) script(text string) {
	addAll(m.words, wordPattern(), text)
	m.addNames(text)
	m.command(text)
	for name := range m.names {
		if strings.Contains(text, name+"/") || strings.Contains(text, "import "+name) || strings.Contains(text, "from "+name) {
			m.paths[name] = true
		}
	}
	m.anyInput = m.anyInput || allEnvironPattern().MatchString(text)
}

// command reads a text that runs in the operation's folder.
func (m *mentions) command(text string) {
	addAll(m.commandWords, wordPattern(), text)
	for _, match := range commandPathPattern().FindAllStringSubmatch(text, -1) {
		switch argument := path.Clean(match[1]); {
		case strings.Trim(argument, "*?./") == "":
			// A bare * is more often arithmetic, SQL or a case than a list of files.
		case strings.ContainsAny(argument, "*?"):
			m.globs[argument] = true
		default:
			m.arguments[argument] = true
		}
	}
}

// isArgument reports whether a command names a staged file, or a folder above it.
func (m *mentions) isArgument(staged string) bool {
	for ; staged != "."; staged = path.Dir(staged) {
		if m.arguments[staged] {
			return true
		}
		for glob := range m.globs {
			if matches, _ := path.Match(glob, staged); matches {
				return true
			}
		}
	}
	return false
}

// plugin reads Python that Ansible loads.
func (m *mentions) plugin(text string) {
	addAll(m.modules, wordPattern(), text)
	m.anyInput = m.anyInput || strings.Contains(text, "task_vars")
	m.template(text)
}

// template reads a text in which only the Jinja counts.
func (m *mentions) template(text string) {
	if strings.HasPrefix(text, "$ANSIBLE_VAULT;") {
		m.anyInput = true
	}
	for _, expression := range jinjaPattern().FindAllString(text, -1) {
		m.expression(expression)
	}
}

func (m *mentions) expression(text string) {
	addAll(m.words, wordPattern(), text)
	m.addNames(text)
	m.anyInput = m.anyInput || allVariablesPattern().MatchString(text)
	for _, match := range pullPattern().FindAllStringSubmatch(text, -1) {
		literal, variable, next := match[1], match[2], match[3]
		switch {
		case strings.ContainsAny(next, "+~|.[") || literal == "" && variable == "":
			m.anyFile = true
		case variable != "":
			m.pathVariables[variable] = true
		default:
			m.path(literal)
		}
	}
}

// path reads a text that stands where Ansible expects a file or folder.
func (m *mentions) path(text string) {
	if match := variablePathPattern().FindStringSubmatch(text); match != nil {
		m.pathVariables[match[1]] = true
		return
	}
	text = jinjaPattern().ReplaceAllString(text, unknownText)
	folder, name := path.Split(strings.TrimRight(text, `/"' `))
	if strings.ContainsAny(name, unknownText+"*?") {
		// Any file of the folder could be meant.
		name = path.Base(folder)
	}
	if name == "." || strings.ContainsAny(name, unknownText+"*?") {
		m.anyFile = true
	}
	m.paths[name] = true
}

// yaml reads a playbook, or a file of tasks or variables.
func (m *mentions) yaml(text string, isPrimary bool) {
	m.template(text[:min(len(text), len("$ANSIBLE_VAULT;"))])
	root, _ := yamldoc.Read("", strings.NewReader(text))
	switch {
	case root != nil:
		m.walk(root, "", "")
	case isPrimary:
		m.anyInput, m.anyFile = true, true
	default: // such as a template of a YAML file
		addAll(m.words, wordPattern(), text)
		m.addNames(text)
		m.template(text)
	}
}

// walk reads a node that stands under key, in a map that stands under parent.
func (m *mentions) walk(node *yamldoc.Node, parent, key string) {
	for item := range node.Items() {
		m.walk(item, parent, key)
	}
	for name, child := range node.Entries() {
		m.template(name.Text)
		short := name.Text[strings.LastIndex(name.Text, ".")+1:]
		m.modules[short] = true
		if short == "src" && isRemote(node, key) {
			short = ""
		}
		m.walk(child, key, short)
	}
	if node.Kind == yamldoc.String {
		m.scalar(node.Text, parent, key)
	}
}

// isRemote reports whether the src among a module's arguments is no staged file.
func isRemote(arguments *yamldoc.Node, module string) bool {
	if flag := arguments.Get("remote_src"); flag != nil {
		return slices.Contains([]string{"true", "yes"}, strings.ToLower(flag.Text))
	}
	return slices.Contains([]string{"file", "slurp", "fetch", "mount"}, module)
}

func (m *mentions) scalar(text, parent, key string) {
	m.template(text)
	takesRole := parent == "roles" || parent == "dependencies" || strings.HasSuffix(parent, "_role")
	switch {
	case key == "roles", key == "dependencies", key == "role", key == "name" && takesRole, strings.HasSuffix(key, "_role"):
		m.roles[path.Base(strings.TrimPrefix(text, "name="))] = true
		m.anyFile = m.anyFile || hasJinja(text)
	case strings.Contains(text, "playbook_dir") && !takesPath(key), slices.Contains([]string{"shell", "command", "raw", "argv"}, key),
		key == "cmd" && parent != "script":
		m.command(text)
	case key == "name":
		// The title of a task or play pulls nothing in.
		return
	case slices.Contains([]string{"when", "changed_when", "failed_when", "break_when", "until", "that", "var"}, key):
		m.expression(text)
	case key == "action", key == "local_action", key == "module":
		addAll(m.modules, wordPattern(), text)
	case key == "script", key == "cmd" && parent == "script":
		program, _, _ := strings.Cut(jinjaPattern().ReplaceAllStringFunc(text, withoutSpaces), " ")
		m.path(program)
	case (takesPath(key) || key == "file" && takesPath(parent)) && !freeFormPathPattern().MatchString(text):
		m.path(text)
	}
	if key != "file" && key != "shell" && key != "command" {
		for _, match := range freeFormPathPattern().FindAllStringSubmatch(text, -1) {
			m.path(match[1])
		}
	}
	m.addNames(text)
}

func withoutSpaces(text string) string { return strings.ReplaceAll(text, " ", "") }

func takesPath(key string) bool {
	return strings.HasPrefix(key, "include") || strings.HasPrefix(key, "import_") || strings.HasSuffix(key, "_from") ||
		slices.Contains([]string{"src", "dir", "vars_files", "with_file", "with_fileglob", "with_filetree", "with_first_found"}, key)
}
