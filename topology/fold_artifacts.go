package topology

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"path"
	"slices"

	"opera/parser"
	"opera/parser/csar"
)

// artifact folds get_artifact into the name that the file has in an operation's
// folder, or into the location that the call asks for.
func (b *builder) artifact(c context, call *parser.Expr, args []Expr) Expr {
	return b.gather(b.resolve(c, call.Path), func(p place) Expr {
		if len(args) == 0 || slices.ContainsFunc(args, isUnknown) {
			return unknown()
		}
		for subject := range b.subjects(c, call.Path, p) {
			if n := subject.owner(); n != nil && n.template.Artifacts.Has(nameOf(args[0])) {
				return b.useArtifact(c, n, emitArtifact(n.template.Artifacts.Get(nameOf(args[0]))), args[1:])
			}
		}
		return b.missing(c, call.Position, "%s has no artifact %q", p, nameOf(args[0]))
	})
}

// useArtifact sees to it that the artifact is where get_artifact says it is.
func (b *builder) useArtifact(c context, holder *node, artifact Artifact, options []Expr) Expr {
	if artifact.External {
		return Expr{Value: artifact.Location}
	}
	artifact.DeployPath = ""
	if len(options) > 0 && nameOf(options[0]) != "LOCAL_FILE" {
		artifact.DeployPath = nameOf(options[0])
	}
	switch reader := c.self.owner(); {
	case c.self.relationship != nil && c.operation != nil && artifact.DeployPath == "":
		artifact.Apart = slices.ContainsFunc(c.operation.Dependencies, artifact.clashes) || artifact.clashes(c.operation.Primary)
		c.operation.Dependencies = append(c.operation.Dependencies, artifact.File)
	case reader != nil && reader.emitted != nil:
		artifact.Apart = artifact.DeployPath == "" && reader.hides(artifact.File, reader == holder)
		needsCopy := reader != holder || artifact.DeployPath != "" || artifact.Apart
		if needsCopy && !slices.Contains(reader.emitted.Artifacts, artifact) {
			reader.emitted.Artifacts = append(slices.Clip(reader.emitted.Artifacts), artifact)
		}
	}
	switch {
	case artifact.DeployPath != "":
		return options[0]
	case artifact.Apart:
		return Expr{Value: artifact.PathApart()}
	}
	return Expr{Value: artifact.BaseName()}
}

// hides reports whether a file cannot have its base name in the folder of one of
// the node's operations. There a primary beats an artifact, and a later artifact
// an earlier one. A file of another node gives way to all.
func (n *node) hides(file File, own bool) bool {
	hidden := false
	for _, other := range n.emitted.Artifacts {
		if other.Location == file.Location && !other.Apart && !other.External {
			hidden = false
		}
		hidden = hidden || !other.External && file.clashes(other.File)
	}
	for group := range n.template.Interfaces.Values() {
		for operation := range group.Operations.Values() {
			if run := operation.Implementation; run != nil && run.Primary != nil {
				hidden = hidden || file.clashes(emitFile(run.Primary)) ||
					!own && slices.ContainsFunc(run.Dependencies, func(other *parser.Artifact) bool { return file.clashes(emitFile(other)) })
			}
		}
	}
	return hidden
}

func (f File) clashes(other File) bool {
	return !other.Apart && other.Location != f.Location && other.BaseName() == f.BaseName()
}

// BaseName is what the file is called in an operation's folder.
func (f File) BaseName() string {
	if csar.IsURL(f.Location) {
		if address, err := url.Parse(f.Location); err == nil {
			return path.Base(address.Path)
		}
	}
	return path.Base(f.Location)
}

// PathApart is a path in an operation's folder that no other file can have.
func (f File) PathApart() string {
	sum := sha256.Sum256([]byte(f.Location))
	return fmt.Sprintf("artifact-%x/%s", sum[:4], f.BaseName())
}

func emitArtifact(artifact *parser.Artifact) Artifact {
	return Artifact{
		Name:              artifact.Name,
		File:              emitFile(artifact),
		External:          artifact.External,
		DeployPath:        artifact.DeployPath,
		Checksum:          artifact.Checksum,
		ChecksumAlgorithm: artifact.ChecksumAlgorithm,
	}
}

func emitFile(artifact *parser.Artifact) File {
	return File{Location: artifact.File.Location, At: artifact.File.Position}
}
