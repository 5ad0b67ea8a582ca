package xmlconvert

import (
	_ "embed" // for the adapters' functions
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
)

//go:embed opentosca.sh
var adapterFunctions string

// maxScriptBytes is how much of a script is searched for OpenTOSCA's conventions.
const maxScriptBytes = 1 << 20

// adapter returns a script that runs an operation's scripts as OpenTOSCA does,
// or "" if opera would do the same by itself.
func (c *converter) adapter(op *operation, scripts []artifactFile, outputs []string) string {
	var lines []string
	if len(outputs) > 0 {
		lines = append(lines, "results "+strings.Join(outputs, " "))
	}
	if slices.ContainsFunc(scripts, c.usesCSARFolder) {
		line := "csar_folder " + shellQuote(plainName(c.library.entry.child("ServiceTemplate").attr("id"))+".csar")
		if op.name == "create" {
			line += " --fresh"
		}
		lines = append(lines, line)
	}
	needed := len(lines) > 0 || len(scripts) > 1
	for _, file := range scripts {
		arguments := c.arguments(op, file)
		needed = needed || arguments != "" || !hasScriptExtension(file.name)
		lines = append(lines, "run "+shellQuote(path.Base(file.name))+arguments)
	}
	if !needed {
		return ""
	}
	return "#!/bin/bash\n. ./opentosca.sh\n" + strings.Join(lines, "\n") + "\n"
}

// arguments gives a Python script that reads its arguments the inputs as Name=value.
func (c *converter) arguments(op *operation, file artifactFile) string {
	if path.Ext(file.name) != ".py" || !strings.Contains(c.text(file), "argv") {
		return ""
	}
	var arguments strings.Builder
	for _, p := range slices.Insert(op.parameters("Input"), 0, parameter{name: "DAs"}) {
		if isVariableName(p.name) {
			fmt.Fprintf(&arguments, ` ${%[1]s+"%[1]s=$%[1]s"}`, p.name)
		}
	}
	return arguments.String()
}

// text returns the start of a script, or "" if the source lacks it.
func (c *converter) text(file artifactFile) string {
	if file.missing != nil || file.isRemote() {
		return ""
	}
	content, err := c.library.files.Open(file.location)
	if err != nil {
		return "" // copying the file reports the error
	}
	defer content.Close()
	text, _ := io.ReadAll(io.LimitReader(content, maxScriptBytes))
	return string(text)
}

func (c *converter) usesCSARFolder(file artifactFile) bool {
	text := c.text(file)
	return strings.Contains(text, ".csar") || strings.Contains(text, "$CSAR") || strings.Contains(text, "${CSAR")
}

func shellQuote(word string) string {
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func isVariableName(name string) bool {
	const letters = "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789") == ""
}
