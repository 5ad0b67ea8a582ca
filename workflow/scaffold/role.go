package scaffold

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"opera/parser/yamldoc"
)

// A role is what its files, and those of the roles that it brings in, say of its ties to the rest of a play.
type role struct {
	name string
	// folders are its own and those of the roles that it brings in. dependencies are those that a play runs only once.
	folders, dependencies []string
	// reads holds the words of its Jinja.
	reads names
	// defaults and vars are seen by the whole play, and what it sets by all later plays too.
	defaults, vars, sets names
	notifies, handlers   names
	// subjects holds the services and paths that its handlers act on, and texts all that its YAML files say.
	subjects, texts names
	// keywords holds the keys of its tasks, some also with their value, as in "meta: end_play".
	keywords names
	// hasPlugins says that it offers modules or plugins to the other roles.
	hasPlugins bool
}

type names map[string]bool

func (n names) add(all ...string) {
	for _, name := range all {
		n[name] = true
	}
}

// study reads a role, or says why it cannot.
func (r *role) study(p *project) (obstacle string) {
	for _, set := range []*names{&r.reads, &r.defaults, &r.vars, &r.sets, &r.notifies, &r.handlers, &r.subjects, &r.texts, &r.keywords} {
		*set = names{}
	}
	s := &study{role: r, project: p}
	s.bringIn(r.name, "")
	if r.keywords["include_vars"] {
		r.sets.add(s.includable...)
	}
	// An inventory variable may be made of others.
	for known := 0; known < len(r.reads); {
		known = len(r.reads)
		for name, values := range p.variables {
			if r.reads[name] {
				s.readValue(values, false)
			}
		}
	}
	return s.obstacle
}

type study struct {
	*role
	project *project
	// includable holds the variables of the files that include_vars may name.
	includable []string
	obstacle   string
}

// bringIn reads the role of a name that is written in the role at from, and returns its folder.
func (s *study) bringIn(name, from string) (folder string) {
	if folder = s.project.findRole(name, from); folder == "" {
		s.obstacle = fmt.Sprintf("the role %s is not in the repository, so there is no telling what it needs of its play", name)
		return ""
	}
	if slices.Contains(s.folders, folder) {
		return folder
	}
	s.folders = append(s.folders, folder)
	files, _ := s.project.List(folder) // findRole has listed it
	for _, file := range files {
		part, rest, _ := strings.Cut(strings.TrimPrefix(file.Location, folder+"/"), "/")
		switch {
		case part == "library", part == "module_utils", strings.HasSuffix(part, "_plugins"):
			s.hasPlugins = true
		case part == "templates", path.Ext(rest) == ".j2":
			s.readJinja(s.project.text(file.Location))
		case slices.Contains([]string{"tasks", "handlers", "defaults", "vars", "meta"}, part) && isYAML(rest):
			s.readFile(folder, part, rest, file.Location)
		}
	}
	return folder
}

func isYAML(name string) bool {
	return !strings.HasPrefix(path.Base(name), ".") && slices.Contains([]string{"", ".yml", ".yaml", ".json"}, path.Ext(name))
}

func (s *study) readFile(folder, part, name, location string) {
	content, problems := s.project.yaml(location)
	if content == nil {
		s.obstacle = fmt.Sprintf("opera cannot read %s (%s)", location, problems[0].Summary)
		return
	}
	s.readValue(content, false)
	isMain := strings.HasPrefix(name+".", "main.") || strings.HasPrefix(name, "main/")
	switch part {
	case "tasks", "handlers":
		s.readTasks(content, folder, part == "handlers")
	case "meta":
		for dependency := range content.Get("dependencies").Items() {
			s.dependencies = append(s.dependencies, s.bringIn(roleName(dependency), folder))
		}
	case "defaults":
		s.defaults.add(keys(content)...)
	case "vars":
		if s.includable = append(s.includable, keys(content)...); isMain {
			s.vars.add(keys(content)...)
		}
	}
}

func keys(n *yamldoc.Node) (all []string) {
	for key := range n.Entries() {
		all = append(all, key.Text)
	}
	return all
}

