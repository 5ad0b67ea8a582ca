package xmlconvert

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// A script is an implementation that opera can run.
type script struct {
	primary      string
	dependencies []string
	outputs      []string
	// isConnected says that a relationship has taken over this script from a node type.
	isConnected bool
}

func (s *script) yaml() any {
	if len(s.dependencies) == 0 {
		return s.primary
	}
	return object{{"primary", s.primary}, {"dependencies", s.dependencies}}
}

// script converts an operation's ImplementationArtifact, or notes why it cannot be.
func (c *converter) script(op *operation) *script {
	template := c.library.find("ArtifactTemplate", op.artifact.ref("artifactRef"))
	artifactType := cmp.Or(template.ref("type"), op.artifact.ref("artifactType"))
	if c.types[key{"ArtifactType", artifactType}] == nil {
		c.library.find("ArtifactType", artifactType).skip() // opera tells a script by its extension.
	}
	files := c.filesOf(template)
	runnable := slices.DeleteFunc(slices.Clone(files), func(file artifactFile) bool { return !c.isRunnable(file, artifactType) })
	if len(runnable) == 0 {
		c.noteUnrunnable(op, template, artifactType)
		return nil
	}
	run := c.chooseScripts(op, template, runnable)
	if len(run) == 0 {
		return nil
	}
	s := &script{primary: c.copy(template, run[0]), outputs: c.outputNames(op)}
	for _, file := range files {
		if file != run[0] {
			s.dependencies = append(s.dependencies, c.copy(template, file))
		}
		if path.Dir(file.name) != "." {
			c.note(template, "%s has folders, but its scripts get all its files side by side; check the paths in them", template)
		}
	}
	if text := c.adapter(op, run, s.outputs); text != "" && !isYAML(s.primary) {
		functions := c.output.add("files", "opentosca.sh", outputFile{text: adapterFunctions})
		s.dependencies = slices.Concat([]string{s.primary}, s.dependencies, []string{functions})
		s.primary = c.output.add(artifactFolder(template), "run-"+plainName(op.xmlName())+".sh", outputFile{text: text, executable: true})
	}
	return s
}

// chooseScripts returns those of an artifact's scripts that an operation runs.
// OpenTOSCA runs all that the artifact lists, in that order.
func (c *converter) chooseScripts(op *operation, template *element, scripts []artifactFile) []artifactFile {
	if len(scripts) == 1 {
		return scripts
	}
	// One artifact may serve a whole interface, with a script for each operation.
	scripts = slices.DeleteFunc(scripts, func(file artifactFile) bool {
		return !op.namesFile(file) && slices.ContainsFunc(op.owner.operations.names, func(id string) bool {
			return op.owner.operations.get(id).namesFile(file)
		})
	})
	if !slices.ContainsFunc(scripts, func(file artifactFile) bool { return file.inFolder || isYAML(file.name) }) {
		return scripts
	}
	if own := slices.IndexFunc(scripts, op.namesFile); own >= 0 {
		return scripts[own : own+1]
	}
	for _, other := range scripts[1:] {
		c.note(template, "%s: only %s is run for %s; %s lies beside it", template, scripts[0].name, op.name, other.name)
	}
	return scripts[:1]
}

// namesFile reports whether a file is called after the operation, in either edition's words.
func (op *operation) namesFile(file artifactFile) bool {
	stem := strings.TrimSuffix(path.Base(file.name), path.Ext(file.name))
	return strings.EqualFold(stem, op.name) || strings.EqualFold(stem, op.xmlName())
}

func (c *converter) outputNames(op *operation) []string {
	var names []string
	for _, output := range op.parameters("Output") {
		if isVariableName(output.name) {
			names = append(names, output.name)
		} else {
			c.note(op.declaration, "%s: the output %q is no valid variable name and is left out", op.declaration, output.name)
		}
	}
	return names
}

func (c *converter) noteUnrunnable(op *operation, template *element, artifactType qname) {
	reason := "is a " + cmp.Or(artifactType.name, "file") + ", which opera cannot run"
	if template == nil {
		reason = "has no ArtifactTemplate in the source"
	}
	advice := "write a playbook or script for " + op.interfaceName + "." + op.name + " of " + op.owner.name
	if slices.Contains(remoteAccess, op.name) {
		advice = "its remote access needs no replacement, as opera uses SSH"
	} else if slices.Contains(provisioning, op.name) {
		advice = "give the nodes hosted on " + op.owner.name + " a create and a delete that do its work"
	}
	c.note(op.artifact, "%s %s; %s", op.artifact, reason, advice)
	op.artifact.skip()
	template.skip()
}

func (c *converter) isRunnable(file artifactFile, artifactType qname) bool {
	switch {
	case isYAML(file.name):
		return strings.Contains(strings.ToLower(artifactType.name), "ansible")
	case hasScriptExtension(file.name):
		return true
	}
	return isScriptType(artifactType) && strings.HasPrefix(c.text(file), "#!")
}

func isScriptType(artifactType qname) bool { return strings.Contains(artifactType.name, "Script") }

func isYAML(name string) bool { return path.Ext(name) == ".yml" || path.Ext(name) == ".yaml" }

func hasScriptExtension(name string) bool { return path.Ext(name) == ".sh" || path.Ext(name) == ".py" }
