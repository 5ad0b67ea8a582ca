// Package normative holds the types that the TOSCA standards define, as TOSCA
// YAML: those of Simple Profile 1.0 to 1.3, and the Simple Profile for TOSCA
// 2.0. Where OASIS's text and its published type files disagree, the looser
// reading is taken, so that a template written against either is valid.
package normative

import (
	"embed"
	"slices"
	"strings"
)

// SimpleProfile is the name under which TOSCA 2.0 files import the types of version "2.0".
const SimpleProfile = "org.oasis-open.tosca.simple:2.0"

//go:embed types
var types embed.FS

// A File is TOSCA YAML without imports. The files of one version share one
// namespace, and each is in the grammar that its first line names.
type File struct {
	Name string
	Text string
}

// Files returns the types of version "1.0", "1.1", "1.2", "1.3" or "2.0", each
// defined once, and nil for any other version.
func Files(version string) []File {
	var files []File
	for _, name := range fileNames(version) {
		data, _ := types.ReadFile("types/" + name + ".yaml") // The tests read every one.
		text := string(data)
		if version < "1.2" {
			text = hostedByContainer(text)
		}
		files = append(files, File{Name: name + ".yaml", Text: text})
	}
	return files
}

func fileNames(version string) []string {
	switch version {
	case "1.0":
		return []string{"common", "until-1.1", "until-1.2", "only-1.0"}
	case "1.1":
		return []string{"common", "since-1.1", "until-1.1", "until-1.2", "only-1.1"}
	case "1.2":
		return []string{"common", "since-1.1", "since-1.2", "until-1.2"}
	case "1.3":
		return []string{"common", "since-1.1", "since-1.2", "only-1.3"}
	case "2.0":
		return []string{"simple-2.0"}
	}
	return nil
}

// hostedByContainer undoes the one change that 1.2 made to most node types:
// before it, a host offered the Container capability and not Compute.
func hostedByContainer(text string) string {
	text = strings.ReplaceAll(text, "capability: tosca.capabilities.Compute", "capability: tosca.capabilities.Container")
	return strings.ReplaceAll(text, "type: tosca.capabilities.Compute", "type: tosca.capabilities.Container")
}

// ShortName is the shortest name of a normative type, and the same in every
// version: "Standard" for tosca.interfaces.node.lifecycle.Standard and for
// 2.0's Lifecycle.Standard. It is unique within a kind of type.
func ShortName(name string) string {
	name = withoutKind(name)
	for _, family := range []string{"network.", "node.lifecycle.", "Lifecycle.", "relationship.", "Relationship.", "Storage.", "Implementation."} {
		name = strings.TrimPrefix(name, family)
	}
	return name
}

// Aliases returns the other names by which a 1.x template may mean the
// normative type with the given full name, such as Compute and tosca:Compute.
func Aliases(name string) []string {
	var aliases []string
	for _, short := range slices.Compact([]string{ShortName(name), withoutKind(name)}) {
		aliases = append(aliases, short, "tosca:"+short)
	}
	// The standards themselves spell the two storage types in both ways.
	if short := ShortName(name); short == "BlockStorage" || short == "ObjectStorage" {
		aliases = append(aliases, "tosca.nodes."+short, "tosca.nodes.Storage."+short)
	}
	return slices.DeleteFunc(aliases, func(alias string) bool { return alias == name })
}

// withoutKind drops "tosca.nodes." and its like.
func withoutKind(name string) string {
	if rest, ok := strings.CutPrefix(name, "tosca."); ok {
		_, name, _ = strings.Cut(rest, ".")
	}
	return name
}