// factsOf holds the facts that modules add, or make out of date.
var factsOf = map[string][]string{
	"package_facts": {"packages"},
	"service_facts": {"services"},
	"getent":        {"getent_passwd", "getent_group", "getent_hosts", "getent_shadow"},
	"hostname":      {"ansible_hostname", "ansible_nodename", "ansible_fqdn", "ansible_domain"},
}

var assignment = regexp.MustCompile(`(\w+)=`)

func (s *study) readTasks(tasks *yamldoc.Node, folder string, areHandlers bool) {
	for task := range tasks.Items() {
		for key, given := range task.Entries() {
			keyword := key.Text[strings.LastIndex(key.Text, ".")+1:]
			if flag, isFlag := asFlag(given); isFlag && !flag {
				continue
			}
			s.keywords.add(keyword)
			s.sets.add(factsOf[keyword]...)
			if areHandlers {
				s.readSubjects(keyword, given)
			}
			switch keyword {
			case "block", "rescue", "always":
				s.readTasks(given, folder, areHandlers)
			case "name", "listen":
				if areHandlers {
					s.handlers.add(texts(given)...)
				}
			case "notify":
				s.notifies.add(texts(given)...)
			case "register":
				s.sets.add(given.Text)
			case "set_fact":
				s.sets.add(keys(given)...)
				for _, match := range assignment.FindAllStringSubmatch(given.Text, -1) {
					s.sets.add(match[1])
				}
			case "include_vars":
				s.sets.add(texts(given.Get("name"))...)
				s.includable = append(s.includable, s.project.includable...)
			case "meta", "connection", "delegate_to":
				s.keywords.add(keyword + ": " + given.Text)
			case "include_role", "import_role":
				s.bringIn(strings.TrimPrefix(roleName(given), "name="), folder)
			}
		}
	}
}

var (
	argument    = regexp.MustCompile(`(?:\{\{.*?\}\}|[^\s=<>"';|&])+`)
	namedInLine = regexp.MustCompile(`(?:\bname=|\b(?:restart|reload|start|stop) +)((?:\{\{.*?\}\}|[\w.@-])+)`)
)

// readSubjects reads one key of a handler.
func (s *study) readSubjects(keyword string, given *yamldoc.Node) {
	for _, key := range []string{"name", "dest", "path"} {
		s.subjects.add(texts(given.Get(key))...)
	}
	if isComputed(strings.Join(texts(given.Get("name")), "")) {
		s.subjects.add(s.shortName()) // a role is mostly called after its service
	}
	if slices.Contains([]string{"name", "listen", "notify", "when"}, keyword) {
		return
	}
	line := strings.Join(append(texts(given), texts(given.Get("cmd"))...), " ")
	for _, match := range namedInLine.FindAllStringSubmatch(line, -1) {
		s.subjects.add(match[1])
	}
	for _, part := range argument.FindAllString(line, -1) {
		if strings.Contains(part, "/") && part != "/dev/null" || isComputed(part) {
			s.subjects.add(part)
		}
	}
}

func (r *role) shortName() string { return r.name[strings.LastIndexAny(r.name, "./")+1:] }

// bareJinja lists the keywords whose values are Jinja without braces.
var bareJinja = []string{"when", "until", "changed_when", "failed_when", "that", "var"}

func (s *study) readValue(n *yamldoc.Node, isBare bool) {
	if s.texts.add(n.Text); isBare {
		s.readExpression(n.Text)
	} else {
		s.readJinja(n.Text)
	}
	for item := range n.Items() {
		s.readValue(item, isBare)
	}
	for key, entry := range n.Entries() {
		s.readValue(entry, slices.Contains(bareJinja, key.Text))
	}
}

var (
	jinja = regexp.MustCompile(`(?s)\{\{.*?\}\}|\{%.*?%\}`)
	word  = regexp.MustCompile(`\w+`)
)

func (s *study) readJinja(text string) {
	for _, expression := range jinja.FindAllString(text, -1) {
		s.readExpression(expression)
	}
}

func (s *study) readExpression(text string) { s.reads.add(word.FindAllString(text, -1)...) }
