package tests

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A way is one entry of testdata/ways.txt, which describes the form.
type way struct {
	name     string
	marks    []string
	sections map[string]string
	// files are the names of the sections that are files.
	files []string
	// edits are shell commands, for the folder of the playbook.
	edits []string
}

func (w way) is(mark string) bool { return slices.Contains(w.marks, mark) }

func (w way) mixes() bool { return !w.is("alone") && w.sections["script"] == "" }

func readWays(t *testing.T) (ways []way) {
	data, err := os.ReadFile("testdata/ways.txt")
	check(t, err)
	for _, text := range strings.Split(string(data), "\n=== ")[1:] {
		title := strings.Fields(text[:strings.Index(text, "\n")])
		text = regexp.MustCompile(`SHOW\((.*)\)`).ReplaceAllString(text, `copy: { content: "<{{ $1 }}>", dest: "DEST" }`)
		w := way{name: title[0], marks: title[1:], sections: map[string]string{}}
		for _, section := range strings.Split(strings.TrimSpace(text), "\n-- ")[1:] {
			name, body, _ := strings.Cut(section, "\n")
			if body != "" {
				body += "\n"
			}
			switch w.sections[name] = body; {
			case name == "edit":
				w.edits = append(w.edits, body)
			case strings.HasPrefix(name, "."):
				if w.files = append(w.files, name); regexp.MustCompile(`\bold\b`).MatchString(body) {
					w.edits = append(w.edits, `sed -i "s/\bold\b/new/" `+name)
				}
			}
		}
		if w.is("input") {
			w.edits = append(w.edits, editInput)
		}
		ways = append(ways, w)
	}
	return ways
}

const editInput = `sed -i 's/in_@: old/in_@: new/' node.yaml`

// A trial is one node, whose operation takes several ways. The first is edited.
type trial struct {
	node string
	ways []way
	edit string
}

func (c trial) String() string {
	var names []string
	for _, w := range c.ways {
		names = append(names, w.name)
	}
	return fmt.Sprintf("%s (%s)", c.node, strings.Join(names, ", "))
}

func (c trial) folder() string { return c.node + "/play/" }

func (c trial) any(mark string) bool {
	return slices.ContainsFunc(c.ways, func(w way) bool { return w.is(mark) })
}

// fill puts in what a way's text leaves open.
func (c trial) fill(w way, text string) string {
	results := "{{ lookup('env', 'RESULTS') }}"
	if w.sections["script"] != "" {
		results = "$RESULTS"
	}
	return strings.NewReplacer("@", w.name, "DEST", results+"/"+c.node+"/"+w.name).Replace(text)
}

// section joins that section of all the ways, and indents it.
func (c trial) section(name, indent string) (text string) {
	for _, w := range c.ways {
		for line := range strings.Lines(c.fill(w, w.sections[name])) {
			text += indent + line
		}
	}
	return text
}

// write lays out the node's folder, with some files that nothing reads.
func (c trial) write(space *workspace) {
	// Each run is noted, and starts from nothing, so that it ends as a first one would.
	begin := fmt.Sprintf("echo %[1]s >>$RESULTS.runs; rm -rf $RESULTS/%[1]s; mkdir $RESULTS/%[1]s", c.node)
	primary, text := "configure.yaml", `- { hosts: all, gather_facts: false, tasks: [ debug: { msg: "{{ lookup('pipe', '`+begin+`') }}" } ] }`+"\n"+
		c.section("before", "")+"- hosts: all\n  gather_facts: false\n"+c.section("play", "  ")+"  tasks:\n"+c.section("tasks", "  ")
	if script := c.section("script", ""); script != "" {
		primary, text = "configure.sh", "set -e\n"+begin+"\n"+script
	}
	space.write(c.folder()+primary, text)
	inputs := c.section("inputs", "              ")
	for _, w := range c.ways {
		inputs += "              in_" + w.name + ": old\n"
		for _, name := range w.files {
			space.write(c.folder()+c.fill(w, name), c.fill(w, w.sections[name]))
		}
	}
	space.write(c.folder()+"node.yaml", fmt.Sprintf(`tosca_definitions_version: tosca_simple_yaml_1_3
topology_template:
  node_templates:
    %s:
      type: tosca.nodes.Root
      artifacts:
        spare: { type: tosca.artifacts.File, file: spare.bin }
%s      interfaces:
        Standard:
          configure:
            implementation: { primary: %s, dependencies: [ %s ] }
            inputs:
              idle: old
%s`, c.node, c.section("artifacts", "        "), primary, strings.Join(strings.Fields(c.section("dependencies", "")), ", "), inputs))
	for _, name := range []string{"spare.bin", "files/spare.txt", "templates/spare.j2", "tasks/spare.yml", "roles/spare/tasks/main.yml"} {
		space.write(c.folder()+name, "- debug: { msg: \"{{ idle }}\" }\n")
	}
}

// idleEdits changes all that the node's operation does not read.
func (c trial) idleEdits() string {
	edits := `for name in spare.bin templates/spare.j2 tasks/spare.yml roles/spare/tasks/main.yml; do echo '# more' >>$name; done
chmod +x files/spare.txt; echo more >NOTES; touch templates/.spare.j2.swp; mkdir -p roles/fresh/tasks; touch roles/fresh/tasks/main.yml
`
	if !c.any("any-file") {
		edits += "rm tasks/spare.yml; echo more >files/fresh.txt; mkdir templates/fresh\n"
	}
	if !c.any("any-input") {
		edits += "sed -i 's/idle: old/idle: new/' node.yaml\n"
	}
	return edits
}
