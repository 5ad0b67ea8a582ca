package xmlconvert

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"opera/parser/csar"
)

// An artifact is one file of a DeploymentArtifact.
type artifact struct {
	xmlName      string
	artifactType *entityType
	file         string
	properties   object
}

func (a artifact) yaml() any {
	return object{{"type", a.artifactType.name}, {"file", a.file}, {"properties", a.properties}}
}

// An artifactFile is a file that an ArtifactTemplate names.
type artifactFile struct {
	// location is in the source, and name is below the artifact's new folder.
	location, name string
	executable     bool
	// inFolder says that the template names its folder, and not the file itself.
	inFolder bool
	// missing is the reference to the file if the source lacks it.
	missing *element
}

func (f artifactFile) isRemote() bool { return csar.IsURL(f.location) }

func (c *converter) addDeploymentArtifacts(artifacts *ordered[artifact], holder *element) {
	for _, e := range holder.all("DeploymentArtifacts", "DeploymentArtifact") {
		template := c.library.find("ArtifactTemplate", e.ref("artifactRef"))
		files := c.filesOf(template)
		if len(files) == 0 {
			e.skip()
			template.skip()
			c.note(e, "%s names no file that the source describes, and is left out", e)
			continue
		}
		artifactType := c.define(artifactKind, cmp.Or(template.ref("type"), e.ref("artifactType")), e)
		properties := c.values(artifactType, template)
		for _, file := range files {
			name := e.attr("name")
			if len(files) > 1 {
				name += "_" + file.name
			}
			artifacts.set(name, artifact{e.attr("name"), artifactType, c.copy(template, file), properties})
		}
	}
}

// filesOf lists a template's files: those that it refers to, or else those that a repository keeps beside it.
func (c *converter) filesOf(template *element) []artifactFile {
	if template == nil {
		return nil
	}
	references := template.all("ArtifactReferences", "ArtifactReference")
	if len(references) == 0 && c.library.shared {
		files, _ := c.filesAt(path.Join(path.Dir(template.file), "files"), nil)
		return files
	}
	var files []artifactFile
	for _, reference := range references {
		location := c.library.locate(template.file, reference.attr("reference"))
		found, err := c.filesAt(location, reference)
		switch {
		case csar.IsURL(location):
			found = []artifactFile{{location: location, name: path.Base(location)}}
		case err != nil:
			found = []artifactFile{{location: location, name: path.Base(location), missing: reference}}
		}
		files = append(files, found...)
	}
	return files
}

func (c *converter) filesAt(location string, reference *element) ([]artifactFile, error) {
	entries, err := c.library.files.List(location)
	includes, excludes := reference.all("Include"), reference.all("Exclude")
	var files []artifactFile
	for _, entry := range entries {
		name, inFolder := strings.CutPrefix(entry.Location, location+"/")
		if !inFolder {
			name = path.Base(name)
		}
		if (len(includes) == 0 || matchesAny(includes, name)) && !matchesAny(excludes, name) {
			files = append(files, artifactFile{location: entry.Location, name: name, executable: entry.Mode&0o111 != 0, inFolder: inFolder})
		}
	}
	return files, err
}

func matchesAny(patterns []*element, name string) bool {
	matches := false
	for _, pattern := range patterns {
		whole, _ := path.Match(pattern.attr("pattern"), name)
		base, _ := path.Match(pattern.attr("pattern"), path.Base(name))
		matches = matches || whole || base
	}
	return matches
}

// copy has a file written to the output, and returns how the YAML names it.
func (c *converter) copy(template *element, file artifactFile) string {
	if file.isRemote() {
		return file.location
	}
	name := c.output.add(artifactFolder(template), file.name, outputFile{source: file.location, executable: file.executable, missing: file.missing != nil})
	if file.missing != nil {
		c.note(file.missing, "the file %s is not in the source; put it at %s", file.name, name)
	}
	return name
}

func artifactFolder(template *element) string {
	return "files/" + plainName(template.attr("id"))
}

// plainName makes a name from XML safe as one part of a path.
func plainName(name string) string {
	return cmp.Or(strings.TrimLeft(strings.NewReplacer("/", "_", `\`, "_").Replace(name), "."), "unnamed")
}

// deploymentVariable is OpenTOSCA's DAs variable, "name,path;" for each of a
// node's files, which opera puts in the script's working folder.
func deploymentVariable(n *node) string {
	var variable strings.Builder
	var seen []string
	add := func(artifacts *ordered[artifact]) {
		for _, name := range artifacts.names {
			if a := artifacts.get(name); !slices.Contains(seen, name) {
				seen = append(seen, name)
				variable.WriteString(a.xmlName + ",./" + path.Base(a.file) + ";")
			}
		}
	}
	add(&n.artifacts)
	for t := n.nodeType; t != nil; t = t.parent {
		add(&t.artifacts)
	}
	return variable.String()
}
