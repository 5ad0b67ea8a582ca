package topology

import (
	"path"
	"slices"

	"opera/parser"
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
	result := Expr{Value: path.Base(artifact.Location)}
	artifact.DeployPath = ""
	if len(options) > 0 && nameOf(options[0]) != "" && nameOf(options[0]) != "LOCAL_FILE" {
		result, artifact.DeployPath = options[0], nameOf(options[0])
	}
	switch reader := c.self.owner(); {
	case c.self.relationship != nil && c.operation != nil && artifact.DeployPath == "":
		c.operation.Dependencies = append(c.operation.Dependencies, artifact.File)
	case reader == nil || reader.emitted == nil || reader == holder && artifact.DeployPath == "":
	case !slices.Contains(reader.emitted.Artifacts, artifact):
		reader.emitted.Artifacts = append(slices.Clip(reader.emitted.Artifacts), artifact)
	}
	return result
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
