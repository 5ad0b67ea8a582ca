package xmlconvert

import (
	"cmp"
	"fmt"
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
	artifactType := op.artifact.ref("artifactType")
	template := c.library.find("ArtifactTemplate", op.artifact.ref("artifactRef"))
	artifactType = cmp.Or(template.ref("type"), artifactType)
	if definition := c.library.find("ArtifactType", artifactType); definition != nil && c.types[key{"ArtifactType", artifactType}] == nil {
		definition.skip() // opera tells a script by its extension.
	}
	files := c.filesOf(template)
	first := slices.IndexFunc(files, func(file artifactFile) bool { return isRunnable(file.name, artifactType) })
	if first < 0 {
		c.noteUnrunnable(op, template, artifactType)
		return nil
	}
	// One artifact may serve a whole interface, with a script for each operation.
	own := slices.IndexFunc(files, func(file artifactFile) bool { return isRunnable(file.name, artifactType) && op.namesFile(file.name) })
	if own >= 0 {
		first = own
	}
	s := &script{primary: c.copy(template, files[first])}
	for _, file := range slices.Delete(files, first, first+1) {
		s.dependencies = append(s.dependencies, c.copy(template, file))
		if own < 0 && path.Ext(file.name) == path.Ext(s.primary) {
			c.note(template, "%s: only %s is run for %s; %s lies beside it", template, path.Base(s.primary), op.name, file.name)
		}
	}
	for _, output := range op.parameters("Output") {
		if isVariableName(output.name) {
			s.outputs = append(s.outputs, output.name)
		} else {
			c.note(op.declaration, "%s: the output %q is no valid variable name and is left out", op.declaration, output.name)
		}
	}
	if len(s.outputs) > 0 && interpreter(s.primary) != "" {
		adapter := outputFile{text: outputAdapter(s), executable: true}
		s.dependencies = slices.Insert(s.dependencies, 0, s.primary)
		s.primary = c.output.add(artifactFolder(template), plainName(op.name)+"-outputs.sh", adapter)
	}
	return s
}

// namesFile reports whether a file is called after the operation, in either edition's words.
func (op *operation) namesFile(name string) bool {
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	return strings.EqualFold(stem, op.name) || strings.EqualFold(stem, op.declaration.attr("name"))
}

func (c *converter) noteUnrunnable(op *operation, template *element, artifactType qname) {
	reason := fmt.Sprintf("is a %s, which opera cannot run", cmp.Or(artifactType.name, "file"))
	if template == nil {
		reason = "has no ArtifactTemplate in the source"
	}
	c.note(op.artifact, "%s %s; write a playbook or script for %s.%s of %s", op.artifact, reason, op.interfaceName, op.name, op.owner.name)
	op.artifact.skip()
	template.skip()
}

func isRunnable(name string, artifactType qname) bool {
	isYAML := path.Ext(name) == ".yml" || path.Ext(name) == ".yaml"
	return interpreter(name) != "" || isYAML && strings.Contains(strings.ToLower(artifactType.name), "ansible")
}

func interpreter(name string) string {
	switch path.Ext(name) {
	case ".sh":
		return "bash"
	case ".py":
		return "python3"
	}
	return ""
}

func isVariableName(name string) bool {
	const letters = "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789") == ""
}

// outputAdapter is a script that bridges the two editions' ways of returning results.
func outputAdapter(s *script) string {
	quoted := "'./" + strings.ReplaceAll(path.Base(s.primary), "'", `'\''`) + "'"
	return `#!/bin/bash
# OpenTOSCA reads a script's results from lines printed as Name=value, and TOSCA
# 1.3 from exported variables. This runs the script and exports what it prints.
` + interpreter(s.primary) + " " + quoted + ` > .printed
_status=$?
cat .printed
for _name in ` + strings.Join(s.outputs, " ") + `; do
  _value=$(sed -n "s/^$_name=//p" .printed | tail -n 1)
  export "$_name=${_value:-${!_name}}"
done
exit $_status
`
}
