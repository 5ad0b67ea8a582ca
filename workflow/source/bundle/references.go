package bundle

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"opera/parser/yamldoc"
)

// A reference is where a playbook, or a file of tasks, pulls something in.
type reference struct {
	kind referenceKind
	// variable is the one in the Jinja that the path starts with, if it does. rest
	// is what follows, and may hold more Jinja.
	variable, rest string
}

type referenceKind int

const (
	toRole referenceKind = iota
	toPlaybook
	// toYAML is a file of tasks or variables.
	toYAML
	toTemplate
	// toData is any other module's src.
	toData
)

// referenceKinds holds the keywords and modules that take a reference.
var referenceKinds = map[string]referenceKind{
	"roles": toRole, "dependencies": toRole, "include_role": toRole, "import_role": toRole,
	"import_playbook": toPlaybook,
	"include":         toYAML, "include_tasks": toYAML, "import_tasks": toYAML, "include_vars": toYAML, "vars_files": toYAML,
	"template": toTemplate, "copy": toData, "unarchive": toData, "script": toData,
}

// targetKeys name a reference among a module's arguments, the first that is there.
var targetKeys = []string{"role", "src", "file", "dir", "cmd", "name"}

var argumentPattern = pattern(`(?:^|\s)(?:(\w+)=)?["']?((?:\{\{.*?\}\}|[^\s"'])+)`)

// referencesIn returns those of a YAML text. Any other text has none.
func referencesIn(text string) (found []reference) {
	if !slices.ContainsFunc([]string{"role", "include", "import_", "vars_files", "dependencies", "template", "../"},
		func(word string) bool { return strings.Contains(text, word) }) {
		return nil
	}
	root, _ := yamldoc.Read("", strings.NewReader(text))
	var walk func(*yamldoc.Node)
	walk = func(node *yamldoc.Node) {
		for item := range node.Items() {
			walk(item)
		}
		for key, child := range node.Entries() {
			kind, refers := referenceKinds[strings.TrimPrefix(strings.TrimPrefix(key.Text, "ansible.builtin."), "ansible.legacy.")]
			if !refers || key.Text == "roles" && node.Get("hosts") == nil || key.Text == "dependencies" && node != root {
				walk(child)
				continue
			}
			for _, target := range targetsIn(child) {
				found = append(found, newReference(kind, target))
			}
		}
	}
	if root != nil {
		walk(root)
	}
	return found
}

// targetsIn reads a keyword's list, or a module's arguments as a map or in one line.
func targetsIn(node *yamldoc.Node) (targets []string) {
	for item := range node.Items() {
		targets = append(targets, targetsIn(item)...)
	}
	arguments := map[string]string{}
	for key, child := range node.Entries() {
		arguments[key.Text] = child.Text
	}
	if node.Is(yamldoc.String) {
		for _, match := range slices.Backward(argumentPattern().FindAllStringSubmatch(node.Text, -1)) {
			arguments[match[1]] = match[2]
		}
	}
	for _, key := range append([]string{""}, targetKeys...) {
		if arguments[key] != "" {
			return append(targets, arguments[key])
		}
	}
	return targets
}

var startPattern = pattern(`^\{\{\s*(\w+).*?\}\}`)

func newReference(kind referenceKind, target string) reference {
	if match := startPattern().FindStringSubmatch(target); match != nil {
		return reference{kind, match[1], target[len(match[0]):]}
	}
	return reference{kind, "", target}
}

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
